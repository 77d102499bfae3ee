"""Fully observed models, and value iteration."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .. import _ext
from .._checks import check_array, check_float, check_int
from .._errors import InputError
from .._execution import Execution
from .._types import Floats, Indices
from ._arrays import Names, check_belief, normalize, parts, stack

MAX_REWARD = 1e100
_EVALUATION_SWEEPS = 20
_THREAD_ENTRIES = 50_000


class MDP:
    """A Markov decision process: states that can be seen, actions, and rewards.

    Parameters
    ----------
    transitions : (n_actions, n_states, n_states) array, or a list of dense or sparse matrices
        The probability of going from the row's state to the column's.
    rewards : (n_states, n_actions) array
        Expected for taking an action in a state.
    discount : float
        What a reward is worth one step later, from 0 to 1. With 1, solving needs a horizon.
    start : (n_states,) array, optional
        The probability of each first state; uniform by default.
    states : iterable, optional
        The states' names. By default the numbers from 0.
    actions : iterable, optional
        The actions' names. By default the numbers from 0.

    Attributes
    ----------
    transitions : scipy.sparse.csr_array, shape (n_actions * n_states, n_states)
        The actions' matrices, one above the other.

    References
    ----------
    Puterman (1994). Markov Decision Processes. Wiley.

    Examples
    --------
    >>> MDP([np.eye(2), np.eye(2)[::-1]], [[0, 0], [1, 0]], discount=0.5, actions=["stay", "go"])
    MDP(states=2, actions=2, discount=0.5)
    """

    def __init__(
        self,
        transitions: Any,
        rewards: ArrayLike,
        *,
        discount: float,
        start: ArrayLike | None = None,
        states: Iterable[Hashable] | None = None,
        actions: Iterable[Hashable] | None = None,
    ) -> None:
        self.transitions, n_actions = stack("transitions", transitions)
        n_rows, n_states = self.transitions.shape
        if n_rows != n_actions * n_states:
            shape = n_rows // n_actions, n_states
            raise InputError(f"transitions must be square for each action; got {shape}.")
        self.states = Names.of("states", states, n_states)
        self.actions = Names.of("actions", actions, n_actions)
        normalize("transitions", self.transitions, self.actions, self.states)
        self.rewards = check_array("rewards", rewards, (n_states, n_actions)).copy()
        if abs(self.rewards).max() > MAX_REWARD:
            raise InputError(f"rewards must be at most {MAX_REWARD} in size.")
        self.discount = check_float("discount", discount, allow_zero=True)
        if self.discount > 1:
            raise InputError(f"discount must be from 0 to 1; got {discount}.")
        uniform = np.full(n_states, 1 / n_states)
        self.start = uniform if start is None else check_belief("start", start, n_states)

    def __repr__(self) -> str:
        sizes = f"states={len(self.states)}, actions={len(self.actions)}"
        return f"{type(self).__name__}({sizes}, discount={self.discount:g})"

    def of_action(self, matrix: sparse.csr_array, action: int) -> sparse.csr_array:
        """Take one action's rows from a matrix that stacks all actions.

        Parameters
        ----------
        matrix : scipy.sparse.csr_array
            `transitions`, or a POMDP's `emissions`.
        action : int
            The position of the action.

        Returns
        -------
        scipy.sparse.csr_array
            A row for each state.
        """
        return matrix[action * len(self.states) : (action + 1) * len(self.states)]


@dataclass(frozen=True, eq=False)
class MDPSolution:
    """The values and the best actions of an MDP.

    Attributes
    ----------
    values : (n_states,) array
        The best expected return from each state, at the first step.
    q_values : (n_states, n_actions) array
        The same, if each action is taken first.
    policies : (n_steps, n_states) array
        The position of the best action at each step. Without a horizon there is one row.
    lower, upper : float
        Bounds on the best expected return from the model's `start`.
    n_iter : int
        The sweeps of improvement that were made.
    converged : bool
        Whether the bounds are within the precision that was asked for.
    model : MDP
        What was solved.
    horizon : int or None
        The number of steps, if there is an end.
    """

    model: MDP
    values: Floats
    q_values: Floats
    policies: Indices
    lower: float
    upper: float
    n_iter: int
    converged: bool
    horizon: int | None

    def act(self, state: Any, *, step: int = 0) -> Any:
        """Choose the best action in a state.

        Parameters
        ----------
        state : name or int
            The state's name or position.
        step : int
            The steps taken so far. It matters only with a horizon.

        Returns
        -------
        name
            One of the model's `actions`.
        """
        policy = self.policies[stage_of(step, self.horizon)]
        return self.model.actions[policy[self.model.states.find("state", state)]]


def stage_of(step: int, horizon: int | None) -> int:
    step = check_int("step", step, low=0, high=horizon - 1 if horizon else None)
    return step if horizon else 0


class Sweeps:
    """Backups of a model's values. Each overwrites `q` and `policy`."""

    def __init__(self, model: MDP, n_jobs: int | None = 1) -> None:
        n_states, n_actions = model.rewards.shape
        padded = -(-n_states // _ext.mdp.SLICE) * _ext.mdp.SLICE
        self._kernel = _ext.mdp.Sweeps(*parts(model.transitions), model.rewards, model.discount)
        self._q, self._policy = np.empty((n_actions, padded)), np.empty(padded, np.intp)
        self.q, self.policy = self._q[:, :n_states].T, self._policy[:n_states]
        work = model.transitions.nnz / _THREAD_ENTRIES
        self._improving = Execution(n_jobs).threads(work)
        self._evaluating = Execution(n_jobs).threads(work / n_actions)

    def improve(self, values: Floats) -> Floats:
        """The values one step further from the end, under the best actions."""
        best = np.empty(len(self._policy))
        self._kernel.improve(values, self._q, best, self._policy, self._improving)
        return best[: len(values)]

    def evaluate(self, values: Floats, n_pairs: int) -> Floats:
        """The values after twice so many steps under `policy`."""
        padded = np.resize(values, len(self._policy))
        self._kernel.evaluate(self._policy, padded, n_pairs, self._evaluating)
        return padded[: len(values)]

    def steps(self, horizon: int) -> Iterator[int]:
        """Back up from the end, and yield each step's number once its `q` and `policy` are set."""
        values = np.zeros(len(self.policy))
        for step in reversed(range(horizon)):
            values = self.improve(values)
            yield step


def solve_to_horizon(model: MDP, horizon: int, n_jobs: int | None) -> MDPSolution:
    sweeps, policies = Sweeps(model, n_jobs), np.empty((horizon, len(model.states)), np.intp)
    for step in sweeps.steps(horizon):
        policies[step] = sweeps.policy
    values = sweeps.q.max(axis=1)
    value = float(model.start @ values)
    return MDPSolution(model, values, sweeps.q, policies, value, value, horizon, True, horizon)


def solve_discounted(
    model: MDP, precision: float, deadline: float, n_jobs: int | None, evaluates: bool = False
) -> MDPSolution:
    """Iterate until MacQueen's bounds, which hold in every state, are `precision` apart."""
    sweeps, discount = Sweeps(model, n_jobs), model.discount
    values, n_iter = np.asfortranarray(model.rewards).max(axis=1), 0
    while True:
        best = sweeps.improve(values)
        change, n_iter = best - values, n_iter + 1
        low, high = (end * discount / (1 - discount) for end in (change.min(), change.max()))
        rounding = 8e-16 * abs(best).max() / (1 - discount)
        if (converged := high - low <= max(precision, rounding)) or perf_counter() > deadline:
            break
        n_pairs = min(n_iter + 1, _EVALUATION_SWEEPS // 2)  # early policies soon change
        values = sweeps.evaluate(best, n_pairs) if evaluates else best
    value, middle = float(model.start @ best), (low + high) / 2
    bounds = float(value + low), float(value + high)
    found = best + middle, sweeps.q + middle, sweeps.policy[None]
    return MDPSolution(model, *found, *bounds, n_iter, bool(converged), None)
