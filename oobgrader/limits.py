"""What one submission may use. Each limit is far above honest work; docs/grader.md lists them."""

MB = 1 << 20

# What is handed in
SUBMISSION_BYTES = 200 * MB
SUBMISSION_FILES = 5_000
SUBMISSION_NOTEBOOKS = 100
NOTEBOOK_CELLS = 2_000
NOTEBOOK_SOURCE = 2_000_000  # characters in all cells, outputs aside

# What it does when run
MEMORY = 4096 * MB
ALL_MEMORY = 2 * MEMORY  # of a notebook's processes together
THREADS = 256  # and processes
OPEN_FILES = 1024
SNAPSHOTS = 200  # held at once
SCRATCH_BYTES = 1024 * MB
COPIED_BYTES = 4 * SCRATCH_BYTES  # the versions of its files that snapshots keep
SCRATCH_FILES = 20_000
CELL_SECONDS = 3600  # where the course sets no limit
RESTARTS = 30

# What comes back
VALUE_BYTES = 128 * MB
CELL_TEXT = 100_000  # characters
MARKUP = 2_000_000  # characters in one table or drawing
CELL_OUTPUTS = 200
NOTEBOOK_OUTPUT = 20 * MB
