"""Time the functions that read a forest beside scikit-learn's and shap's, and measure their memory.

Run `OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python benchmarks/interpret.py`, with the names of any parts to run
only those. It exits with 1 if a target is missed.
Targets are judged by CPU time, which other work on the machine disturbs less than it does wall time.
"""

import argparse
import resource
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.manifold import ClassicalMDS
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder

from oobtools import forest, interpret

IMPORTANCE_TARGET, DEPENDENCE_TARGET, PATHS_TARGET, SHAPLEY_TARGET, MAP_TARGET, TARGET_GB = 3, 2, 5, 1, 20, 1
# Runs of one race differ by about this factor, so a ratio within it of its target is a tie, and no miss.
TIE = 1.15
Job = Callable[[], object]


def timed(job: Job) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    return time.perf_counter() - wall, time.process_time() - cpu


def race(jobs: dict[str, Job], runs: int) -> np.ndarray:
    """Print each job's median times over alternating runs, and return the CPU times."""
    medians = np.median([[timed(job) for job in jobs.values()] for _ in range(runs)], axis=0)
    for name, (wall, cpu) in zip(jobs, medians, strict=True):
        print(f"  {name:44}{wall:8.3f} s wall {cpu:8.3f} s CPU", flush=True)
    return medians[:, 1]


def importance_is_fast(fitted: BaseEstimator, X: np.ndarray, y: np.ndarray) -> bool:
    ours = partial(interpret.oob_permutation_importance, fitted, X, y, rng=0)
    jobs = {
        "permutation_importance, one repeat": partial(permutation_importance, fitted, X, y, n_repeats=1),
        "oob_permutation_importance": ours,
        "oob_permutation_importance, n_jobs=2": partial(ours, n_jobs=2),
    }
    peer, own, _ = race(jobs, runs=1)
    print(f"  {peer / own:.1f} times as fast (target: at least {IMPORTANCE_TARGET})")
    return peer / own >= IMPORTANCE_TARGET


def is_within(peer: str, theirs: Job, name: str, ours: Job, target: float | None, runs: int = 7) -> bool:
    """Race two jobs. With no target, the ratio is only shown."""
    peer_time, own = race({peer: theirs, name: ours}, runs)
    ratio = own / peer_time
    print(f"  {ratio:.2f} times as long", f"(target: at most {target})" if target else "(no target)")
    return target is None or ratio <= TIE * target


def dependence_is_fast(
    fitted: BaseEstimator, X: np.ndarray | pd.DataFrame, feature: int | str, target: float | None = DEPENDENCE_TARGET
) -> bool:
    """scikit-learn gets the same 500 cases and the same grid, and finds no support."""
    ours = partial(interpret.dependence, fitted, X, feature, rng=0)
    found = ours()
    settings = {"custom_values": {feature: found.grid}, "method": "brute", "kind": "both"}
    if found.categorical:
        settings |= {"categorical_features": [feature], "kind": "average"}
    theirs = partial(partial_dependence, fitted, X.take(found.cases, axis=0), [feature], **settings)
    assert np.allclose(theirs()["average"][0], found.average)
    return is_within("partial_dependence", theirs, f"dependence on {feature}, with its support", ours, target, 5)


def table(n: int, p: int) -> tuple[pd.DataFrame, np.ndarray]:
    X, y = make_friedman1(n, p, noise=1, random_state=0)
    return pd.DataFrame(X).add_prefix("x"), y


def grown(n_trees: int, leaf: int = 5) -> RandomForestRegressor:
    return RandomForestRegressor(n_trees, min_samples_leaf=leaf, max_features=1 / 3, random_state=0)


def pipeline(n: int, n_trees: int) -> tuple[Pipeline, pd.DataFrame]:
    """Ten columns of numbers, and two of text with eight levels and three."""
    (X, y), rng = table(n, 10), np.random.default_rng(0)
    X = X.assign(zone=rng.choice(list("abcdefgh"), n), cover=rng.choice(["full", "part", "none"], n))
    encode = make_column_transformer((OneHotEncoder(), ["zone", "cover"]), remainder="passthrough")
    return make_pipeline(encode, grown(n_trees)).fit(X, y + 3 * (X["zone"] < "c")), X


def decision_path(model: Pipeline, rows: pd.DataFrame) -> object:
    return model[-1].decision_path(model[:-1].transform(rows))


def pipelines_are_fast() -> bool:
    met = []
    for n, n_trees in (5000, 10), (5000, 25), (5000, 100), (100_000, 10), (100_000, 25):
        print(f"A pipeline: {n:,} rows, 12 features, {n_trees} trees")
        (model, X), is_small = pipeline(n, n_trees), n <= 5000
        case = X[:1]
        theirs, ours = partial(decision_path, model, case), partial(interpret.decision_paths, model, case)
        with_table = partial(ours, X=X)
        # The peers take one case, or 500, however long the table is. Support and rules in X's values read all of it.
        met += [
            dependence_is_fast(model, X, "x0"),
            dependence_is_fast(model, X, "zone", DEPENDENCE_TARGET if is_small else None),
            is_within("decision_path", theirs, "decision_paths", ours, PATHS_TARGET),
            is_within("decision_path", theirs, "decision_paths, X=X", with_table, PATHS_TARGET if is_small else None),
            is_within(
                "decision_path of all X", partial(decision_path, model, X), "the same", with_table, PATHS_TARGET, 3
            ),
        ]
    return all(met)


