"""Sums of exp(-d²) over all pairs of points, in time that grows only with the number of points.

Few points are taken pair by pair. For many, each becomes a small bump on a lattice, such that the
dot product of two bumps is exp(-d²), to a part in 10,000 per axis. A group's bumps are then added
up first. The last two axes form a plane, and the lattice is visited a plane at a time.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from .. import _ext
from .._execution import Execution, interruptible
from .._types import Floats, Indices, Singles

_SPACING = 0.5
_FAINT = 3e-6
_PAIRS_AT_ONCE = 2**18
# In nanoseconds, to choose the quicker way.
_PER_PAIR, _PER_PLANE, _PER_BUMP, _PER_NODE, _PER_PRODUCT = 5, 6e4, 50, 0.2, 0.01


def between_groups(
    points: Floats, weights: Floats, groups: Indices, n_groups: int, n_jobs: int | None = 1
) -> Floats:
    """(n_groups, n_groups) sums of the pairs' closeness times both weights. `groups` is sorted."""
    sums = np.zeros((n_groups, n_groups))
    if _pairs_are_quicker(points, n_groups):
        present, starts = np.unique(groups, return_index=True)
        for rows, closeness in _pairs(points):
            closeness *= weights
            reached = np.add.reduceat(closeness, starts, axis=1) * weights[rows, None]
            own, firsts = np.unique(groups[rows], return_index=True)
            sums[own[:, None], present] += np.add.reduceat(reached, firsts)
        return sums
    # In this order, the points that reach a plane lie side by side in memory.
    order = np.lexsort((groups, *np.floor(points[:, -3::-1] / _SPACING).T))
    lattice = _Lattice(points[order], weights[order], groups[order])

    def within(slab: _Slab) -> Floats:
        sums = np.zeros((n_groups, n_groups))
        for plane in lattice.planes(slab):
            flat = plane.maps.reshape(len(plane.groups), -1)
            flat = flat[:, : _ext.lattice.pack(flat, np.empty(flat.shape[1], np.intp))]
            # For few rows, BLAS's general product is twice as fast as its symmetric one.
            products = flat @ (flat.copy() if len(flat) < 64 else flat).T
            _ext.lattice.add_block(products, plane.groups, sums)
        return sums

    return sum(Execution(n_jobs).map(within, list(lattice.slabs()), local=True), sums)


