"""Maximum-entropy inverse reinforcement learning on a grid (Ziebart et al., AAAI 2008).

States are the cells of a grid and actions are steps `(dx, dy)`; a step off the grid is
impossible. Taking action `a` in cell `s` earns `weights[a] @ features[s]`, and a path of T steps
has probability `exp(total reward) / Z_T(start)`.
"""

from ._expectations import ExpectedFeatures, expected_features, expected_visits, log_partition
from ._policy import Paths, Policy

__all__ = [
    "ExpectedFeatures",
    "Paths",
    "Policy",
    "expected_features",
    "expected_visits",
    "log_partition",
]
