"""The decision level: which behaviour a state draws out, and what each action then leads to."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln, softmax

from .._types import Floats, Indices
from ..planning import MDP, solve
from ._log import END, Log

_LEVELS = 8  # of reward
_MOST_GROUPS = 30
_CONTEXT_PRIOR = 0.2  # for each component in each state
_OUTCOME_PRIOR = 0.5  # for each behaviour, state and action
_EVIDENCE_PRIOR = 3.0  # the same when comparing, where misrecognition blurs the outcomes


class Outcomes(NamedTuple):
    """The distinct results that the log holds, one entry each."""

    state: Indices
    action: Indices
    next_state: Indices
    reward: Floats


class Tables(NamedTuple):
    """A behaviour is a set of components, each with its own coupled HMM."""

    behavior: Indices  # (C,) of each component
    context: Floats  # (states, C) P(component | state)
    outcome: Floats  # (outcomes, B) P(outcome | its state, its action, behaviour)
    tries: Floats  # (outcomes, B) how often the behaviour met that state and action

    @property
    def members(self) -> Floats:
        """(C, B), 1 where a component belongs to a behaviour."""
        return np.eye(self.outcome.shape[1])[self.behavior]


class Decisions:
    """A log as counts, and the E and M steps of the tables."""

    def __init__(self, log: Log) -> None:
        self.n_states, self.n_actions, n_clips = len(log.states), len(log.actions), len(log.clips)
        rows = np.column_stack([log.state, log.action, log.next_state, _levels(log.reward)])
        found, outcome, counts = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
        outcome = outcome.ravel()
        state, action, next_state, _ = found.T
        self.outcomes = Outcomes(
            state, action, next_state, np.bincount(outcome, log.reward) / counts
        )
        ones = np.ones(len(outcome))
        self._seen = sparse.csr_array((ones, (log.clip, outcome)), shape=(n_clips, len(found)))
        # A clip has one behaviour however often it was shown.
        shares = ones / np.bincount(log.clip)[log.clip]
        self.states = sparse.csr_array(
            (shares, (log.clip, log.state)), shape=(n_clips, self.n_states)
        )
        self._choice = np.unique(state * self.n_actions + action, return_inverse=True)[1]
        self._by_choice = sparse.csr_array(
            (np.ones(len(found)), (self._choice, np.arange(len(found))))
        )
        self._seen_by_outcome, self._by_state = self._seen.T.tocsr(), self.states.T.tocsr()
        # With no evidence of its own, a behaviour leads to what the action usually does.
        self._prior = (_OUTCOME_PRIOR * counts / (self._by_choice @ counts)[self._choice])[:, None]

    def maximize(self, posteriors: Floats, behavior: Indices) -> Tables:
        """For (clips, C) posteriors."""
        context = self._by_state @ posteriors + _CONTEXT_PRIOR
        outcome = self._seen_by_outcome @ (posteriors @ np.eye(behavior.max() + 1)[behavior])
        outcome += self._prior
        tries = (self._by_choice @ outcome)[self._choice]
        return Tables(
            behavior, context / context.sum(axis=1, keepdims=True), outcome / tries, tries
        )

    def log_context(self, tables: Tables) -> Floats:
        """(clips, C)"""
        return self.states @ np.log(tables.context)

    def log_outcomes(self, tables: Tables) -> Floats:
        """(clips, C)"""
        return (self._seen @ np.log(tables.outcome))[:, tables.behavior]

    def log_prior(self, tables: Tables) -> float:
        outcome = (self._prior * np.log(tables.outcome)).sum()
        return float(_CONTEXT_PRIOR * np.log(tables.context).sum() + outcome)

    def log_bayes_factor(self, pair: Floats, choices: np.ndarray) -> float:
        """How much better two columns of clips' weights explain outcomes apart than pooled.

        Only the (states, actions) that `choices` marks are looked at.
        """
        prior = self._prior * (_EVIDENCE_PRIOR / _OUTCOME_PRIOR)
        counts = self._seen_by_outcome @ np.column_stack([pair, pair.sum(axis=1)]) + prior
        counts = np.where(choices[self.outcomes.state, self.outcomes.action, None], counts, prior)
        totals = gammaln(self._by_choice @ counts) - gammaln(_EVIDENCE_PRIOR)
        evidence = (gammaln(counts) - gammaln(prior)).sum(axis=0) - totals.sum(axis=0)
        return float(evidence @ (1, 1, -1))

    def by_reward(self, weights: Floats) -> Floats:
        """Share weighted clips among the actions that paid them better than usual."""
        counts = self._seen_by_outcome @ weights + 1e-12
        usual = (self._by_choice @ (counts * self.outcomes.reward)) / (self._by_choice @ counts)
        luck = np.sign((self.outcomes.reward - usual[self._choice]).round(6))
        by_action = sparse.csr_array((luck, (np.arange(len(luck)), self.outcomes.action)))
        luck = np.sign((self._seen @ by_action).toarray())
        lucky = weights @ (luck > 0)
        chosen = np.argsort(-lucky)[: np.clip((lucky > 1.5).sum(), 2, _MOST_GROUPS)]
        return softmax(4 * luck[:, chosen], axis=1) * weights[:, None]

    def entropy(self, posteriors: Floats, tables: Tables) -> Floats:
        """Each behaviour's total surprise at its outcomes."""
        return -(posteriors * self.log_outcomes(tables)).sum(axis=0) @ tables.members


