"""What a learning management system says of a class and its work. Marks play no part here.

system       what the grader asks of an LMS; `systems/` has a module for each, and `sheet` what their sheets share
collect      from a download to submitted/; `attempts` keeps each student's earlier work
roster       who is in the class and in each group; `class_list` reads that from a file
owners       whose each piece of work is, by `matching`
facts        an assignment's time zone, extensions and drafts; `timetable` takes them from a sheet
"""
