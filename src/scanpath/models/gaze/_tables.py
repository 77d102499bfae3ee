"""Saccade preferences, momentum and returns: from polar weights to tables of offsets."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ... import _ext
from ..._types import Indices, Singles
from ._operators import CELL, tents
from ._readout import Weights

# Knots, in degrees.
AMPLITUDES = np.array([0, 0.5, 1, 1.5, 2, 2.7, 3.5, 4.5, 6, 8, 10.5, 14, 19, 26, 40])
RETURN_RADII = np.array([0, 0.5, 1, 1.5, 2.2, 3, 4])  # the last has no weight: the term ends there
N_DIRECTIONS = 32
N_HEADINGS = 16  # of the saccade before
N_LAGS = 6  # the last serves all earlier fixations
_LONG_SACCADE = 2.5  # degrees
_GATE = 2.0  # degrees
# Tables: the first saccade, one whose forerunner is unknown, then by that one's length and heading.
FIRST, UNKNOWN, _AFTER = 0, 1, 2
N_TABLES = _AFTER + 2 * N_HEADINGS


def initial_weights() -> Weights:
    polar = len(AMPLITUDES), N_DIRECTIONS
    return {
        "amplitude": np.tile(-np.log1p(AMPLITUDES), (4, 1)).astype(np.float32),
        "direction": np.zeros(polar, np.float32),
        "first_direction": np.zeros(polar, np.float32),
        "momentum": np.zeros((2, *polar), np.float32),
        "returns": np.zeros((N_LAGS, len(RETURN_RADII) - 1), np.float32),
    }


def table_numbers(previous: Indices, current: Indices, is_first: np.ndarray) -> Indices:
    """Which table follows the saccades between these cells; a `previous` x of -1 is unknown."""
    steps = (current - previous) @ (1, 1j)
    headings = np.rint(np.angle(steps) / (2 * np.pi) * N_HEADINGS).astype(np.intp) % N_HEADINGS
    after = _AFTER + (np.abs(steps) * CELL >= _LONG_SACCADE) * N_HEADINGS + headings
    return np.where(is_first, FIRST, np.where((previous[:, 0] < 0) | (steps == 0), UNKNOWN, after))


class Tables(NamedTuple):
    saccades: Singles  # (N_TABLES, table rows, table columns)
    returns: Singles  # (N_LAGS, window, window)


class Preferences(NamedTuple):
    """Terms of the log probability, in natural logarithms."""

    first: Singles
    """The first saccade: a square of offsets in cells of 0.5°, with no movement at its centre."""
    after_rightward: Singles
    """The same, after a long saccade to the right."""
    returns: Singles
    """(lags, radii): around the fixation before the current one, the one before that, and so on."""
    radii: np.ndarray
    """In degrees."""


def preferences(weights: Mapping[str, Singles], span: float) -> Preferences:
    reach = round(span / CELL)
    saccades = Geometry(reach + 1, reach + 1).tables(weights).saccades
    rows, columns = (slice(side // 2 - reach, side // 2 + reach + 1) for side in saccades.shape[1:])
    first, after = saccades[[FIRST, _AFTER + N_HEADINGS], rows, columns]
    return Preferences(first, after, np.pad(weights["returns"], [(0, 0), (0, 1)]), RETURN_RADII)


class Geometry:
    """The offset tables of grids of up to `rows` by `columns` cells."""

    def __init__(self, rows: int, columns: int) -> None:
        reach = rows, columns + -columns % _ext.gaze.PADDING
        dy, dx = np.indices(2 * np.array(reach)) - np.array(reach)[:, None, None]
        distances = np.hypot(dx, dy) * CELL
        self.gate = (np.exp(-0.5 * (distances / _GATE) ** 2) * (distances < 5 * _GATE)).astype(
            np.float32
        )
        radial = np.interp(distances.ravel(), AMPLITUDES, np.arange(len(AMPLITUDES)))
        angular = np.arctan2(dy, dx).ravel() / (2 * np.pi) * N_DIRECTIONS
        entries = []
        for a, b in np.ndindex(2, 2):
            ring, ray = np.floor(radial) + a, np.floor(angular) + b
            knots = np.minimum(ring, len(AMPLITUDES) - 1) * N_DIRECTIONS + ray % N_DIRECTIONS
            shares = (1 - np.abs(radial - ring)) * (1 - np.abs(angular - ray))
            entries.append([shares, np.arange(len(knots)), knots])
        shares, offsets, knots = np.concatenate(entries, axis=1)
        shape = distances.size, len(AMPLITUDES) * N_DIRECTIONS
        index = offsets.astype(np.intp), knots.astype(np.intp)
        self._basis = sparse.csr_array((shares.astype(np.float32), index), shape)
        self._basis.eliminate_zeros()

        radius = round(RETURN_RADII[-1] / CELL) - 1
        around = np.hypot(*(np.indices((2 * radius + 1,) * 2) - radius)) * CELL
        positions = np.interp(around.ravel(), RETURN_RADII, np.arange(len(RETURN_RADII)))
        self._window, self._rings = around.shape, tents(positions, len(RETURN_RADII))[:, :-1]

    def tables(self, weights: Mapping[str, Singles]) -> Tables:
        amplitude = weights["amplitude"][:, :, None]
        polar = np.empty((N_TABLES, *weights["direction"].shape), np.float32)
        polar[FIRST] = amplitude[0] + weights["first_direction"]
        polar[UNKNOWN] = amplitude[1]
        turned = (amplitude[2:] + weights["momentum"])[:, :, _TURNS]
        polar[_AFTER:] = turned.swapaxes(1, 2).reshape(polar[_AFTER:].shape)
        polar += weights["direction"]
        saccades = np.ascontiguousarray((self._basis @ polar.reshape(N_TABLES, -1).T).T)
        returns = weights["returns"] @ self._rings.T
        return Tables(
            saccades.reshape(N_TABLES, *self.gate.shape), returns.reshape(-1, *self._window)
        )

    def backward(self, gradient: Tables) -> Weights:
        polar = (self._basis.T @ gradient.saccades.reshape(N_TABLES, -1).T).T
        polar = polar.reshape(N_TABLES, len(AMPLITUDES), N_DIRECTIONS)
        after = polar[_AFTER:].reshape(2, N_HEADINGS, *polar.shape[1:])
        momentum = np.take_along_axis(after, _TURNS.argsort()[None, :, None], axis=3).sum(axis=1)
        return {
            "amplitude": np.concatenate([polar[:_AFTER], momentum]).sum(axis=2),
            "direction": polar.sum(axis=0),
            "first_direction": polar[FIRST],
            "momentum": momentum,
            "returns": gradient.returns.reshape(N_LAGS, -1) @ self._rings,
        }


# [heading, direction]: the direction relative to the heading.
_TURNS = (
    np.arange(N_DIRECTIONS) - np.arange(N_HEADINGS)[:, None] * (N_DIRECTIONS // N_HEADINGS)
) % N_DIRECTIONS

geometry = functools.lru_cache(maxsize=4)(Geometry)
