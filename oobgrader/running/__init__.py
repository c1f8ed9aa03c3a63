"""Run a notebook's cells and tests in confined processes, and settle the marks. Each module calls the next.

marking     start here: compare the runs, and give each test its mark, message and notes
runs        the three ways to run a notebook, each restarted until it gets to the end
attempt     give each cell to the student's process, the judge or both
session     one scratch folder and its processes, held to the limits by a `watchdog`
processes   start those processes, which run the code in `inside/`

`outputs` cuts down what a cell shows, and `narration` tells of a run for `grade --verbose`.
"""
