"""From what a student handed in to a notebook that is ready to run. No code is run here.

reading      the files, unpacked, and the cells of each notebook among them
choose       which file is each of the assignment's notebooks
match        which of the student's cells is which of the master's
rebuild      the master's cells, with the student's work put in its place (`excerpt` copies what an answer lacks)
unrepaired   the same work as nbgrader would run it
suspicions   what a person should look at, whatever the tests give
"""
