"""Store marks in nbgrader's gradebook and its autograded/ folder, and read them back.

sync        bring the gradebook's cells up to the masters
entries     the marks, in nbgrader's own tables (`rows` reads those quickly)
record      how a submission's marks came about; `formats` reads it, as any release wrote it
accepted    the reviews that a person has settled
doubts      what was decided about each test that the model answer fails
ownership   whether the ID in a notebook is its author's own
autograded  the notebook that formgrader shows
totals      each student's total and status, worked out whenever it is read
"""
