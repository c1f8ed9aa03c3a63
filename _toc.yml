# The site shows these pages and no others. Delete a line to leave a chapter or an assignment out.
format: jb-book
root: book/index
parts:
  - caption: "Part I. Out-of-bag error"
    numbered: 1
    chapters:
      - file: book/01-trees
      - file: book/02-inclusion
      - file: book/03-regression
      - file: book/04-classification
      - file: book/05-real-forest
  - caption: "Part II. What the estimate can say"
    numbered: 1
    chapters:
      - file: book/06-new-data
      - file: book/07-tuning
      - file: book/08-boundaries
  - caption: "Part III. Reading a forest"
    numbered: 1
    chapters:
      - file: book/09-importance
      - file: book/10-dependence
      - file: book/11-one-case
      - file: book/12-proximity
      - file: book/13-three-claims
  - caption: In practice
    chapters:
      - file: book/own-data
  - caption: "Part IV. Trees for the exam"
    numbered: 1
    chapters:
      - file: book/14-learning
      - file: book/15-growing
      - file: book/16-pruning
      - file: book/17-tuning-ensembles
      - file: book/18-tree-or-line
  - caption: Exam practice
    chapters:
      - file: book/exam-map
      - file: book/exam-samples
      - file: book/exam-key
      - file: book/practice
      - file: book/mock
      - file: book/back/formulas
  - caption: Assignments
    chapters:
      - file: book/assignments/start
      - file: book/assignments/inclusion
      - file: book/assignments/regression
      - file: book/assignments/classification
      - file: book/assignments/forest
      - file: book/assignments/boundaries
      - file: book/assignments/importance
      - file: book/assignments/interpretation
      - file: book/assignments/trees
  - caption: Reference
    chapters:
      - file: book/back/glossary
      - file: book/back/references
      - file: book/back/package
      - file: book/back/teaching
