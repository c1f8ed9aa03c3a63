"""What goes out to students.

release          start here: prove the masters, and write the student version and its zip
markers          find a mistyped BEGIN or END marker
sweep            try each question file on many IDs
student_version  the notebooks and files that students may see
packing          a zip of those, with the modules of the course's library that they import
check            a student's own run of the visible tests, in a `kernel`; `student_main` is that command in a zip
"""
