"""The driver of the next-fixation kernel, on one image."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ... import _ext
from ..._types import Floats, Indices, Singles
from ._readout import N_CONTEXT, N_HIDDEN, SALIENCY, Readout, Weights
from ._tables import Geometry, Tables, table_numbers

N_STEPS = 8  # fixations with weights of their own; the last serves all later ones


def initial_weights() -> Weights:
    by_step = np.zeros((N_STEPS, 2 + N_CONTEXT), np.float32)
    by_step[:, :2] = 1
    return {"by_step": by_step, "by_content": np.zeros((2 * N_HIDDEN, 2 + N_CONTEXT), np.float32)}


class Queries(NamedTuple):
    """Histories, and the fixations that are asked about."""

    cells: Indices  # (n, 2) of the paths end to end, starts included; -1 at gaps
    rows: Indices  # (m, 5): first and current entry of `cells`, table, target x and y

    @classmethod
    def of(cls, cells: Indices, begins: Indices, currents: Indices, targets: Indices) -> "Queries":
        previous = cells[np.maximum(currents - 1, 0)]
        tables = table_numbers(previous, cells[currents], currents == begins)
        return cls(cells, np.column_stack([begins, currents, tables, targets]))

    @classmethod
    def along(cls, paths: Sequence[Indices]) -> "Queries":
        """Every fixation that a saccade leads to."""
        cells, lengths = np.concatenate(paths), np.array([len(path) for path in paths])
        begins = (lengths.cumsum() - lengths).repeat(lengths)
        currents = np.flatnonzero(
            (cells[:-1, 0] >= 0) & (cells[1:, 0] >= 0) & (begins[1:] == begins[:-1])
        )
        return cls.of(cells, begins[currents], currents, cells[currents + 1])


class Softmax:
    """One image's planes under one task's weights."""

    def __init__(
        self, weights: Mapping[str, Singles], readout: Readout, geometry: Geometry, tables: Tables
    ) -> None:
        self._weights, self._readout, self._gate, self._tables = (
            weights,
            readout,
            geometry.gate,
            tables,
        )
        n_planes, rows, self._columns = readout.planes.shape
        self._stride = self._columns + -self._columns % _ext.gaze.PADDING
        self._planes = np.zeros((n_planes - 1, rows, self._stride), np.float32)
        self._planes[..., : self._columns] = readout.planes[:SALIENCY]

    def _context(self, queries: Queries) -> tuple[Singles, Indices, Singles]:
        """The hidden units at the current fixation and their mean over the earlier ones.

        Also each visit's flat cell, and one over the number of those earlier ones.
        """
        (x, y), (begins, currents) = queries.cells.T, queries.rows.T[:2]
        flat = np.where(x < 0, 0, y * self._columns + x)
        seen = self._readout.hidden[:, flat].T * (x >= 0)[:, None]
        running = seen.cumsum(axis=0, dtype=np.float64) - seen
        shares = (1 / np.maximum(currents - begins, 1))[:, None].astype(np.float32)
        earlier = (running[currents] - running[begins]) * shares
        return np.hstack([seen[currents], earlier], dtype=np.float32), flat, shares

    def _steps(self, queries: Queries) -> Indices:
        return np.minimum(queries.rows[:, 1] - queries.rows[:, 0], N_STEPS - 1)

    def _run(
        self,
        queries: Queries,
        context: Singles,
        *,
        gradients: Sequence[Singles] | None = None,
        densities: Singles | None = None,
        uniforms: Floats | None = None,
        drawn: Indices | None = None,
    ) -> Floats:
        weights, values = self._weights, np.empty(len(queries.rows))
        if len(values):
            coefficients = (
                weights["by_step"][self._steps(queries)] + context @ weights["by_content"]
            )
            _ext.gaze.run(
                (self._planes, coefficients, *self._tables), self._gate, self._columns, *queries,
                scratch=np.empty_like(self._planes[0]), log_likelihoods=values, gradients=gradients,
                log_densities=densities, uniforms=uniforms, drawn=drawn,
            )  # fmt: skip
        return values

    def log_likelihoods(self, queries: Queries) -> Floats:
        """Of each target cell."""
        return self._run(queries, self._context(queries)[0])

    def log_densities(self, queries: Queries) -> Singles:
        """(m, rows, columns)"""
        densities = np.empty((len(queries.rows), *self._planes.shape[1:]), np.float32)
        self._run(queries, self._context(queries)[0], densities=densities)
        return densities[..., : self._columns]

    def draw(self, queries: Queries, uniforms: Floats) -> Indices:
        """(m, 2) cells."""
        drawn = np.empty(len(uniforms), np.intp)
        self._run(queries, self._context(queries)[0], uniforms=uniforms, drawn=drawn)
        return np.column_stack(np.divmod(drawn, self._stride)[::-1])

    def gradient(self, queries: Queries, tables: Tables) -> tuple[float, Weights, Singles, Singles]:
        """The log likelihood, and its gradient for our weights, the planes and the hidden units.

        That for the tables is added to `tables`.
        """
        context, flat, shares = self._context(queries)
        padded = np.zeros_like(self._planes)
        coefficients = np.empty((len(context), len(padded) - 1), np.float32)
        total = self._run(queries, context, gradients=(padded, coefficients, *tables)).sum()
        own = {
            "by_step": np.eye(N_STEPS, dtype=np.float32)[self._steps(queries)].T @ coefficients,
            "by_content": context.T @ coefficients,
        }
        planes = np.zeros_like(self._readout.planes)
        planes[:SALIENCY] = padded[..., : self._columns]

        now, earlier = np.hsplit(coefficients @ self._weights["by_content"].T, 2)
        begins, currents = queries.rows.T[:2]
        visits = np.zeros((len(flat), N_HIDDEN))
        np.add.at(visits, begins, earlier * shares)
        visits[currents] -= earlier * shares
        visits = visits.cumsum(axis=0)
        visits[currents] += now
        hidden = np.zeros_like(self._readout.hidden)
        np.add.at(hidden.T, flat, (visits * (queries.cells[:, :1] >= 0)).astype(np.float32))
        return float(total), own, planes, hidden
