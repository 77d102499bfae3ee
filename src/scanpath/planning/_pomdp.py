"""Partly observed models: beliefs and simulation."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._checks import RandomState, check_int, check_random_state
from .._errors import InputError
from .._types import Floats, Indices
from ._arrays import MAX_ENTRIES, Names, check_belief, normalize, stack
from ._mdp import MDP
from ._policy import Policy


class Simulation(NamedTuple):
    """Episodes. The tables are (n_episodes, n_steps) positions among the model's names.

    Attributes
    ----------
    returns : (n_episodes,) array
        The discounted sum of each step's expected reward.
    states, actions, observations : array
        A step's observation follows its action.
    """

    returns: Floats
    states: Indices
    actions: Indices
    observations: Indices

    @property
    def mean(self) -> float:
        """The mean return of the episodes."""
        return float(self.returns.mean())

    @property
    def standard_error(self) -> float:
        """The standard error of `mean`; NaN for one episode."""
        n = len(self.returns)
        return float(self.returns.std() / np.sqrt(n - 1)) if n > 1 else np.nan


class POMDP(MDP):
    """A decision process whose state shows only through observations.

    Parameters
    ----------
    transitions : (n_actions, n_states, n_states) array, or a list of dense or sparse matrices
        The probability of going from the row's state to the column's.
    emissions : (n_actions, n_states, n_observations) array, or a list of matrices
        The probability of each observation after an action has led to the row's state.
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
    observations : iterable, optional
        The observations' names. By default the numbers from 0.

    References
    ----------
    Kaelbling, Littman & Cassandra (1998). Planning and acting in partially observable stochastic
    domains. Artificial Intelligence, 101, 99-134.

    Examples
    --------
    >>> model = POMDP([np.eye(2)], [[[0.8, 0.2], [0.2, 0.8]]], [[0], [1]], discount=0.9)
    >>> model.update(model.start, action=0, observation=1).tolist()
    [0.2, 0.8]
    """

    def __init__(
        self,
        transitions: Any,
        emissions: Any,
        rewards: ArrayLike,
        *,
        discount: float,
        start: ArrayLike | None = None,
        states: Iterable[Hashable] | None = None,
        actions: Iterable[Hashable] | None = None,
        observations: Iterable[Hashable] | None = None,
    ) -> None:
        super().__init__(
            transitions, rewards, discount=discount, start=start, states=states, actions=actions
        )
        self.emissions, n_actions = stack("emissions", emissions)
        n_rows, n_observations = self.emissions.shape
        if (n_actions, n_rows) != (len(self.actions), self.transitions.shape[0]):
            raise InputError(
                f"emissions must have shape ({len(self.actions)}, {len(self.states)}, "
                f"n_observations); got {(n_actions, n_rows // n_actions, n_observations)}."
            )
        if n_actions * n_observations > MAX_ENTRIES // 10:
            raise InputError(f"Actions times observations must be at most {MAX_ENTRIES // 10:,}.")
        self.observations = Names.of("observations", observations, n_observations)
        normalize("emissions", self.emissions, self.actions, self.states)

    def update(self, belief: ArrayLike, action: Any, observation: Any) -> Floats:
        """Revise a belief after an action and the observation that followed.

        Parameters
        ----------
        belief : (n_states,) array
            The probability of each state.
        action : name or int
            The name or position of the action.
        observation : name or int
            The name or position of the observation.

        Returns
        -------
        (n_states,) array
            The new probability of each state.
        """
        beliefs = check_belief("belief", belief, len(self.states))[None]
        seen = np.array([self.observations.find("observation", observation)])
        joint = self._joint(beliefs, self.actions.find("action", action), seen)[0]
        if not joint.any():
            raise InputError(
                f"Observation {observation!r} cannot follow action {action!r} from this belief."
            )
        return joint / joint.sum()

    def simulate(
        self,
        policy: Any,
        *,
        n_episodes: int = 1000,
        n_steps: int | None = None,
        random_state: RandomState = 0,
    ) -> Simulation:
        """Run a policy from `start`.

        Parameters
        ----------
        policy : Policy or name
            What `solve` returned, or an action to take always.
        n_episodes : int
            How many times to run it.
        n_steps : int, optional
            By default the policy's horizon, or until the discount falls below 1e-4.
        random_state : int or numpy.random.Generator, optional
            The same number gives the same result.

        Returns
        -------
        Simulation
            Each episode's return, states, actions and observations.
        """
        n_states, rng = len(self.states), check_random_state(random_state)
        if not isinstance(policy, Policy):
            fixed = np.array([self.actions.find("policy", policy)])
            policy = Policy(self.actions, [(np.zeros((1, n_states)), fixed)])
        if policy.vectors.shape[1] != n_states or not set(policy.names) <= set(self.actions):
            raise InputError("policy must be for a model with these states and actions.")
        ours = np.array([self.actions.find("action", name) for name in policy.names])
        if n_steps is None and self.discount < 1:
            n_steps = policy.horizon or int(np.log(1e-4) / np.log(max(self.discount, 1e-4))) + 1
        n_steps = policy.horizon if n_steps is None else n_steps
        n_steps = check_int("n_steps", n_steps, high=policy.horizon)
        n_episodes = check_int("n_episodes", n_episodes, high=MAX_ENTRIES // n_states)
        if n_episodes * n_steps > MAX_ENTRIES:
            raise InputError(
                f"n_episodes times n_steps must be at most {MAX_ENTRIES:,}; got {n_episodes:,} "
                f"times {n_steps:,}. Lower one of them."
            )

        states, actions, observations = np.empty((3, n_episodes, n_steps), np.intp)
        beliefs = np.tile(self.start, (n_episodes, 1))
        state = rng.choice(n_states, n_episodes, p=self.start)
        moves, signs = _Sampler(self.transitions), _Sampler(self.emissions)
        for step in range(n_steps):
            states[:, step] = state
            actions[:, step] = action = ours[policy.choose(beliefs, step)]
            state = moves.draw(action * n_states + state, rng)
            observations[:, step] = seen = signs.draw(action * n_states + state, rng)
            for chosen in np.unique(action):
                rows = action == chosen
                beliefs[rows] = self._joint(beliefs[rows], chosen, seen[rows])
            beliefs /= beliefs.sum(axis=1, keepdims=True)
        returns = self.rewards[states, actions] @ self.discount ** np.arange(n_steps)
        return Simulation(returns, states, actions, observations)

    def _joint(self, beliefs: Floats, action: int, observations: Indices) -> Floats:
        likelihoods = self.of_action(self.emissions, action)[:, observations].toarray().T
        return beliefs @ self.of_action(self.transitions, action) * likelihoods


class _Sampler:
    def __init__(self, matrix: sparse.csr_array) -> None:
        self._matrix, self._totals = matrix, np.append(0, matrix.data.cumsum())

    def draw(self, rows: Indices, rng: np.random.Generator) -> Indices:
        """A column for each row."""
        first, end = self._matrix.indptr[rows], self._matrix.indptr[rows + 1]
        found = self._totals.searchsorted(self._totals[first] + rng.random(len(rows))) - 1
        return self._matrix.indices[found.clip(first, end - 1)].astype(np.intp)
