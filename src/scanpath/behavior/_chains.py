"""Several coupled HMMs at once, each run as a plain HMM on the pairs of its states."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _ext
from .._checks import check_float, check_int
from .._errors import InputError
from .._ragged import Ragged
from .._types import Floats
from ._gaussians import Gaussians, Stream
from ._motion import Motion

_TRANSITION_PRIOR = 0.1
_NEGLIGIBLE = 1e-12


class Chains(NamedTuple):
    """C models, with dynamics states k, j and configuration states l, i, earlier and later."""

    start: Floats  # (C, j, i)
    configuration_moves: Floats  # (C, k, l, i)
    dynamics_moves: Floats  # (C, k, i, j)
    dynamics: Gaussians  # C * j of them
    configuration: Gaussians  # C * i of them

    def transitions(self) -> Floats:
        """(C, k, l, j, i)"""
        return np.einsum("ckli,ckij->cklji", self.configuration_moves, self.dynamics_moves)

    def take(self, chosen: Any) -> "Chains":
        def of(part: Gaussians) -> Gaussians:
            rows = np.arange(len(part.means)).reshape(len(self.start), -1)[chosen].ravel()
            return Gaussians(part.means[rows], part.covariances[rows], part.weights)

        tables = self.start, self.configuration_moves, self.dynamics_moves
        start, configuration_moves, dynamics_moves = (table[chosen] for table in tables)
        return Chains(start, configuration_moves, dynamics_moves, *map(of, self[3:]))


class Shape(NamedTuple):
    """The size of a coupled HMM, and its prior."""

    n_dynamics: int
    n_configurations: int
    prior_frames: float
    weighted: bool

    @classmethod
    def of(cls, estimator: Any) -> "Shape":
        return cls(
            check_int("n_dynamics", estimator.n_dynamics, high=30),
            check_int("n_configurations", estimator.n_configurations, high=10),
            check_float("prior_frames", estimator.prior_frames),
            bool(estimator.feature_weighting),
        )


def layout_of(motion: Motion) -> list[int]:
    """The numbers of dynamics and of configuration features."""
    return [motion.dynamics.shape[1], motion.configuration.shape[1]]


class Corpus:
    """Clips end to end, and the steps of EM on them."""

    def __init__(self, clips: Ragged) -> None:
        self.clips = clips
        self.dynamics = Stream(clips.dynamics, clips.per_row.get("noise"))
        self.configuration = Stream(clips.configuration)

    @classmethod
    def of(cls, motions: Sequence[Motion]) -> "Corpus":
        layouts = {(*layout_of(motion), motion.noise is None) for motion in motions}
        if len(layouts) != 1:
            found = sorted(layout[:2] for layout in layouts)
            raise InputError(
                f"Clips must be one or more with the same features; got sizes {found}."
            )
        dynamics, configurations, noises, _ = zip(*motions, strict=True)
        columns = {"dynamics": dynamics, "configuration": configurations, "noise": noises}
        joined = {name: np.concatenate(c) for name, c in columns.items() if c[0] is not None}
        return cls(Ragged(list(map(len, dynamics)), joined))

    def slices(self, n: int) -> Floats:
        """(N, n) shares of each frame in n equal stretches of its clip."""
        lengths = self.clips.spread(self.clips.lengths)[:, None]
        frames = (np.arange(len(lengths)) - self.clips.spread(self.clips.starts))[:, None]
        return np.diff(np.clip(np.arange(n + 1) * lengths / n - frames, 0, 1))

    def seed(self, weights: Floats, shape: Shape) -> Chains:
        """Models for (clips, C) weights."""
        n_models, frames = weights.shape[1], self.clips.spread(weights)
        n_x, n_w = shape.n_dynamics, shape.n_configurations if self.configuration.center.size else 1
        emissions = []
        for stream, n in (self.dynamics, n_x), (self.configuration, n_w):
            slices = self.slices(n)
            shares = np.hstack([stream.first_states(column, slices) for column in frames.T])
            emissions.append(stream.maximize(stream.moments(shares, None), None, *shape[2:]))
        stay_x, stay_w = (0.7 * np.eye(n) + 0.3 / n for n in (n_x, n_w))
        return Chains(
            np.full((n_models, n_x, n_w), 1 / (n_x * n_w)),
            np.tile(stay_w, (n_models, n_x, 1, 1)),
            np.tile(stay_x[:, None], (n_models, 1, n_w, 1)),
            *emissions,
        )

    def log_prior(self, chains: Chains, shape: Shape) -> float:
        return (
            _TRANSITION_PRIOR * sum(np.log(table).sum() for table in chains[:3])
            + self.dynamics.log_prior(chains.dynamics, *shape[2:])
            + self.configuration.log_prior(chains.configuration, *shape[2:])
        )


class Inference:
    """Models' view of a corpus.

    Attributes
    ----------
    log_likelihoods : (clips, C) array
    """

    def __init__(self, corpus: Corpus, chains: Chains) -> None:
        self.corpus, self.chains = corpus, chains
        shape = -1, *chains.start.shape
        self._dynamics = corpus.dynamics.log_densities(chains.dynamics).reshape(*shape[:3], 1)
        self._configuration = corpus.configuration.log_densities(chains.configuration).reshape(
            *shape[:2], 1, shape[3]
        )
        self._transitions = chains.transitions()
        clips = corpus.clips
        frames = [self._smooth(c, slice(None), clips.offsets)[0] for c in range(len(chains.start))]
        self.log_likelihoods = np.add.reduceat(frames, clips.starts, axis=1).T

    def maximize(self, weights: Floats, shape: Shape) -> Chains:
        """The next models, for each clip's weight in each."""
        corpus, old = self.corpus, self.chains
        dynamics = np.zeros(self._dynamics.shape)
        configuration = np.zeros(self._configuration.shape)
        starts, moves = np.zeros(old.start.shape), np.zeros(self._transitions.shape)
        for model, column in enumerate(weights.T):
            if (own := column > _NEGLIGIBLE).any():
                clips, rows = Ragged(corpus.clips.lengths[own], {}), corpus.clips.spread(own)
                frames = clips.spread(column[own])
                posteriors = self._smooth(model, rows, clips.offsets, frames, moves[model])[1]
                posteriors = (posteriors * frames[:, None]).reshape(-1, *old.start.shape[1:])
                starts[model] = posteriors[clips.starts].sum(axis=0)
                dynamics[rows, model, :, 0] = np.einsum("tji->tj", posteriors)
                configuration[rows, model, 0] = np.einsum("tji->ti", posteriors)
        emissions = (
            stream.maximize(stream.moments(found.reshape(len(found), -1), part), part, *shape[2:])
            for stream, found, part in (
                (corpus.dynamics, dynamics, old.dynamics),
                (corpus.configuration, configuration, old.configuration),
            )
        )
        return Chains(
            _normalized(starts, (1, 2)),
            _normalized(np.einsum("cklji->ckli", moves), 3),
            _normalized(np.einsum("cklji->ckij", moves), 3),
            *emissions,
        )

    def _smooth(
        self, model: int, rows: Any, offsets: Any, weights: Any = None, moves: Any = None
    ) -> tuple[Floats, Any]:
        emissions = self._dynamics[rows, model] + self._configuration[rows, model]
        emissions = emissions.reshape(len(emissions), -1)
        chain = np.append(self.chains.start[model], self._transitions[model])
        densities, posteriors = np.empty(len(emissions)), None
        if weights is not None:
            posteriors, moves = np.empty_like(emissions), moves.reshape(emissions.shape[1], -1)
        if not _ext.chain.smooth(emissions, offsets, chain, weights, densities, posteriors, moves):
            raise MemoryError
        return densities, posteriors


def _normalized(counts: Floats, axis: Any) -> Floats:
    counts = counts + _TRANSITION_PRIOR
    return counts / counts.sum(axis=axis, keepdims=True)
