"""Tests and intervals on plain arrays."""

from ._intervals import (
    FEWEST_IMAGES as FEWEST_IMAGES,
    distance_interval as distance_interval,
    mean_interval as mean_interval,
)
from ._relabeling import (
    LEVEL as LEVEL,
    Shuffle as Shuffle,
    SignFlip as SignFlip,
    Test as Test,
    doubly_centered as doubly_centered,
    holm as holm,
    settle as settle,
)

__all__: list[str] = []
