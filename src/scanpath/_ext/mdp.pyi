from typing import final

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]

SLICE: int

@final
class Sweeps:
    """An MDP laid out for sweeps. Outputs are padded to a multiple of `SLICE` states."""

    def __new__(
        cls,
        starts: NDArray[np.int32],
        columns: NDArray[np.int32],
        entries: _Floats,
        rewards: _Floats,
        discount: float,
    ) -> Sweeps: ...
    def improve(
        self, values: _Floats, q: _Floats, best: _Floats, policy: _Indices, n_threads: int
    ) -> None:
        """One backup of `values`: fill (A, S) `q`, and each state's `best` value and its action."""

    def evaluate(self, policy: _Indices, values: _Floats, n_pairs: int, n_threads: int) -> None:
        """Back up `values` in place under one policy, two sweeps at a time. Both are padded."""
