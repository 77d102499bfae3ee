"""A learned model as a POMDP, and the agent that follows its policy."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import sparse

from .._checks import as_text, check_array
from .._errors import InputError
from .._types import Floats, Indices
from ..planning import POMDP, Policy
from ._decisions import Outcomes, Tables, to_mdp
from ._em import normalize
from ._log import END, Log

_PRIOR_CLIPS = 12.0  # each behaviour starts with these, confused as often as all are on average
# Mistakes gather among the clips that are recognised by the narrowest margins. So an observation
# has a grade, which holds a share of all clips and, before any are seen, a share of the mistakes.
_GRADES = ("", "-unsure", "-doubtful")
_OF_CLIPS, _OF_MISTAKES = np.array([[0.75, 0.15, 0.1], [0.15, 0.25, 0.6]])
_BEYOND_DOUBT = 1e-3  # a clip with less doubt than this always has the best grade


class Learner(Protocol):
    """What planning needs of a fitted learner."""

    tables_: Tables
    outcomes_: Outcomes
    states_: list[str]
    actions_: list[Any]
    n_behaviors_: int
    start_: Any
    discount: float

    def state_position(self, state: Any) -> int: ...
    def predict_proba(self, clip: Any, state: Any = None) -> Floats: ...


class Sensor(NamedTuple):
    """How behaviours are seen. Observations are numbered by behaviour, then by grade."""

    cuts: Floats  # between the grades, in the probability of all but the likeliest behaviour
    confusion: Floats  # (behaviours, observations)

    @classmethod
    def of(cls, learner: Learner, log: Log, posteriors: Floats) -> "Sensor":
        """By EM, as only a held-out clip's outcomes hint at its behaviour."""
        cuts = np.quantile(_doubts(posteriors), _OF_CLIPS.cumsum()[:-1]).clip(_BEYOND_DOUBT)
        n, hints, seen = learner.n_behaviors_, _hints(learner, log), _observe(posteriors, cuts)
        right = np.eye(n, dtype=bool)[:, :, None]
        confusion = np.full((n, n * len(_GRADES)), 1 / n)
        for _ in range(50):
            truths = normalize(hints + np.log(confusion[:, seen].T))[0]
            counts = (truths.T @ np.eye(confusion.shape[1])[seen]).reshape(n, n, -1)
            hits = (counts * right).sum(axis=(0, 1)) + _OF_CLIPS
            misses = (counts * ~right).sum(axis=(0, 1)) + _OF_MISTAKES
            usual = np.where(right, hits, misses / max(n - 1, 1)) / (len(seen) + 2)
            counts = (counts + _PRIOR_CLIPS * usual).reshape(n, -1)
            confusion = counts / counts.sum(axis=1, keepdims=True)
        return cls(cuts, confusion)


def _doubts(posteriors: Floats) -> Floats:
    return np.sort(posteriors)[..., :-1].sum(axis=-1)


def _observe(posteriors: Floats, cuts: Floats) -> Indices:
    return posteriors.argmax(axis=-1) * len(_GRADES) + np.searchsorted(cuts, _doubts(posteriors))


def _hints(learner: Learner, log: Log) -> Floats:
    """(clips, behaviours) log likelihoods of each clip's state and outcomes."""
    tables, outcomes, n = learner.tables_, learner.outcomes_, learner.n_behaviors_
    states = np.array([learner.state_position(name or None) for name in log.states] + [END])
    actions = {as_text(name): i for i, name in enumerate(learner.actions_)}
    hints, uses = np.zeros((len(log.clips), n)), np.bincount(log.clip)
    rows = zip(log.clip, log.state, log.action, log.next_state, log.reward, strict=True)
    for clip, state, action, after, reward in rows:
        hints[clip] += np.log(tables.context[states[state]] @ tables.members) / uses[clip]
        same = (outcomes.state == states[state]) & (outcomes.next_state == states[after])
        same = np.flatnonzero(same & (outcomes.action == actions.get(as_text(log.actions[action]))))
        if len(same):
            hints[clip] += np.log(
                tables.outcome[same[abs(outcomes.reward[same] - reward).argmin()]]
            )
    return hints


