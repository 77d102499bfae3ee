"""Merging and splitting behaviours by what they are worth."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from .._types import Indices
from ._decisions import action_values
from ._em import Fit, HeldOut, Problem

MAX_COMPONENTS = 100
_OVERLAP = 0.25  # of two behaviours' states, without which nothing shows that they agree
_GAIN, _SMALL_GAIN = 3.0, 0.3  # held-out nats that a split, or a simpler change, must earn


class Structure:
    """Every choice rests on held-out clips, so that chance outcomes cannot carve a behaviour.

    Parameters
    ----------
    tolerance : float
        The regret that one action for two behaviours may cost, as a share of what is at stake.
    """

    def __init__(self, problem: Problem, discount: float, tolerance: float) -> None:
        self._problem, self._discount, self._tolerance = problem, discount, tolerance
        self.history: list[tuple[str, int]] = []
        self._regrouped = False  # starting afresh from the rewards is worth one try

    def learn(
        self, n_behaviors: int, adapts: bool, advance: Callable[[int], object]
    ) -> tuple[Fit, HeldOut]:
        problem = self._problem
        sketch = problem.sketch(n_behaviors, np.ones(len(problem.corpus.clips)))
        fit = problem.fit(sketch, np.arange(n_behaviors))
        self.history = [("start", n_behaviors), ("fit", _count(fit))]
        if not adapts:
            return fit, problem.held_out(fit)
        fit, held = self._merged(fit)
        self.history.append(("merge", _count(fit)))
        while len(fit.tables.behavior) < MAX_COMPONENTS:
            for step, proposal, gain in self._proposals(fit, held):
                advance(1)
                candidate, scored = self._merged(proposal)
                if scored.score > held.score + gain:
                    fit, held = candidate, scored
                    self.history.append((step, _count(fit)))
                    break
            else:
                break
        return fit, held

    def _proposals(self, fit: Fit, held: HeldOut) -> Iterator[tuple[str, Fit, float]]:
        """Changes to try, each with the gain that it must bring."""
        problem, behavior = self._problem, fit.tables.behavior
        # A clip clings to the HMM that it has trained, so it is placed again as a stranger.
        yield "reassign", problem.fit(held.informed, behavior), _SMALL_GAIN
        if len(behavior) > _count(fit):
            pooled = held.informed @ fit.tables.members
            yield "pool", problem.fit(pooled, np.arange(_count(fit))), _SMALL_GAIN
        if not self._regrouped:
            self._regrouped, groups = True, problem.decisions.by_reward(np.ones(len(held.informed)))
            yield "regroup", problem.fit(groups, np.arange(groups.shape[1])), _GAIN
        surprise = problem.decisions.entropy(fit.posteriors, fit.tables)
        for worst in np.argsort(-surprise)[: (surprise > _GAIN).sum()]:
            own = behavior == worst
            weights = fit.posteriors[:, own].sum(axis=1)
            for children in (
                problem.sketch(max(2, own.sum()), weights),
                problem.decisions.by_reward(weights),
            ):
                labels = np.append(behavior[~own], _count(fit) + np.arange(children.shape[1]))
                labels = np.unique(labels, return_inverse=True)[1]
                posteriors = np.hstack([fit.posteriors[:, ~own], children])
                yield "split", problem.fit(posteriors, labels), _GAIN

    def _merged(self, fit: Fit) -> tuple[Fit, HeldOut]:
        """Merge while policies agree. A merged behaviour keeps each part's HMM."""
        while True:
            held, behavior = self._problem.held_out(fit), fit.tables.behavior
            while pair := self._closest(held, behavior):
                behavior = np.where(behavior == pair[1], pair[0], behavior)
                behavior = np.unique(behavior, return_inverse=True)[1]
            if behavior is fit.tables.behavior:
                return fit, held
            fit = self._problem.fit(fit.posteriors, behavior, fit.chains)

    def _closest(self, held: HeldOut, behavior: Indices) -> tuple[int, int] | None:
        """The pair with the least regret among those that one policy serves."""
        decisions = self._problem.decisions
        tables = decisions.maximize(held.posteriors, behavior)
        q = action_values(decisions.outcomes, tables, decisions.n_actions, self._discount)
        regrets = np.nanmax(q, axis=2, keepdims=True) - q
        clips = held.posteriors @ tables.members
        visits = decisions.states.T @ clips + 1e-12
        shares = visits / visits.sum(axis=0)
        found = []
        for i, j in combinations(range(clips.shape[1]), 2):
            if np.minimum(shares[:, i], shares[:, j]).sum() < _OVERLAP:
                continue
            # Each counts alike, so that a rare behaviour is not swallowed by a common one.
            both = regrets[:, [i, j]] * shares[:, [i, j], None]
            regret = np.nanmin(both.sum(axis=1), axis=1).sum() / (
                np.nanmax(both, axis=2).sum() or 1
            )
            apart = decisions.log_bayes_factor(clips[:, [i, j]], (both == 0).any(axis=1))
            if regret <= self._tolerance or apart <= 0:
                found.append((regret, apart, i, j))
        return min(found)[2:] if found else None


def _count(fit: Fit) -> int:
    return fit.tables.outcome.shape[1]
