"""Rules in words, with every digit and every level that it takes to select just the right rows."""

import numpy as np

NUMBERS = (int, float, np.integer, np.floating)


def with_gaps(rule: str, gaps_meet: bool | None) -> str:
    """`gaps_meet` says whether a missing value meets the rule, or is None if there are no gaps to speak of."""
    if gaps_meet:
        return f"{rule}, or missing" if " or " in rule or " and " in rule or "is not" in rule else f"{rule} or missing"
    return f"{rule}, and not missing" if gaps_meet is not None and rule.startswith("is not") else rule


def levels(names: np.ndarray, meets: np.ndarray) -> str:
    """The levels that meet the rule or, if they are fewer, those that don't."""
    is_shorter = 2 * np.count_nonzero(meets) <= len(meets)
    return f"{'is' if is_shorter else 'is not'} {' or '.join(names[meets == is_shorter])}"


def stretches(values: np.ndarray, meets: np.ndarray, threshold: float | None) -> str:
    """The stretches of a measure's rising values that meet the rule. A cut is shown at `threshold`, if that will do."""
    found, above = [], list[str]()
    for last in np.flatnonzero(meets[1:] != meets[:-1]).tolist():
        cut = _between(values[last], values[last + 1], threshold)
        if meets[last]:
            found.append(" and ".join([*above, f"≤ {cut}"]))
        above = [] if meets[last] else [f"> {cut}"]
    return ", or ".join(found + above)


def any_number(threshold: float, goes_left: bool, is_whole: bool) -> str:
    """A split as it treats any number. A tree first rounds to 32 bits, which moves the cut a little.

    Args:
        is_whole: Whether the column is seen to hold whole numbers, which a cut at a half parts exactly.
    """
    if is_whole and threshold % 1 == 0.5:
        return f"{'≤' if goes_left else '>'} {text(threshold)}"
    nearest = np.float32(threshold)
    low = nearest if float(nearest) <= threshold else np.nextafter(nearest, np.float32(-np.inf))
    cut = (float(low) + float(np.nextafter(low, np.float32(np.inf)))) / 2
    signs = ("≤", ">") if np.float32(cut) == low else ("<", "≥")
    return f"{signs[not goes_left]} {text(cut)}"


def text(value: object) -> str:
    """A value in full, with no needless ".0"."""
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def _between(low: object, high: object, threshold: float | None) -> str:
    """A short value that is at least `low`, and less than `high`."""
    if not isinstance(low, NUMBERS) or not isinstance(high, NUMBERS):
        return str(low)
    is_single = isinstance(high, np.float32)  # pandas would round the cut to 32 bits too.
    least, limit = (value.item() if isinstance(value, np.generic) else value for value in (low, high))
    target = threshold if threshold is not None and least <= threshold < limit else least / 2 + limit / 2
    for digits in range(6, 18):
        cut = float(f"{target:.{digits}g}")
        if least <= cut < limit and not (is_single and np.float32(cut) == high):
            return text(cut)
    return text(least)