def build_pomdp(learner: Learner, sensor: Sensor, repeat: dict[Any, float]) -> POMDP:
    """The MDP's states, then one before the first clip. An observation names a state too."""
    tables, n_learned = learner.tables_, len(learner.actions_)
    mdp = to_mdp(learner.outcomes_, tables, n_learned, learner.discount)
    end = len(mdp.states) - 1
    actions = list(dict.fromkeys([*learner.actions_, *repeat]))
    costs = check_array("repeat's rewards", list(repeat.values()), (len(repeat),))
    rewards = np.zeros((end + 2, len(actions)))
    rewards[:-1, :n_learned] = mdp.rewards
    rewards[:end, [actions.index(action) for action in repeat]] = costs
    opening = np.append(learner.start_[:, None] * (tables.context @ tables.members), 0)[None]
    transitions = []
    for position, action in enumerate(actions):
        moves = (
            sparse.eye(end + 1) if action in repeat else mdp.of_action(mdp.transitions, position)
        )
        transitions.append(sparse.csr_array(sparse.vstack([moves, sparse.csr_array(opening)])))
        transitions[-1].resize((end + 2, end + 2))
    emissions = sparse.block_diag([*[sensor.confusion] * len(learner.states_), [[1], [1]]])
    names = [
        f"{state}-behavior{behavior}" if state else f"behavior{behavior}"
        for state in learner.states_
        for behavior in range(learner.n_behaviors_)
    ]
    return POMDP(
        transitions,
        [emissions] * len(actions),
        rewards,
        discount=learner.discount,
        start=np.arange(end + 2) == end + 1,
        states=[*names, "end", "beginning"],
        actions=actions,
        observations=[*(name + grade for name in names for grade in _GRADES), "nothing"],
    )


class Agent:
    """Acts on clip after clip, and weighs all that it has seen since the episode began.

    `BehaviorLearner.plan` makes one.

    Parameters
    ----------
    learner : BehaviorLearner
        Recognises the clips.
    sensor : Sensor
        How often each behaviour is taken for another.
    model : POMDP
        The learned model, with the behaviours hidden.
    policy : Policy
        Its solution.

    Attributes
    ----------
    model : POMDP
        As given.
    policy : Policy
        As given.
    belief : (n_states,) array
        Over the model's states, after the last clip.
    """

    def __init__(self, learner: Learner, sensor: Sensor, model: POMDP, policy: Policy) -> None:
        self._learner, self._sensor, self.model, self.policy = learner, sensor, model, policy
        self.reset()

    def reset(self) -> None:
        """Begin a new episode. That also happens after an action that always ends one."""
        self.belief, self._action = self.model.start, self.model.actions[0]

    def observe(self, clip: Any, state: Any = None) -> str:
        """Say what the model observes in a clip, without changing the belief.

        Parameters
        ----------
        clip : path, array, Clip, Motion or GazeData
            Anything that `MotionFeatures` takes, of the kind that was learned from.
        state : str, optional
            The state in which the clip was seen. Needed if the log had several.

        Returns
        -------
        str
            One of the model's observations: the likeliest behaviour, and how sure that is.
        """
        first = self._learner.state_position(state) * self._sensor.confusion.shape[1]
        seen = _observe(self._learner.predict_proba(clip, state), self._sensor.cuts)
        return self.model.observations[first + int(seen)]

    def act(self, clip: Any, state: Any = None) -> Any:
        """See a clip, update the belief, and choose an action, which is taken to be done.

        Parameters
        ----------
        clip : path, array, Clip, Motion or GazeData
            Anything that `MotionFeatures` takes, of the kind that was learned from.
        state : str, optional
            The state in which the clip was seen. Needed if the log had several.

        Returns
        -------
        action
            Spelled as in the log.
        """
        observation = self.observe(clip, state)
        try:
            self.belief = self.model.update(self.belief, self._action, observation)
        except InputError:  # the episode cannot have gone on in this state
            self.belief = self.model.update(self.model.start, self._action, observation)
        self._action = self.policy.act(self.belief)
        return self._action
