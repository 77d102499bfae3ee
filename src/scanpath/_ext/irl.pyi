from typing import final

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Doubles = NDArray[np.float64]
_Indices = NDArray[np.intp]

def table_size(height: int, width: int, n_actions: int) -> int: ...

@final
@final
class Sweeps:
    """Scaled float32 passes over one table of rewards. Call the methods once each, in order."""

    def __new__(
        cls,
        weights: _Floats,
        features: _Floats,
        actions: _Indices,
        horizon: int,
        table: _Floats,
        n_threads: int,
    ) -> Sweeps: ...
    def backward(self, log_partition: _Doubles) -> bool:
        """Fill (horizon + 1, height, width). False if the values span too much for float32."""

    def forward(self, visits: _Floats, last: int) -> None:
        """Carry the mass in `visits`, indexed by steps to go, down to `last` (0 or 1) steps."""

    def count_features(self, counts: _Doubles) -> None:
        """Add the expected feature counts to `counts`."""

def choose(
    weights: _Doubles,
    features: _Floats,
    actions: _Indices,
    next_values: _Doubles,
    cells: _Indices,
    uniforms: _Doubles | None,
    scratch: _Doubles,
    log_partition: _Doubles,
    probabilities: _Doubles | None,
    drawn: _Indices | None,
    n_threads: int,
) -> None:
    """The policy at `cells`, and a draw from it (-1 at a dead end). `weights` is (D, A)."""
