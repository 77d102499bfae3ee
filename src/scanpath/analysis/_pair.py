"""One comparison: the similarities between two levels' observers, summed over scenes."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from .._types import Flags, Floats, Indices
from ..data import Design
from ..stats import Shuffle, SignFlip, Test, doubly_centered
from ._similarity import Sums


class Pair:
    """Only scenes that were seen under both levels count.

    A cell is an observer under one of the two levels. Its key is twice the observer's number, plus
    1 for the second level.
    """

    def __init__(self, design: Design, a: int, b: int, names: list[str]) -> None:
        self._design, self.levels, self._names = design, (a, b), names
        own = np.isin(design.level, (a, b))
        self._keys = np.unique(2 * design.subject[own] + (design.level[own] == b))
        self._subjects = np.unique(self._keys // 2)
        self._sums, self._counts = np.zeros((2, len(names), len(self._keys), len(self._keys)))
        self._baseline = np.zeros(len(names))
        self._stimuli = np.zeros((len(names), len(design.stimuli)), bool)
        self.n_unscored = np.zeros(len(names), np.intp)

        # What the tests need has a row and a column per observer.
        self._separate, n = len(self._subjects) == len(self._keys), len(self._subjects)
        self._terms = np.zeros((len(names), 2, n, n))
        self._n_scenes = np.zeros((len(names), n, n))
        self._observed = np.zeros((len(names), 2))

    def add(self, scene: Indices, cells: Indices, sums: Sums) -> None:
        """`cells` numbers the cell of each of the scene's scanpaths, in order."""
        design, heads = self._design, scene[cells.searchsorted(np.arange(cells[-1] + 1))]
        members = [np.flatnonzero(design.level[heads] == level) for level in self.levels]
        if not all(map(len, members)):
            return
        kept = np.concatenate(members)
        keys = 2 * design.subject[heads[kept]] + (design.level[heads[kept]] == self.levels[1])
        strangers = keys[:, None] // 2 != keys // 2
        values, counts = (part[:, kept[:, None], kept] * strangers for part in sums)
        n_scanpaths, n_pairs = np.bincount(cells)[kept], counts.sum(axis=(1, 2))
        self.n_unscored += (n_scanpaths @ strangers @ n_scanpaths - n_pairs).astype(np.intp) // 2
        self._stimuli[:, design.stimulus[scene[0]]] |= n_pairs > 0

        # Centring on each image keeps its own level out, when observers saw different images.
        totals, at = values.sum(axis=(1, 2)), self._keys.searchsorted(keys)
        self._baseline += totals
        usual = (totals / np.maximum(n_pairs, 1))[:, None, None]
        self._sums[:, at[:, None], at] += values - counts * usual
        self._counts[:, at[:, None], at] += counts
        n_fixations = n_scanpaths**2 / np.bincount(cells, 1 / design.lengths[scene])[kept]
        self._add_to_tests(keys, values / np.maximum(counts, 1), counts > 0, n_fixations)

    def _add_to_tests(self, keys: Indices, means: Floats, scored: Flags, amounts: Floats) -> None:
        """Each cell counts once, however many trials it has."""
        in_a = keys % 2 == 0
        kinds = np.array([np.outer(in_a, in_a), np.outer(~in_a, ~in_a), in_a[:, None] != in_a])
        n_pairs = np.einsum("lij,kij->lk", scored, kinds, dtype=np.float64)
        scored = scored & n_pairs.all(axis=1)[:, None, None]
        # The noise in a cell may be that of its few fixations or that of the person. Centring on
        # the noisy cells would hide it, so both are tried.
        weights = np.stack([scored, scored * np.outer(amounts, amounts)], axis=1)
        centered = doubly_centered(means[:, None], weights)
        observers, position = np.unique(keys // 2, return_inverse=True)
        if self._separate:
            observers = keys // 2
        else:
            # Each scene's effect counts by its precision.
            shares = np.array([1, 1, -2]) / np.maximum(n_pairs, 1)
            shares /= (shares**2 * np.maximum(n_pairs, 1)).sum(axis=1, keepdims=True)
            centered *= np.einsum("lk,kij->lij", shares, kinds)[:, None]
            self._observed += centered.sum(axis=(2, 3))
            # Centring shrinks the terms of an observer who has no second cell to cancel it.
            n = np.maximum(scored.any(axis=1).sum(axis=1), 4)[:, None, None, None]
            alone = (np.bincount(position)[position] == 1)[:, None]
            joined = (
                np.eye(len(observers))[position] * np.where(alone, (n - 1) / (n - 3), 1) ** 0.25
            )
            centered = joined.swapaxes(2, 3) @ centered @ joined
            scored = joined[:, 0].swapaxes(1, 2) @ scored @ joined[:, 0] > 0
        at = self._subjects.searchsorted(observers)
        self._terms[:, :, at[:, None], at] += centered
        self._n_scenes[:, at[:, None], at] += scored

    def test(self, layer: int, seed: int) -> Test | None:
        """None if no scene has two observers of each level."""
        if not len(seen := np.flatnonzero(self._n_scenes[layer].any(axis=0))):
            return None
        terms = self._terms[layer][:, seen[:, None], seen]
        if not self._separate:
            return SignFlip(self._observed[layer], terms, seed)
        n_scenes = self._n_scenes[layer][seen[:, None], seen]
        return Shuffle(terms, n_scenes, self._keys[seen] % 2 == 0, seed)

    def describe(self, confidence: float) -> pd.DataFrame:
        """The effects, with intervals from a jackknife over observers."""
        seen = self._counts.any(axis=(0, 1))
        subjects, in_a = self._keys // 2, self._keys % 2 == 0
        # The first row keeps everyone, and each of the others leaves out one observer.
        kept = subjects != np.append(-1, np.unique(subjects[seen]))[:, None]
        means = self._means(kept & in_a, kept & ~in_a)
        effects = (means[0] + means[1]) / 2 - means[2]
        margin = np.full(len(effects), np.nan)
        if seen.any():
            # A few observers with most of the trials count as few.
            sizes = [self._counts.sum(axis=2)[:, side] for side in (in_a, ~in_a)]
            fewest = np.min([s.sum(1) ** 2 / np.maximum((s**2).sum(1), 1) for s in sizes], axis=0)
            errors = np.sqrt((len(kept) - 2) * effects[:, 1:].var(axis=1))
            margin = errors * stdtrit(np.maximum(fewest - 1, 1), (1 + confidence) / 2)
        baseline = self._baseline / np.maximum(self._counts.sum(axis=(1, 2)), 1)
        (within_a, within_b, between), effect = means[..., 0] + baseline, effects[:, 0]
        paired = np.unique(subjects[seen], return_counts=True)[1] == 2
        a, b = (self._design.levels[level] for level in self.levels)
        return pd.DataFrame({
            "a": a, "b": b, "metric": self._names, "effect": effect,
            "ci_low": effect - margin, "ci_high": effect + margin,
            "within_a": within_a, "within_b": within_b, "between": between,
            "n_a": (in_a & seen).sum(), "n_b": (~in_a & seen).sum(),
            "n_stimuli": self._stimuli.sum(axis=1),
            "design": "between" if not paired.any() else "within" if paired.all() else "mixed",
        })  # fmt: skip

    def _means(self, a: Flags, b: Flags) -> Floats:
        """(3, layers, m) similarities within a, within b and between, for m choices of cells."""

        def totals(matrices: Floats) -> Floats:
            from_a, from_b = a @ matrices, b @ matrices
            return np.array([(from_a * a).sum(2), (from_b * b).sum(2), (from_a * b).sum(2)])

        with np.errstate(invalid="ignore", divide="ignore"):
            return totals(self._sums) / totals(self._counts)
