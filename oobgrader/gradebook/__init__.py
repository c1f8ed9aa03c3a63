"""Write marks to nbgrader's gradebook and its autograded/ folder.

ledger       start here: which submissions are out of date, and storing each in turn
gradebook    the marks, in nbgrader's own tables (`rows` reads those quickly)
record       how a submission's marks came about
accepted     the reviews that a person has settled
autograded   the notebook that formgrader shows
files        write a file whole; `faults` puts a failure of the disk or the gradebook into words
"""
