"""Run the model answers, to learn how the assignment must be graded.

prove       start here: from an assignment to its plan
placement   where each test must run for the model answer to pass it
sharing     who gets each file, from what was opened and what the student version is found `naming`
trials      run the model answers under a plan that is being tried
"""
