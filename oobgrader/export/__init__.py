"""The ways in which marks leave the gradebook. Each asks a result for its `hold`, which says if it is final.

marks        a result for each student, whether the work is their own or their group's
fill         into an LMS's own sheet
plain        as CSV, for one assignment or for the term (`whole_term` joins a student's rows)
moves        whose marks a command has changed
"""
