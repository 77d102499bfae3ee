"""How alike people look, and what a task or a group changes."""

from ._agreement import Agreement, agreement, consistency, task_influence
from ._analyze import Analysis, analyze
from ._clusters import Clustering, cluster_observers
from ._compare import compare
from ._decode import Decoding, decode
from ._design import DesignError

__all__ = [
    "Agreement",
    "Analysis",
    "Clustering",
    "Decoding",
    "DesignError",
    "agreement",
    "analyze",
    "cluster_observers",
    "compare",
    "consistency",
    "decode",
    "task_influence",
]
