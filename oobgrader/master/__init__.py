"""The instructor's side of an assignment. Nothing here changes once it is made.

notebooks   each master's cells, with their roles and the visible and hidden parts of each test
pictures    the files that the student version's prose shows
plan        where each test runs, and who may read each file
trust       which names the judge takes from the student, and which from the master
"""
