"""Check what an OOB error can say: across groups, time and space, and after tuning."""

from oobtools.forest.group_bagging import GroupBag, bag_groups
from oobtools.validation.boundaries import forward_splits, spatial_blocks
from oobtools.validation.comparison import Comparison, compare_boundaries, standard_error
from oobtools.validation.selection import Selection, best_setting, expected_optimism

__all__ = [
    "Comparison",
    "GroupBag",
    "Selection",
    "bag_groups",
    "best_setting",
    "compare_boundaries",
    "expected_optimism",
    "forward_splits",
    "spatial_blocks",
    "standard_error",
]
