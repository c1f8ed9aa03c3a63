"""All that needs a person: written answers, reviews and regrade requests. From the gradebook up to the browser:

rubric    a question's items, and the mark and comment that a choice of them gives
by_hand   read and save one mark by hand, without overwriting what its marker hasn't seen
reviews   settle a review, or open it again
evidence  the cells and files that a question or a reason is about
desk      what the page asks for, and the upkeep of feedback pages and the class report
server    the Jupyter Server extension; `static/` is the page
"""
