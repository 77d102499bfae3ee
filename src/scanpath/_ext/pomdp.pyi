from typing import final

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Ints = NDArray[np.int32]
_Indices = NDArray[np.intp]

VECTORS_PER_BLOCK: int

@final
class Bounds:
    """Views of the arrays that hold both bounds, as `pomdp_bounds.pxd` describes them.

    The owner keeps room for one more vector and one more point before each backup.
    """

    @property
    def n_vectors(self) -> int: ...
    @property
    def n_points(self) -> int: ...
    def view_vectors(self, vectors: _Floats, actions: _Ints, uses: _Ints, count: int) -> None: ...
    def view_points(
        self,
        informed: _Floats,
        corners: _Floats,
        buckets: _Indices,
        starts: _Indices,
        states: _Ints,
        inverses: _Floats,
        gains: _Floats,
        keys: _Floats,
        count: int,
    ) -> None: ...

@final
class Search:
    """A model, as two CSR matrices with a row per action and state, and one thread's scratch.

    `after` holds the bounds of the next step, which without a horizon are `bounds` themselves.
    """

    def __new__(
        cls,
        starts: _Ints,
        columns: _Ints,
        entries: _Floats,
        emission_starts: _Ints,
        emission_columns: _Ints,
        emission_entries: _Floats,
        rewards: _Floats,
        discount: float,
        n_observations: int,
    ) -> Search: ...
    def bounds(self, bounds: Bounds, belief: _Floats) -> tuple[float, float]:
        """The lower and the upper bound."""
    def back_up(self, bounds: Bounds, after: Bounds, belief: _Floats) -> tuple[float, float]:
        """Improve both bounds at a belief, and return them."""
    def descend(
        self,
        bounds: Bounds,
        after: Bounds,
        belief: _Floats,
        slack: float,
        draw: float,
        out: _Floats,
    ) -> bool:
        """Improve the upper bound, and write a next belief whose gap exceeds `slack`, if any.

        A `draw` in [0, 1) picks in proportion to the weighted excess; a negative one, the most.
        """
    def retire_points(self, bounds: Bounds, first: int, end: int) -> None:
        """Zero the gain of each of these points that the others undercut."""
