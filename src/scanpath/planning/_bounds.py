"""The memory of one step's bounds, and the bounds that a search starts from."""

from time import perf_counter

import numpy as np
from scipy import sparse

from .. import _ext
from .._ragged import ragged_range
from .._types import Floats, Indices
from ._arrays import entries_of, row_numbers
from ._mdp import Sweeps
from ._pomdp import POMDP

_ROOM = 64  # backups between two sortings, at least
_PATIENCE = 3
_MOST_INFORMED_ENTRIES = 10_000_000


class Bounds:
    """Alpha vectors below the value, and a sawtooth above it.

    Parameters
    ----------
    blind, informed : (n_states, n_actions) arrays
        Each action's first vector of the lower and of the upper bound.
    """

    def __init__(self, blind: Floats, informed: Floats) -> None:
        self.view = _ext.pomdp.Bounds()
        self._informed, self._corners = np.ascontiguousarray(informed), informed.max(axis=1)
        self._set_vectors(blind.T, np.arange(blind.shape[1]))
        nothing = np.empty(0)
        self._set_points(np.zeros(1, np.intp), np.empty(0, np.int32), nothing, nothing)
        self._retire_at = 4 * _ROOM

    @property
    def n_bytes(self) -> int:
        return self._vectors.nbytes + self._states.nbytes + self._inverses.nbytes

    def vectors(self, rows: Indices | None = None) -> tuple[Floats, Indices]:
        """Vectors and their actions."""
        rows = np.arange(self.view.n_vectors) if rows is None else rows
        blocks, places = divmod(rows, self._vectors.shape[2])
        return self._vectors[blocks, :, places], self._actions[rows].astype(np.intp)

    def make_room(self, search: "_ext.pomdp.Search", deadline: float) -> None:
        """Be ready for one more backup."""
        n_points = self.view.n_points
        if n_points == len(self._gains) or self._starts[n_points] > self._last_start:
            self._sort_points()
            if (n_points := self.view.n_points) > self._retire_at:
                for first in range(0, n_points, _ROOM):
                    if perf_counter() < deadline:
                        search.retire_points(self.view, first, min(first + _ROOM, n_points))
                self._sort_points()
                self._retire_at = 2 * self.view.n_points + _ROOM
        if self.view.n_vectors == len(self._uses):
            self._prune_vectors()

    def _prune_vectors(self) -> None:
        """Drop the vectors that have been the best nowhere for three rounds."""
        idle = np.where(self._uses > 0, 0, self._idle + 1)
        kept = np.flatnonzero(idle < _PATIENCE)
        self._set_vectors(*self.vectors(kept))
        self._idle[: len(kept)] = idle[kept]

    def _set_vectors(self, vectors: Floats, actions: Indices) -> None:
        count, block = len(vectors), _ext.pomdp.VECTORS_PER_BLOCK
        n_blocks = (count + max(count // 3, block)) // block + 1
        self._vectors = np.full((n_blocks, vectors.shape[1], block), -1e300)
        blocks, places = divmod(np.arange(count), block)
        self._vectors[blocks, :, places] = vectors
        self._actions, self._uses, self._idle = np.zeros((3, n_blocks * block), np.int32)
        self._actions[:count] = actions
        self.view.view_vectors(self._vectors, self._actions, self._uses, count)

    def _sort_points(self) -> None:
        """Order the points in use, and let those at a corner lower that corner."""
        count = self.view.n_points
        starts, gains = self._starts[: count + 1], self._gains[:count]
        states, inverses = self._states[: starts[-1]], self._inverses[: starts[-1]]
        sizes, tops = np.diff(starts), states[starts[:-1]]
        alive = gains < 0
        if (at_corner := alive & (sizes == 1)).any():
            drops = np.zeros_like(self._corners)
            np.minimum.at(drops, tops[at_corner], gains[at_corner])
            self._corners = self._corners + drops
            gains = gains - np.add.reduceat(drops[states] / inverses, starts[:-1])
            alive &= (gains < 0) & ~at_corner
        order = np.flatnonzero(alive)
        order = order[np.lexsort(((gains * inverses[starts[:-1]])[order], tops[order]))]
        entries = ragged_range(starts[order], sizes[order])
        starts = np.append(0, sizes[order].cumsum())
        self._set_points(starts, states[entries], inverses[entries], gains[order])

    def _set_points(
        self, starts: Indices, states: np.ndarray, inverses: Floats, gains: Floats
    ) -> None:
        count, n_states = len(gains), len(self._corners)
        room = _ROOM + count // 16
        spare = n_states + room * (2 * len(states) // count if count else min(n_states, 64))
        buckets = np.searchsorted(states[starts[:-1]], np.arange(n_states + 1))
        keys = _padded(gains * inverses[starts[:-1]], room)
        self._starts, self._gains = _padded(starts, room), _padded(gains, room)
        self._states, self._inverses = _padded(states, spare), _padded(inverses, spare)
        self._last_start = len(self._states) - n_states
        self.view.view_points(
            informed=self._informed, corners=self._corners, buckets=buckets, starts=self._starts,
            states=self._states, inverses=self._inverses, gains=self._gains, keys=keys, count=count,
        )  # fmt: skip


def _padded(array: np.ndarray, room: int) -> np.ndarray:
    return np.concatenate([array, np.zeros(room, array.dtype)])


class FirstBounds:
    """Backups of the blind policies, and of Hauskrecht's fast informed bound."""

    def __init__(self, model: POMDP) -> None:
        self._model, moves, signs = model, model.transitions, model.emissions
        self._each = sparse.csr_array(  # every action continues with its own values
            (
                moves.data,
                moves.indices + row_numbers(moves) // moves.shape[1] * moves.shape[1],
                moves.indptr,
            ),
            shape=(moves.shape[0],) * 2,
        )
        self._sweeps = None
        if np.diff(signs.indptr)[self._each.indices].sum() > _MOST_INFORMED_ENTRIES:
            self._sweeps = Sweeps(model)
        else:
            entries, move = entries_of(signs, self._each.indices)
            keys = row_numbers(moves)[move] * signs.shape[1] + signs.indices[entries]
            pairs, rows = np.unique(keys, return_inverse=True)
            joint = moves.data[move] * signs.data[entries], (rows, moves.indices[move])
            self._joint = sparse.csr_array(joint, shape=(len(pairs), moves.shape[1]))
            self._owners = pairs // signs.shape[1]

    def blind(self, q: Floats) -> Floats:
        return self._with_rewards(self._each @ q.T.ravel())

    def informed(self, q: Floats) -> Floats:
        if self._sweeps:  # too large, so the looser bound of a visible state
            self._sweeps.improve(q.max(axis=1))
            return self._sweeps.q.copy()
        return self._with_rewards(np.bincount(self._owners, (self._joint @ q).max(axis=1), q.size))

    def _with_rewards(self, future: np.ndarray) -> Floats:
        return (
            self._model.rewards
            + self._model.discount * future.reshape(-1, len(self._model.states)).T
        )

    def layers(self, horizon: int | None, precision: float, deadline: float) -> list[Bounds]:
        """The bounds of each step and of the end, or the one set that serves every step."""
        rewards, discount = self._model.rewards, self._model.discount
        if horizon:
            low = high = np.zeros_like(rewards)
            layers = [Bounds(low, high)]
            for _ in range(horizon):
                low, high = self.blind(low), self.informed(high)
                layers.append(Bounds(low, high))
            return layers[::-1]
        # Each iterate is a valid bound, so time may run out.
        low = np.tile(rewards.min(axis=0) / (1 - discount), (len(rewards), 1))
        high = np.full_like(rewards, rewards.max() / (1 - discount))
        change = np.inf
        while change > 0.01 * precision * (1 - discount) + 1e-15 * abs(high).max():
            before, (low, high) = (low, high), (self.blind(low), self.informed(high))
            change = max((low - before[0]).max(), (before[1] - high).max())
            if perf_counter() > deadline:
                break
        return [Bounds(low, high)]