def _levels(rewards: Floats) -> Indices:
    """A few distinct rewards as they are, and more by their quantiles."""
    distinct, levels = np.unique(rewards, return_inverse=True)
    if len(distinct) <= _LEVELS:
        return levels
    levels = 2 * np.searchsorted(np.quantile(rewards, np.arange(1, _LEVELS) / _LEVELS), rewards)
    for level in np.unique(levels):
        own = levels == level
        if np.ptp(rewards[own]) > np.ptp(rewards) / 3:  # rare extremes among ordinary rewards
            levels[own] += rewards[own] > rewards[own].mean()
    return levels


def _stakes(outcomes: Outcomes, n_states: int) -> Floats:
    """Each state's range of rewards, or that of all rewards where the next state varies too."""
    results = np.column_stack([outcomes.reward, outcomes.next_state])
    low, high = np.full((n_states, 2), np.inf), np.full((n_states, 2), -np.inf)
    np.minimum.at(low, outcomes.state, results)
    np.maximum.at(high, outcomes.state, results)
    own, branches = (high - low).clip(0).T
    return np.where(branches, np.ptp(outcomes.reward), own)


def to_mdp(outcomes: Outcomes, tables: Tables, n_actions: int, discount: float) -> MDP:
    """The MDP in which behaviours are seen. State s with behaviour b is s * B + b, then the end.

    The best of many rarely tried actions is mostly the luckiest. So an action that was tried n
    times loses what is at stake over n + 1, less what the most tried one would lose. One
    that was never tried in a state is made worse there than any other.
    """
    drawn = tables.context @ tables.members
    n_states, n_behaviors = drawn.shape
    end = n_states * n_behaviors
    rows = outcomes.state[:, None] * n_behaviors + np.arange(n_behaviors)
    rewards = np.zeros((end + 1, n_actions))
    np.add.at(rewards, (rows, outcomes.action[:, None]), tables.outcome * outcomes.reward[:, None])
    doubt = np.zeros_like(rewards)
    doubt[:end] = _stakes(outcomes, n_states).repeat(n_behaviors)[:, None]
    doubt[rows, outcomes.action[:, None]] /= tables.tries + 1 - _OUTCOME_PRIOR
    rewards -= doubt - doubt.min(axis=1, keepdims=True)
    untried = np.append(
        ~tried(outcomes, n_states, n_actions).repeat(n_behaviors, 0), [[False] * n_actions], 0
    )
    rewards[untried] = -6 * (abs(outcomes.reward).max() or 1) / (1 - discount)

    arrivals = sparse.block_diag([*drawn[:, None], [[1]]], "csr")  # from a state to its behaviours
    targets = np.where(outcomes.next_state == END, n_states, outcomes.next_state)
    transitions = []
    for action in range(n_actions):
        own, ends = outcomes.action == action, np.append(np.flatnonzero(untried[:, action]), end)
        sources = np.append(rows[own], ends)
        goals = np.append(targets[own].repeat(n_behaviors), np.full(len(ends), n_states))
        chances = np.append(tables.outcome[own], np.ones(len(ends)))
        moves = sparse.csr_array((chances, (sources, goals)), shape=(end + 1, n_states + 1))
        transitions.append(moves @ arrivals)
    return MDP(transitions, rewards, discount=discount)


def tried(outcomes: Outcomes, n_states: int, n_actions: int) -> np.ndarray:
    """(states, actions)"""
    found = np.zeros((n_states, n_actions), bool)
    found[outcomes.state, outcomes.action] = True
    return found


def action_values(outcomes: Outcomes, tables: Tables, n_actions: int, discount: float) -> Floats:
    """(states, B, actions), with NaN for an action that was never tried in the state."""
    precision = 1e-9 * abs(outcomes.reward).max()
    solution = solve(to_mdp(outcomes, tables, n_actions, discount), precision=precision, n_jobs=1)
    n_states = len(tables.context)
    q = solution.q_values[:-1].reshape(n_states, -1, n_actions)
    return np.where(tried(outcomes, n_states, n_actions)[:, None], q, np.nan)
