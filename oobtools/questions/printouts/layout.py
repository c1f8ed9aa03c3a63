"""Lines laid out as R prints them. The tests hold these against what R printed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import log

CLASSES = ("No", "Yes")


@dataclass(frozen=True)
class Row:
    """A node of a tree from R's `tree`. In a classification tree, `mean` is the share of Yes."""

    number: int
    split: str
    n: int
    deviance: float
    mean: float
    leaf: bool = True


def class_deviance(n: int, share: float) -> float:
    return 2 * n * sum(part * log(1 / part) for part in (share, 1 - share) if part)


def joined(left: Row, right: Row, split: str, classes: bool) -> Row:
    """The parent of two nodes."""
    n = left.n + right.n
    mean = (left.n * left.mean + right.n * right.mean) / n
    between = sum(child.n * (child.mean - mean) ** 2 for child in (left, right))
    deviance = class_deviance(n, mean) if classes else left.deviance + right.deviance + between
    return Row(left.number // 2, split, n, deviance, mean, leaf=False)


def column(values: Sequence[float], digits: int = 7) -> list[str]:
    """R's `format`: one width, and the decimals that the most demanding value needs for its significant digits."""
    finite = [Decimal(f"{value:.{digits}g}").normalize() for value in values if abs(value) != float("inf")]
    places = max(0, *(-int(value.as_tuple().exponent) for value in finite))
    texts = [f"{value:.{places}f}".replace("inf", "Inf") for value in values]
    return [text.rjust(max(map(len, texts))) for text in texts]


def significant(value: float) -> float:
    """`tree` rounds what it prints to four significant digits."""
    return float(f"{value:.4g}")


def tree_lines(rows: Sequence[Row], classes: bool, hidden: tuple[int, str] | None = None) -> list[str]:
    """`print(tree)`. `hidden` is a node's number and the column in which it shows a question mark."""
    shares = column([share for row in rows for share in (1 - row.mean, row.mean)], 4)
    fields = {
        "number": column([row.number for row in rows]),
        "deviance": column([significant(row.deviance) for row in rows]),
        "yval": [f"{CLASSES[row.mean > 0.5]} ( {' '.join(shares[2 * k : 2 * k + 2])} )" for k, row in enumerate(rows)]
        if classes
        else column([significant(row.mean) for row in rows]),
    }
    lines = [f"node), split, n, deviance, yval{', (yprob)' * classes}", "      * denotes terminal node", ""]
    for k, row in enumerate(rows):
        number, deviance, yval = ("?" if hidden == (row.number, name) else texts[k] for name, texts in fields.items())
        indent = "  " * (row.number.bit_length() - 1)
        lines.append(f"{indent}{number}) {row.split} {row.n} {deviance} {yval}{' *' * row.leaf}")
    return lines


def summary_lines(n: int, n_leaves: int, deviance: float, errors: int) -> list[str]:
    """The end of `summary(tree)` for a classification tree."""
    mean, total, rate = (column([significant(value)])[0] for value in (deviance / (n - n_leaves), deviance, errors / n))
    return [
        f"Number of terminal nodes:  {n_leaves}",
        f"Residual mean deviance:  {mean} = {total} / {n - n_leaves}",
        f"Misclassification error rate: {rate} = {errors} / {n}",
    ]


def cv_lines(sizes: Sequence[int], deviances: Sequence[float], ks: Sequence[float], method: str) -> list[str]:
    """`cv.tree`, without its class."""
    vectors = {"size": column(sizes), "dev": column(deviances), "k": column(ks), "method": [f'"{method}"']}
    return [line for name, texts in vectors.items() for line in (f"${name}", f"[1] {' '.join(texts)}", "")][:-1]


def frame_lines(names: Sequence[str], columns: Mapping[str, Sequence[str]]) -> list[str]:
    """A data frame or a matrix, with its row names."""
    width = max(map(len, names))
    lines = [name.ljust(width) for name in ("", *names)]
    for heading, cells in columns.items():
        width = max(map(len, [heading, *cells]))
        lines = [f"{line} {cell:>{width}}" for line, cell in zip(lines, [heading, *cells], strict=True)]
    return lines


def gbm_lines(n_trees: int, best: int) -> list[str]:
    """Two lines of `print(gbm)`, for a model with cross-validation."""
    return [f"{n_trees} iterations were performed.", f"The best cross-validation iteration was {best}."]


def delta_line(raw: float, adjusted: float) -> str:
    """The `delta` of `cv.glm`."""
    return f"[1] {' '.join(column([raw, adjusted]))}"
