"""How many fixations each group lost, and whether that could pass for a difference in gaze."""

import itertools
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..data import Design, with_columns

# Shares of the fixations. Between these, a gap matters if it holds over observers.
_HARMLESS_GAP, _HARMFUL_GAP = 0.01, 0.1


class Loss:
    """A fixation is lost if it is off the image, lacks a position, or is skipped by the index."""

    def __init__(self, design: Design) -> None:
        self._design, data = design, design.data
        cells = data.codes(design.by) * len(data.subjects) + data.codes("subject")
        kept, lost = np.zeros(len(data)), data.count_lost()
        kept[design.scanpaths] = design.lengths
        shape = len(design.levels), len(data.subjects)
        self._scanpaths, self._kept, self._lost = (
            np.bincount(cells, values, np.prod(shape)).reshape(shape).astype(np.intp)
            for values in (None, kept, lost)
        )

    def to_frame(self) -> pd.DataFrame:
        kept, lost = self._kept.sum(axis=1), self._lost.sum(axis=1)
        columns = {
            "n_observers": (self._scanpaths > 0).sum(axis=1),
            "n_scanpaths": self._scanpaths.sum(axis=1),
            "n_fixations": kept,
            "n_lost": lost,
            "share_lost": lost / np.maximum(kept + lost, 1),
        }
        return with_columns(pd.DataFrame({self._design.by: self._design.levels}), columns)

    def unequal(self, levels: Iterable[int]) -> bool:
        """Whether any two of these levels lost different shares."""
        totals = self._kept + self._lost
        sums = np.maximum(totals.sum(axis=1, keepdims=True), 1)
        shares = self._lost.sum(axis=1, keepdims=True) / sums
        residuals = (self._lost - shares * totals) / sums
        for a, b in itertools.combinations(levels, 2):
            error = np.linalg.norm(residuals[a] - residuals[b])
            if abs(shares[a] - shares[b]) > np.clip(2 * error, _HARMLESS_GAP, _HARMFUL_GAP):
                return True
        return False

    def describe(self, levels: Iterable[int]) -> str:
        shares, names = self.to_frame()["share_lost"], self._design.levels
        listed = ", ".join(f"{names[level]} {shares[level]:.0%}" for level in levels)
        return f"The groups lost unequal shares of their fixations ({listed})"
