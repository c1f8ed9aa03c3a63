"""An instructor's term: start a course, hand out, collect, return marks and see the class."""
