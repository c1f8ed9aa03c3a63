"""Read marks back. Nothing here is stored, so nothing can go stale.

totals     each student's total and status, with any late penalty and settled reviews
contents   what a student is told
feedback   that, as a page or as a `notebook` (`render` turns Markdown and code into HTML)
"""
