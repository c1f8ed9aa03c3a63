"""Work that is alike. It is shown to the instructor, and changes no mark.

compare  start here: read the work, and find the pairs
runs     a text as runs of tokens, which renaming, comments and spacing don't change
writing  what each student wrote, less what they were handed
earlier  an earlier year's work, however it was kept
pairs    the pairs that deserve a look
models   work that is very like a public master's answers
page     those pairs side by side
"""
