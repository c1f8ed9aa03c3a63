"""The instructor's side of an assignment. Nothing here changes once it is made.

notebooks   each master's cells, with their roles and the visible and hidden parts of each test
pictures    the files that the student version's prose shows
questions   an instructor's question file, and the copies of it that students and their code get
typed_id    the variable from which a student's own numbers are drawn
plan        where each test runs, and who may read each file
trust       which names the judge takes from the student, and which from the master
"""
