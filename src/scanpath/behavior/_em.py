"""MAP-EM of the coupled HMMs together with the decision level."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._types import Floats, Indices
from ._chains import Chains, Corpus, Inference, Shape
from ._decisions import Decisions, Tables

_MAX_ITER, _GAIN = 40, 0.02  # nats per clip
_N_FOLDS = 6
_FEWEST_CLIPS = 1.5
_N_SKETCHES, _SKETCH_ITER = 12, 25
_SKETCH_EVIDENCE = 6  # the independent dimensions that an outline counts as


class Fit(NamedTuple):
    chains: Chains
    tables: Tables
    posteriors: Floats  # (clips, C), given the outcomes too
    log_posteriors: list[float]
    inference: Inference


class HeldOut(NamedTuple):
    """How a fit does on clips that its last M step did not see."""

    posteriors: Floats  # (clips, C), from the clip and the state alone
    informed: Floats  # the same, given the outcomes too
    score: float  # the log likelihood of the outcomes, given those posteriors


def tempering(lengths: Any, evidence: float) -> Floats:
    """The power of each clip's likelihood, as a column. Bytes are far from independent."""
    return np.minimum(evidence / np.asarray(lengths), 1)[:, None]


def normalize(log_weights: Floats) -> tuple[Floats, Floats]:
    """Rows of probabilities, and the logarithms of their sums."""
    highest = log_weights.max(axis=1, keepdims=True)
    weights = np.exp(log_weights - highest)
    totals = weights.sum(axis=1, keepdims=True)
    return weights / totals, (highest + np.log(totals))[:, 0]


@dataclass
class Problem:
    corpus: Corpus
    decisions: Decisions
    shape: Shape
    evidence: float
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self._powers = tempering(self.corpus.clips.lengths, self.evidence)
        numbers = self.rng.permutation(len(self.corpus.clips)) % _N_FOLDS
        self._folds = [
            (own, Corpus(self.corpus.clips.take(own)))
            for own in numbers == np.unique(numbers)[:, None]
        ]

    def fit(self, posteriors: Floats, behavior: Indices, chains: Chains | None = None) -> Fit:
        """Run EM, again without any components that end up with next to no clips."""
        decisions = self.decisions
        chains = chains or self.corpus.seed(posteriors * self._powers, self.shape)
        tables, trace = decisions.maximize(posteriors, behavior), []
        while True:
            inference = Inference(self.corpus, chains)
            joint = self._seen(inference, tables) + decisions.log_outcomes(tables)
            posteriors, totals = normalize(joint)
            priors = self.corpus.log_prior(chains, self.shape) + decisions.log_prior(tables)
            trace.append(float(totals.sum()) + priors)
            if len(trace) > _MAX_ITER or np.diff([-np.inf, *trace])[-1] < _GAIN * len(totals):
                break
            chains = inference.maximize(posteriors * self._powers, self.shape)
            tables = decisions.maximize(posteriors, behavior)
        sizes = posteriors.sum(axis=0)
        # A handful of clips may each be a behaviour of its own.
        kept = sizes >= min(_FEWEST_CLIPS, 0.4 * len(posteriors) / len(sizes))
        if kept.all():
            return Fit(chains, tables, posteriors, trace, inference)
        behavior = np.unique(behavior[kept], return_inverse=True)[1]
        return self.fit(normalize(joint[:, kept])[0], behavior, chains.take(kept))

    def held_out(self, fit: Fit) -> HeldOut:
        (posteriors, informed), score = np.empty((2, *fit.posteriors.shape)), 0.0
        for own, clips in self._folds:
            others = fit.posteriors * ~own[:, None]
            chains = fit.inference.maximize(others * self._powers, self.shape)
            tables = self.decisions.maximize(others, fit.tables.behavior)
            seen = self._seen(Inference(clips, chains), tables, own)
            posteriors[own] = normalize(seen)[0]
            # No clip is beyond doubt, or one odd clip would decide the score.
            doubted = np.log(0.98 * posteriors[own] + 0.02 / seen.shape[1])
            informed[own], totals = normalize(doubted + self.decisions.log_outcomes(tables)[own])
            score += totals.sum()
        return HeldOut(posteriors, informed, score)

    def sketch(self, n: int, weights: Floats) -> Floats:
        """Share weighted clips among n components, by a quick mixture on their outlines.

        EM on the frames moves few clips, so it is here that outcomes shape the behaviours.
        """
        points = self._outlines - np.average(self._outlines, axis=0, weights=weights)
        axes = np.linalg.svd(points * np.sqrt(weights)[:, None], full_matrices=False)[2]
        points = points @ axes[: n + 2].T
        found = (self._mixture(points, n, weights) for _ in range(_N_SKETCHES))
        return max(found, key=lambda result: result[0])[1]

    def _mixture(self, points: Floats, n: int, weights: Floats) -> tuple[float, Floats]:
        chances, distances = weights, np.empty((len(points), n))
        for i in range(n):  # k-means++
            center = points[self.rng.choice(len(points), p=chances / chances.sum())]
            distances[:, i] = ((points - center) ** 2).sum(axis=1)
            chances = weights * (distances[:, : i + 1].min(axis=1) + 1e-12)
        variance = np.average(distances.min(axis=1), weights=weights) / 2 + 1e-9
        posteriors, previous = normalize(-distances / variance)[0] * weights[:, None], -np.inf
        floor = 0.01 * np.average((points**2).mean(axis=1), weights=weights) + 1e-12
        for _ in range(_SKETCH_ITER):
            tables = self.decisions.maximize(posteriors, np.arange(n))
            centers = posteriors.T @ points / (posteriors.sum(axis=0)[:, None] + 0.1)
            distances = ((points[:, None] - centers) ** 2).mean(axis=2)
            variance = (posteriors * distances).sum() / weights.sum() + floor
            joint = -_SKETCH_EVIDENCE / 2 * (distances / variance + np.log(variance))
            joint += self.decisions.log_context(tables) + self.decisions.log_outcomes(tables)
            posteriors, totals = normalize(joint)
            posteriors, score = posteriors * weights[:, None], float(totals @ weights)
            if abs(score - previous) < 0.01:
                break
            previous = score
        return score, posteriors

    @cached_property
    def _outlines(self) -> Floats:
        """Each clip's mean features in each third, and their spread."""
        corpus, clips, parts = self.corpus, self.corpus.clips, []
        lengths = clips.lengths[:, None]
        for stream in corpus.dynamics, corpus.configuration:
            points = stream.points / np.sqrt(stream.variances)
            thirds = [
                clips.sum(points * share[:, None]) * 3 / lengths for share in corpus.slices(3).T
            ]
            square = clips.sum(points**2) / lengths - np.mean(thirds, axis=0) ** 2
            parts += [*thirds, np.sqrt(square.clip(0))]
        return np.hstack(parts)

    def _seen(self, inference: Inference, tables: Tables, clips: Any = slice(None)) -> Floats:
        context = self.decisions.log_context(tables)
        return self._powers[clips] * inference.log_likelihoods + context[clips]
