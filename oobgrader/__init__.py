"""A grader for any Python nbgrader course. It knows nothing of the book. `run.grade` reads as the list of steps.

master/       read the instructor's notebooks and files; `plan` says how they are to be graded
submission/   find a student's notebook, and rebuild it in the master's frame
running/      run it, confined: a score for each test, and concerns
proof/        run the model answers, once for the class, to make the plan
gradebook/    store marks and read them back
lms/          collecting, rosters, extensions, and what is particular to each system
export/       marks on their way out: into a grade sheet, or as CSV
feedback/     a student's page or notebook, and the class report
similarity/   work that is alike
marking/      the page for marking by hand
handout/      release, the zip, and a student's check
"""
