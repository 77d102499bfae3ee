"""How much data each group lost, and how to keep that from passing for a difference in gaze."""

import itertools
import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from .._checks import as_text
from .._ragged import Ragged, ragged_range
from .._types import Flags, Floats, Indices
from ..data import Design, with_columns

# Shares of the fixations. Between these, a gap matters if it holds over observers.
_HARMLESS_GAP, _HARMFUL_GAP = 0.01, 0.1
_STANDARD_ERRORS = 2.5
# A fixation's stage is the tenth of its scanpath that it lies in and, if it is among the first or
# the last few, its number from that end.
_STAGES = 10, 4, 4
_N_ROUNDS, _NEGLIGIBLE = 5, 0.02


class Loss:
    """A fixation is lost if it is off the image, lacks a position, or is skipped by the index."""

    def __init__(self, design: Design) -> None:
        self._design, fixations = design, design.fixations
        self._n_lost = design.data.count_lost()
        # What each scanpath's length would have been.
        ends = design.positions[fixations.offsets[1:] - 1] + 1
        self._lengths = np.maximum(design.lengths + self._n_lost[design.scanpaths], ends)

    def to_frame(self) -> pd.DataFrame:
        design, data = self._design, self._design.data
        levels, n = data.codes(design.by), len(design.levels)
        kept = np.bincount(design.level, design.lengths, n).astype(np.intp)
        # A trial without any position has no scanpath, but its rows were lost all the same.
        trials = data.lost_trials.reindex(columns=[design.by, "n_rows"])
        owners = trials[design.by].map(as_text)
        empty = [trials["n_rows"][owners == as_text(level)] for level in design.levels]
        lost = np.bincount(levels, self._n_lost, n).astype(np.intp) + [t.sum() for t in empty]
        columns = {
            "n_observers": data.scanpaths.groupby(levels)["subject"].nunique().to_numpy(),
            "n_scanpaths": np.bincount(levels, minlength=n),
            "n_fixations": kept,
            "n_lost": lost,
            "share_lost": lost / np.maximum(kept + lost, 1),
            "n_lost_trials": [len(t) for t in empty],
        }
        return with_columns(pd.DataFrame({design.by: design.levels}), columns)

    def describe(self, levels: Iterable[int]) -> str:
        shares, names = self.to_frame()["share_lost"], self._design.levels
        listed = ", ".join(f"{names[level]} {shares[level]:.0%}" for level in levels)
        return f"The groups lost data unequally (fixations lost: {listed})"

    def unequal(self, levels: Iterable[int], timed: Flags | None = None) -> bool:
        """Whether two levels differ in how many fixations, early ones or saccades they kept.

        `timed` marks the fixations that have a duration, if that matters too.
        """
        design, fixations, lengths = self._design, self._design.fixations, self._lengths
        early = design.positions < fixations.spread(lengths // 2)
        measures = [
            (design.lengths, lengths),
            (fixations.sum(early), lengths // 2),
            (fixations.sum(fixations.moved), lengths - 1),
        ]
        if timed is not None:
            measures.append((fixations.sum(timed), design.lengths))
        pairs = list(itertools.combinations(levels, 2))
        return any(self._differ(pairs, *measure) for measure in measures)

    def _differ(self, pairs: list[tuple[int, int]], kept: np.ndarray, possible: Indices) -> bool:
        design = self._design
        n, cells = (
            len(design.data.subjects),
            design.level * len(design.data.subjects) + design.subject,
        )
        sums = [np.bincount(cells, v, len(design.levels) * n) for v in (possible - kept, possible)]
        by_observer = np.reshape(sums, (2, -1, n))
        lost, totals = by_observer / np.maximum(by_observer[1].sum(axis=1, keepdims=True), 1)
        shares = lost.sum(axis=1)
        residuals = lost - shares[:, None] * totals
        for a, b in pairs:
            margin = _STANDARD_ERRORS * np.linalg.norm(residuals[a] - residuals[b])
            if abs(shares[a] - shares[b]) > np.clip(margin, _HARMLESS_GAP, _HARMFUL_GAP):
                return True
        return False

    def weighted(self, match: bool) -> Ragged:
        """The design's fixations, with a `weight` and a `saccade_weight`, which is 0 after a gap.

        Gaze changes in the course of a trial, so a group that lost its late fixations would seem to
        look elsewhere. With `match`, each stage of the scanpaths weighs the same in every group.
        """
        fixations = self._design.fixations
        weights = [np.ones(len(fixations.moved)), fixations.moved.astype(np.float64)]
        if match:
            weights = [self._matched(own, first) for first, own in enumerate(weights)]
        return fixations.with_rows(weight=weights[0], saccade_weight=weights[1])

    def _matched(self, weights: Floats, first: int) -> Floats:
        """`first` is the position from which a scanpath without loss would have weights."""
        design, fixations, n_stages = self._design, self._design.fixations, math.prod(_STAGES)
        n = len(design.levels) * n_stages

        def cells(positions: Indices, counts: Indices) -> Indices:
            lengths = self._lengths.repeat(counts)
            tenths = (2 * positions + 1) * _STAGES[0] // (2 * lengths)
            stages = np.ravel_multi_index(
                (tenths, positions, lengths - 1 - positions), _STAGES, "clip"
            )
            return design.level.repeat(counts) * n_stages + stages

        counts = self._lengths - first
        whole = cells(ragged_range(np.full(len(counts), first), counts), counts)
        possible = np.bincount(whole, 1 / counts.repeat(counts), n)
        own = cells(design.positions, design.lengths)
        # Each scanpath counts once however much is left of it, so one round does not settle it.
        for _ in range(_N_ROUNDS):
            shares = weights / fixations.spread(np.maximum(fixations.sum(weights), 1e-300))
            kept = ((np.bincount(own, shares, n) + 0.1) / (possible + 0.1)).reshape(-1, n_stages)
            weights = weights * (kept.min(axis=0) / kept).ravel()[own]
            weights[weights < _NEGLIGIBLE] = (
                0  # or a scanpath with nothing else would count in full
            )
        return weights
