"""What runs inside the student's process and the judge. It imports nothing from nbgrader.

server       start a process, by forking a warm one where possible
confine      take away its access to everything but Python's `libraries` and a scratch folder
adapting     let honest code work there as it does in Jupyter
pools        and likewise its pools of threads and processes
refusals     notice what it is refused there, even if it catches the error
withholding  keep the modules that hold answers from the student's code
messages     all that the grader and the processes can say to each other, over a `channel`
shell        run a cell a statement at a time, and `capture` what it shows, with its `figures` and `styles`
worker       what both processes do: take orders, and score a test
student      run the notebook's cells and tests, and keep `snapshots` of the process
submodules   notice one that the notebook uses without importing it
changes      what a hidden test did to the notebook's variables
serving      the student's side of the judge's requests
inert        the code and values for which neither of those needs a fork
judge        run the tests apart from the student's code, fetching its names over a `bridge`
remote       the judge's handle on an object that stays in the student's process
lying        catch an object that would agree with anything
observer     watch what the model answers open and import
randomness   draw every random number from the submission's seed, and the same ones in both processes
values       the plain data that may travel from student to judge (with `tables` and `symbolic`)
"""
