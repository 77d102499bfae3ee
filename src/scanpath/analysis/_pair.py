"""One comparison: the similarities between two levels' observers, summed over scenes."""

import numpy as np
import pandas as pd

from ._design import Design
from ._fixations import Floats, Indices
from ._inference import Cells, Permutations, effects, jackknife_margin, means, p_values

# If observers with both levels have both on fewer of their images, the level goes with the image.
_FULLY_CROSSED = 0.9


class Pair:
    """Only scenes that were seen under both levels count."""

    def __init__(
        self, design: Design, a: int, b: int, names: list[str], permutations: Permutations
    ) -> None:
        self._design, self._levels, self._names = design, (a, b), names
        self._permutations = permutations
        self._keys = np.unique(self._cell_keys(np.flatnonzero(np.isin(design.level, (a, b)))))
        self._sums, self._counts = np.zeros((2, len(names), len(self._keys), len(self._keys)))
        self._baseline = np.zeros(len(names))
        self._stimuli = np.zeros((len(names), len(design.stimuli)), bool)
        self.n_unscored = np.zeros(len(names), np.intp)
        self._ranks = self._rank_by_assignment()
        self._permuted = np.zeros((2, 3, len(names), permutations.count))

    def _cell_keys(self, scanpaths: Indices) -> Indices:
        in_b = self._design.level[scanpaths] == self._levels[1]
        return 2 * self._design.subject[scanpaths] + in_b

    def _rank_by_assignment(self) -> Indices | None:
        """If the level varies from image to image, an order that keeps like observers together.

        Swapping such an observer's levels would change each image's shares of them, and with those
        the effect's spread. Observers exchange their whole assignments instead, image by image.
        """
        design = self._design
        seen = np.zeros((2, len(design.scenes), len(design.data.subjects)), bool)
        for number, scene in enumerate(design.scenes):
            for side, level in enumerate(self._levels):
                seen[side, number, design.subject[scene[design.level[scene] == level]]] = True
        seen = seen[:, seen.any(axis=2).all(axis=0)]
        own = seen[:, :, seen.any(axis=1).all(axis=0)]
        if own.all(axis=0).sum() >= _FULLY_CROSSED * own.any(axis=0).sum():
            return None
        signs = seen[0] * 1.0 - seen[1]
        main_contrast = np.linalg.svd(signs, full_matrices=False)[2][0]
        return main_contrast.round(9).argsort(kind="stable").argsort()

    def add(self, scene: Indices, matrix: Floats) -> None:
        members = [np.flatnonzero(self._design.level[scene] == level) for level in self._levels]
        if not all(map(len, members)):
            return
        kept = np.concatenate(members)
        keys, matrix = self._cell_keys(scene[kept]), matrix[:, kept[:, None], kept]
        strangers = keys[:, None] // 2 != keys // 2
        scored = strangers & ~np.isnan(matrix)
        self.n_unscored += (strangers & ~scored).sum(axis=(1, 2)) // 2
        values = np.where(scored, matrix, 0)
        # Centring on each image keeps its own level out, when observers saw different images.
        totals, n_pairs = values.sum(axis=(1, 2)), scored.sum(axis=(1, 2))
        values -= scored * (totals / np.maximum(n_pairs, 1))[:, None, None]
        self._baseline += totals
        self._stimuli[:, self._design.stimulus[scene[0]]] |= n_pairs > 0

        present, positions = np.unique(keys, return_inverse=True)
        one_hot, at = np.eye(len(present))[positions], self._keys.searchsorted(present)
        cells = _cells(present, one_hot.T @ values @ one_hot, one_hot.T @ scored @ one_hot)
        self._sums[:, at[:, None], at] += cells.sums
        self._counts[:, at[:, None], at] += cells.counts
        if self._ranks is not None:
            self._permuted += self._permutations.totals(cells, self._ranks)

    def test(self, confidence: float) -> pd.DataFrame:
        seen = np.flatnonzero(self._counts.any(axis=(0, 1)))
        block = np.ix_(np.arange(len(self._names)), seen, seen)
        cells = _cells(self._keys[seen], self._sums[block], self._counts[block])
        totals = cells.totals(*cells.labels())[..., 0]
        effect = effects(totals)
        margin = p = least = np.full(len(effect), np.nan)
        if not np.isnan(effect).all():
            margin = jackknife_margin(cells, confidence)
            permuted = self._permutations.totals(cells) if self._ranks is None else self._permuted
            p, least = p_values(effect, effects(permuted))
        baseline = self._baseline / np.maximum(cells.counts.sum(axis=(1, 2)), 1)
        within_a, within_b, between = means(totals) + baseline
        a, b = (self._design.levels[level] for level in self._levels)
        return pd.DataFrame({
            "a": a, "b": b, "metric": self._names, "effect": effect,
            "ci_low": effect - margin, "ci_high": effect + margin,
            "p_value": p, "p_uncorrected": p, "p_least": least,
            "within_a": within_a, "within_b": within_b, "between": between,
            "n_a": cells.in_a.sum(), "n_b": (~cells.in_a).sum(),
            "n_stimuli": self._stimuli.sum(axis=1), "design": cells.design(),
        })  # fmt: skip


def _cells(keys: Indices, sums: Floats, counts: Floats) -> Cells:
    return Cells(keys // 2, keys % 2 == 0, sums, counts)
