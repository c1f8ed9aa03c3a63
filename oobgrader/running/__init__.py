"""Run a notebook's cells and tests in confined processes, and settle the marks.

marking     start here: from a run to each test's mark, message and notes
runs        a notebook's steps in order, restarted until they get to the end
hidden      the hidden tests, on snapshots, and whether one bears on the cells below it
attempt     give one cell to the student's process, the judge or both
run         what happened
session     one scratch `folder` and its processes, held to the limits by a `watchdog`
processes   start those processes, which run the code in `inside/`

`outputs` cuts down what a cell shows, and `narration` tells of a run for `grade --verbose`.
"""
