"""Run the model answers, to learn how the assignment must be graded.

prove       start here: from an assignment to its plan
ways        where each test must run, and which are unproved or in doubt
unwritten   the answers that have no model, and the tests that rest on them
drawings    the figures that are the same for everyone
sharing     who gets each file, from what was opened and what the student version is found `naming`
trials      run the model answers under a plan that is being tried
notices     what the instructor is told about the plan, once for the class
"""