def shapley_is_fast() -> bool:
    """shap's time includes making its explainer. It finds no standard errors."""
    import shap

    def explained(model: BaseEstimator, cases: pd.DataFrame, background: pd.DataFrame) -> np.ndarray:
        return shap.TreeExplainer(model, background, feature_perturbation="interventional").shap_values(cases)

    met = []
    for n, p, n_trees, leaf in (
        (1000, 8, 10, 5),
        (1000, 8, 100, 5),
        (5000, 12, 100, 5),
        (5000, 30, 100, 1),
        (5000, 100, 100, 5),
    ):
        X, y = table(n, p)
        model = grown(n_trees, leaf).fit(X, y)
        print(
            f"shap {shap.__version__}: {n:,} rows, {p} features, {n_trees} trees, leaves of {leaf}, 100 background rows"
        )
        for n_cases, target, runs in (1, SHAPLEY_TARGET if n > 1000 else None, 15), (50, None, 1):
            theirs, ours = (partial(job, model, X[-n_cases:], X[:100]) for job in (explained, interpret.shapley_values))
            assert np.allclose(theirs(), ours().values, atol=1e-5)
            met.append(is_within("TreeExplainer", theirs, f"shapley_values of {n_cases}", ours, target, runs))
    return all(met)


def map_is_fast() -> bool:
    X, y = table(4000, 10)
    matrix = interpret.proximity(grown(100).fit(X, y).apply(X))
    print("A map of 4,000 cases")
    theirs = partial(ClassicalMDS(metric="precomputed").fit_transform, np.sqrt(1 - matrix))
    assert np.allclose(theirs(), interpret.proximity_map(matrix).coordinates, atol=1e-6)
    peer, own = race({"ClassicalMDS": theirs, "proximity_map": partial(interpret.proximity_map, matrix)}, runs=1)
    print(f"  {peer / own:.0f} times as fast (target: at least {MAP_TARGET})")
    return peer / own >= MAP_TARGET


def show_memory(model: BaseEstimator, X: np.ndarray, y: np.ndarray) -> None:
    print("Peak memory allocated by one call; 5 trees")
    for n in len(X) // 4, len(X):
        fitted = clone(model).set_params(n_estimators=5).fit(X[:n], y[:n])
        for function, argument in (interpret.oob_permutation_importance, y[:n]), (interpret.dependence, 0):
            tracemalloc.start()
            function(fitted, X[:n], argument, rng=0)
            print(f"  {function.__name__:28}{n:8,} rows {tracemalloc.get_traced_memory()[1] / 1e6:6.0f} MB")
            tracemalloc.stop()


def neighbours_are_lean() -> bool:
    X, y = make_friedman1(20_000, 18, noise=1, random_state=0)
    fitted = RandomForestRegressor(min_samples_leaf=5, max_features=1 / 3, random_state=0).fit(X, y)
    leaves, inbag = forest.leaf_matrix(fitted, X), forest.inbag_matrix(fitted, X, y)
    print("The 10 nearest neighbours of each of 20,000 rows; 100 trees, at least 5 cases a leaf")
    search = partial(interpret.nearest_neighbours, leaves, k=10)
    race({"all trees": search, "OOB": partial(search, inbag)}, runs=1)
    # macOS reports bytes, and Linux kibibytes.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(f"  peak memory of the whole process, fit included: {peak:.2f} GB (target: under {TARGET_GB})")
    print(f"  the dense matrix alone would take {8 * len(X) ** 2 / 1e9:.1f} GB")
    return peak < TARGET_GB


def large_forests_are_fast(n: int, n_trees: int) -> bool:
    X, y = make_friedman1(n, 18, noise=1, random_state=0)
    settings, met = {"n_estimators": n_trees, "min_samples_leaf": 5, "random_state": 0}, []
    regressor = RandomForestRegressor(max_features=1 / 3, **settings)
    for model, target in (regressor, y), (RandomForestClassifier(**settings), y > np.median(y)):
        print(f"{type(model).__name__}: {n:,} rows, 18 features, {n_trees} trees, at least 5 cases a leaf")
        fitted = clone(model).fit(X, target)
        met += [importance_is_fast(fitted, X, target), dependence_is_fast(fitted, X, 0)]
    show_memory(regressor, X, y)
    return all(met)


def main() -> int:
    parts = {
        "neighbours": neighbours_are_lean,  # First, since it reads the peak memory of the whole process.
        "large": lambda: large_forests_are_fast(arguments.rows, arguments.trees),
        "pipelines": pipelines_are_fast,
        "shapley": shapley_is_fast,
        "map": map_is_fast,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    parser.add_argument("--rows", type=int, default=100_000, help="for the large forests")
    parser.add_argument("--trees", type=int, default=60, help="for the large forests")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part called {min(unknown)}")
    print(f"scikit-learn {sklearn.__version__}, NumPy {np.__version__}")
    met = [run() for name, run in parts.items() if name in arguments.parts or not arguments.parts]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
