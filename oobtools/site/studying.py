"""The scripts that each of the widgets for studying needs before its own, as paths inside _static/."""

INDEX = "bank/index.js"
_PROGRESS = [
    "widgets/storage.js",
    "widgets/progress.js",
    "widgets/sitting.js",
    "widgets/ideas.js",
    "widgets/bank.js",
    INDEX,
]
_QUESTIONS = [*_PROGRESS, "widgets/schedule.js", "widgets/question.js", "widgets/keyboard.js"]
NEEDS = {
    "practice": _QUESTIONS,
    "drill": [*_QUESTIONS, "widgets/request.js"],
    "mock": [*_QUESTIONS, "widgets/paper.js", "widgets/review.js"],
    "report": [*_PROGRESS, "widgets/schedule.js", "widgets/tally.js"],
    "outcome": [*_PROGRESS, "widgets/tally.js"],
}
