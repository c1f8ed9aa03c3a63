"""What runs inside the student's process and the judge. It imports nothing from nbgrader.

server       start a process, by forking a warm one where possible
confine      take away its access to everything but Python and a scratch folder
withholding  keep the modules that hold answers from the student's process
messages     all that the grader and the processes can say to each other, over a `channel`
shell        run a cell a statement at a time, and `capture` what it shows, with its `figures`
worker       what both processes do: take orders, and score a test
student      run the student's cells, and answer the judge's requests
judge        run the tests, fetching the student's names over a `bridge`
remote       the judge's handle on an object that stays in the student's process
observer     watch what the model answers open and import
randomness   let both processes draw the same numbers
values       the plain data that may travel from student to judge (with `tables` and `symbolic`)
"""
