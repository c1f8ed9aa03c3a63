"""What goes back to students, and the report on the class. Nothing here is kept, so nothing can go stale.

contents      what a student is told, with the `pictures` that they may be shown
pages         that, as a page or as a `notebook` (`render` turns Markdown and code into HTML)
feedback_zip  those, named for the LMS
report        how the class did
"""
