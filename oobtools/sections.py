"""The sections of the book to which hints and questions send a reader."""

from dataclasses import dataclass

# page: {label: heading}. A test holds these against the chapters.
_CHAPTERS = {
    "01-trees": {
        "splitting": "One split by hand",
        "impurity": "Gini index and entropy",
        "pruning": "Deep trees and pruning",
        "bagging": "The bootstrap and bagging",
        "averaging": "The variance of an average",
        "random-forests": "From bagging to a random forest",
        "boosting": "How boosting differs",
    },
    "02-inclusion": {
        "omission": "The chance of being left out",
        "limit": "The limit for large samples",
        "oob-count": "How many models omit a case",
        "coverage": "How many models cover every case",
    },
    "03-regression": {
        "eligible": "Which models may predict a case",
        "oob-prediction": "Average the predictions first",
        "oob-mse": "From losses to OOB error",
        "never-oob": "A case with no OOB prediction",
    },
    "04-classification": {
        "votes": "Counting the eligible votes",
        "error-rate": "The OOB error rate",
        "ties": "When the vote is tied",
        "probabilities": "Votes against probabilities",
    },
    "05-real-forest": {
        "rebuild": "Rebuilding the OOB figures from the trees",
        "in-bag-error": "In-bag error against OOB error",
        "number-of-trees": "How many trees are enough",
        "oob-score": "What scikit-learn reports",
        "r-output": "Reading the summary that R prints",
    },
    "06-new-data": {
        "predictive-error": "Error on a new case",
        "cross-validation": "Validation sets, k-fold and leave-one-out",
        "oob-bias": "When OOB error is pessimistic",
        "test-set": "Keep an untouched test set",
    },
    "07-tuning": {
        "best-of-k": "The best of many settings",
        "untouched": "An honest estimate after tuning",
    },
    "08-boundaries": {
        "groups": "Rows that come in groups",
        "time": "Rows ordered in time",
        "space": "Rows that are close in space",
        "preprocessing": "Preprocessing that has seen every row",
        "weights": "Unequal weights",
        "deployment": "Match the boundary to deployment",
    },
    "09-importance": {
        "impurity-importance": "Impurity importance",
        "permutation": "Permutation importance",
        "correlated": "Correlated features",
        "drop-column": "Drop-column importance",
        "feature-groups": "Groups of features",
    },
    "10-dependence": {
        "pdp": "Partial dependence by hand",
        "ice": "What the average hides",
        "support": "Staying where the data are",
    },
    "11-one-case": {
        "shapley": "Shapley values by hand",
        "background": "What moves an attribution",
        "paths": "Decision paths",
    },
    "12-proximity": {
        "proximity": "Proximity by hand",
        "oob-proximity": "OOB proximity",
        "proximity-uses": "Neighbours, outliers, missing values and maps",
        "proximity-limits": "What proximity cannot check",
    },
    "13-three-claims": {
        "three-claims": "Three different claims",
        "effect": "Importance is not effect",
        "subgroups": "Test error, overall and by subgroup",
        "proxy-target": "When the target is a stand-in",
    },
    "14-learning": {
        "kinds-of-learning": "Kinds of problem",
        "prediction-inference": "Prediction and inference",
        "parametric": "Parametric or not",
        "flexibility": "Flexibility against interpretability",
        "accuracy-measures": "Measures of accuracy",
        "training-test": "Training error and test error",
        "bias-variance": "Bias, variance and irreducible error",
        "bayes-knn": "The Bayes classifier and nearest neighbours",
        "choosing-flexibility": "Choosing flexibility by resampling",
    },
    "15-growing": {
        "reading-a-tree": "Reading a drawn tree",
        "other-drawings": "Other signs, and yes on the right",
        "rpart-plot": "A tree with a box at every node",
        "recursive-splitting": "Recursive binary splitting",
        "regions": "A tree and its regions",
        "regions-in-symbols": "Regions in symbols",
        "possible-regions": "Which regions a tree can make",
        "leaf-values": "Leaf values from the data",
        "classification-trees": "Growing a classification tree",
        "categorical-splits": "Splits on a category",
        "tree-output": "Deviance and the printout of a tree in R",
    },
    "16-pruning": {
        "why-prune": "Grow first, then cut back",
        "cost-complexity": "Cost complexity",
        "weakest-link": "The weakest link",
        "tree-size": "Choosing the size of the tree",
        "cv-tree": "Reading a cross-validated tree in R",
    },
    "17-tuning-ensembles": {
        "forest-settings": "The hyperparameters of a forest",
        "forest-output": "Reading a forest and its importances in R",
        "boosting-by-hand": "Boosting by hand",
        "boosting-settings": "The hyperparameters of boosting",
        "gbm-output": "Reading a boosted model in R",
        "telling-apart": "Telling the methods apart",
    },
    "18-tree-or-line": {
        "tree-or-linear": "Where each one wins",
        "linear-bends": "A linear model can bend",
        "tree-pros-cons": "Strengths and weaknesses of a tree",
        "three-models": "A GLM, a tree and a forest on real policies",
    },
}


@dataclass(frozen=True)
class Section:
    page: str
    label: str
    heading: str

    @property
    def chapter(self) -> int:
        return int(self.page[:2])

    @property
    def title(self) -> str:
        return f"Chapter {self.chapter}: {self.heading}"

    @property
    def url(self) -> str:
        """The address, from the root of the site."""
        return f"book/{self.page}.html#{self.label}"


SECTIONS = {
    label: Section(page, label, heading) for page, headings in _CHAPTERS.items() for label, heading in headings.items()
}