def to_others(points: Floats, owners: Indices, groups: Indices, n_groups: int) -> Floats:
    """(n_points, n_groups) sums of each point's closeness to a group's points of other owners."""
    if _pairs_are_quicker(points, n_groups, 1 + len(np.unique(owners))):
        return _pair_by_pair(points, groups, n_groups, owners)
    sums, order = _to_all(points, groups, n_groups), owners.argsort(kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
        present, local = np.unique(groups[own], return_inverse=True)
        # The same lattice for both, so that an owner's share cancels.
        sums[own[:, None], present] -= _to_all(points[own], local, len(present))
    return np.maximum(sums, 0)


def _pair_by_pair(points: Floats, groups: Indices, n_groups: int, owners: Indices) -> Floats:
    members = np.eye(n_groups)[groups]
    parts = [(near * (owners[rows, None] != owners)) @ members for rows, near in _pairs(points)]
    return np.concatenate(parts)


def _to_all(points: Floats, groups: Indices, n_groups: int) -> Floats:
    lattice = _Lattice(points, np.ones(len(points)), groups)
    sums = np.zeros((len(points), n_groups))
    for plane in lattice.planes():
        found = np.empty((len(plane.members), len(plane.groups)))
        _ext.lattice.gather(*lattice.in_plane, plane.members, plane.heights, plane.maps, found)
        sums[plane.members[:, None], plane.groups] += found
    return sums


def _pairs(points: Floats) -> Iterator[tuple[slice, Floats]]:
    """Some rows of the matrix of exp(-d²) at a time."""
    step = max(_PAIRS_AT_ONCE // max(len(points), 1), 16)
    for first in interruptible(range(0, len(points), step)):
        squares = cdist(points[first : first + step], points, "sqeuclidean")
        np.negative(np.minimum(squares, 300, out=squares), out=squares)  # subnormals are slow
        yield slice(first, first + step), np.exp(squares, out=squares)


def _pairs_are_quicker(points: Floats, n_groups: int, n_lattices: int = 1) -> bool:
    n, n_nodes = len(points), _ext.lattice.N_NODES
    if n * n * _PER_PAIR <= _PER_PLANE * n_nodes:
        return True
    sides = np.ptp(points, axis=0) / _SPACING + n_nodes
    per_node = n_groups * (_PER_NODE + n_groups * _PER_PRODUCT)
    per_plane = n_lattices * _PER_PLANE + sides[-2:].prod() * per_node
    on_lattice = sides[:-2].prod() * per_plane + n * n_nodes ** len(sides[:-2]) * _PER_BUMP
    return bool(n * n * _PER_PAIR <= on_lattice)


class _Slab(NamedTuple):
    """The points that reach one node on each of the first axes, and their bumps' heights there."""

    n_axes: int
    members: Indices
    heights: Singles


class _Plane(NamedTuple):
    """The points that reach a plane, their bumps' heights there, and a map for each group."""

    members: Indices
    heights: Singles
    groups: Indices
    maps: Singles


class _Lattice:
    def __init__(self, points: Floats, weights: Floats, groups: Indices) -> None:
        self._weights, self._groups = weights.astype(np.float32), groups
        n_nodes, steps = _ext.lattice.N_NODES, points / _SPACING
        corners = np.floor(steps).astype(np.intp) - (n_nodes // 2 - 1)
        distances = (steps - corners).astype(np.float32)[..., None] - np.arange(n_nodes, dtype="f")
        scale = math.sqrt(2 * _SPACING / math.sqrt(math.pi))
        self._bumps = scale * np.exp(-2 * _SPACING**2 * distances**2)
        self._corners = corners - corners.min(axis=0)
        padded = np.zeros((len(points), 2, _ext.lattice.ROW), np.float32)
        padded[..., :n_nodes] = self._bumps[:, -2:]
        self.in_plane = np.ascontiguousarray(self._corners[:, -2:]), padded
        # A spare row ends each map, which `pack` may cut short.
        rows, columns = self.in_plane[0].max(axis=0).tolist()
        self._shape = rows + n_nodes + 1, columns + _ext.lattice.ROW
        self._whole = _Slab(0, np.arange(len(points)), np.ones(len(points), np.float32))

    def planes(self, slab: _Slab | None = None) -> Iterator[_Plane]:
        n_axes, members, heights = slab or self._whole
        if n_axes < self._corners.shape[1] - 2:
            for part in interruptible(self.slabs(slab)):
                yield from self.planes(part)
            return
        own = self._groups.take(members)
        present = np.bincount(own).nonzero()[0]
        maps = np.zeros((len(present), *self._shape), np.float32)
        positions = np.empty(present[-1] + 1, np.intp)
        positions[present] = np.arange(len(present))
        planes = positions.take(own)
        _ext.lattice.spread(*self.in_plane, members, heights, self._weights, planes, maps)
        yield _Plane(members, heights, present, maps)

    def slabs(self, slab: _Slab | None = None) -> Iterator[_Slab]:
        """Cut a slab at each node of its next axis, unless it is a plane already."""
        axis, members, heights = slab = slab or self._whole
        if axis == self._corners.shape[1] - 2:
            yield slab
            return
        order = self._corners[members, axis].argsort(kind="stable")
        members, heights, n_nodes = members[order], heights[order], _ext.lattice.N_NODES
        corners = self._corners[members, axis]
        bumps = self._bumps[members, axis] * heights[:, None]
        # A point's height at a node is at its own place in this, plus the node.
        places = np.arange(len(members)) * n_nodes - corners
        nodes = np.arange(corners[0], corners[-1] + n_nodes)
        bounds = corners.searchsorted([nodes - n_nodes, nodes], "right").tolist()
        for node, first, end in zip(nodes.tolist(), *bounds, strict=True):
            reached = bumps.take(places[first:end] + node)
            if len(bright := (reached > _FAINT).nonzero()[0]):
                yield _Slab(axis + 1, members[first:end].take(bright), reached.take(bright))
