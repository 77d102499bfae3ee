"""A checked decision problem, and its policy one step at a time."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _ext
from .._checks import check_array
from .._errors import InputError
from .._execution import Execution
from .._types import Floats, Indices, Singles

# Four bytes each: the table of rewards, and the planes of all steps.
MAX_ENTRIES = 2**30
MAX_HORIZON = 10_000
_LARGEST_REWARD = 1e30


class Choices(NamedTuple):
    log_partition: Floats
    probabilities: Floats | None
    drawn: Indices | None


class Problem:
    def __init__(
        self, weights: ArrayLike, features: ArrayLike, actions: ArrayLike, n_jobs: int | None
    ) -> None:
        self.weights = check_array("weights", weights, ("n_actions", "n_features"), np.float32)
        n_actions, n_features = self.weights.shape
        self.features = check_array(
            "features", features, ("height", "width", n_features), np.float32
        )
        self.height, self.width = self.features.shape[:2]
        if not self.weights.size or not self.features.size:
            raise InputError(
                "weights and features must not be empty; "
                f"got shapes {self.weights.shape} and {self.features.shape}."
            )
        actions = check_array("actions", actions, (n_actions, 2), np.intp)
        # A longer step is just as impossible, and could overflow an index.
        self.actions = actions.clip(-2 * MAX_ENTRIES, 2 * MAX_ENTRIES)
        self.check_size("actions", n_actions)
        self.largest_reward = n_features * _largest(self.weights) * _largest(self.features)
        if self.largest_reward > _LARGEST_REWARD:
            raise InputError(
                f"weights × features must stay below {_LARGEST_REWARD:g}; "
                f"got up to {self.largest_reward:g}."
            )
        self.n_jobs = n_jobs

    def check_size(self, what: str, count: int) -> None:
        if self.height * self.width * count > MAX_ENTRIES:
            raise InputError(
                f"Cells × {what} must be at most {MAX_ENTRIES:,}; got {self.width}×{self.height} "
                f"cells and {count:,} {what}. Use a coarser grid."
            )

    def check_cells(self, name: str, cells: ArrayLike) -> Indices:
        """(n, 2) cells `(x, y)` from one or several."""
        checked = check_array(name, np.atleast_2d(cells), ("n", 2), np.intp)
        outside = ((checked < 0) | (checked >= (self.width, self.height))).any(axis=1)
        if outside.any():
            raise InputError(
                f"{name} must be (x, y) on the grid of width {self.width} and height "
                f"{self.height}; got {tuple(checked[outside][0].tolist())}."
            )
        return checked

    @functools.cached_property
    def _weights_by_feature(self) -> Floats:
        return np.ascontiguousarray(self.weights.T, np.float64)

    def choose(
        self,
        cells: Indices,
        next_values: Floats,
        *,
        keep: bool = False,
        uniforms: Floats | None = None,
    ) -> Choices:
        """One exact step of the backward recursion, with the policy or a draw from it."""
        n_actions = len(self.actions)
        n_threads = Execution(self.n_jobs).threads(len(cells) * self.weights.size / 1e6)
        choices = Choices(
            np.empty(len(cells)),
            np.empty((len(cells), n_actions)) if keep else None,
            None if uniforms is None else np.empty(len(cells), np.intp),
        )
        scratch = np.empty((n_threads, n_actions + 16))
        _ext.irl.choose(
            weights=self._weights_by_feature, features=self.features, actions=self.actions,
            next_values=next_values, cells=cells, uniforms=uniforms, scratch=scratch,
            log_partition=choices.log_partition, probabilities=choices.probabilities,
            drawn=choices.drawn, n_threads=n_threads,
        )  # fmt: skip
        return choices


def _largest(array: Singles) -> float:
    return float(max(array.max(), -array.min()))


def raise_if_stuck(log_partition: Floats, cells: Indices, horizons: ArrayLike) -> None:
    stuck = np.flatnonzero(np.isneginf(log_partition))
    if stuck.size:
        steps = np.broadcast_to(horizons, len(cells))[stuck[0]]
        raise InputError(
            f"No path of {steps} steps from {tuple(cells[stuck[0]].tolist())} stays on the grid "
            "with these actions."
        )
