"""Read a fitted forest: what it leans on, how its predictions move, and which cases it finds alike.

All of these describe the model. None measures the effect of changing a feature in the world.
"""

from oobtools.interpret.attribution import Attribution, Attributions
from oobtools.interpret.curves import Dependence, JointDependence, dependence
from oobtools.interpret.drop_column import drop_column_importance
from oobtools.interpret.features import correlated_groups
from oobtools.interpret.importance import Importance
from oobtools.interpret.imputation import impute
from oobtools.interpret.paths import Paths, decision_paths
from oobtools.interpret.permutation import held_out_importance, oob_permutation_importance
from oobtools.interpret.proximities import (
    ProximityMap,
    nearest_neighbours,
    outlier_scores,
    proximity,
    proximity_map,
)
from oobtools.interpret.shapley import shapley_values
from oobtools.interpret.support import extrapolation

__all__ = [
    "oob_permutation_importance",
    "held_out_importance",
    "drop_column_importance",
    "Importance",
    "correlated_groups",
    "extrapolation",
    "dependence",
    "Dependence",
    "JointDependence",
    "shapley_values",
    "Attribution",
    "Attributions",
    "decision_paths",
    "Paths",
    "proximity",
    "nearest_neighbours",
    "outlier_scores",
    "impute",
    "proximity_map",
    "ProximityMap",
]
