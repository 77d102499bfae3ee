"""A learned model as a POMDP, and the agent that follows its policy."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from .._checks import check_array
from .._errors import InputError
from ..data._labels import as_text
from ..planning import POMDP, Policy
from ._decisions import to_mdp
from ._em import normalize
from ._flow import Floats
from ._log import END, Indices, Log

if TYPE_CHECKING:
    from ._learner import BehaviorLearner

_PRIOR_CLIPS = 4.0  # each behaviour starts with these, confused as often as all are on average


def confusion_of(learner: "BehaviorLearner", log: Log, seen: Indices) -> Floats:
    """P(recognised | true), by EM, as only a held-out clip's outcomes hint at its behaviour."""
    tables, outcomes, n = learner.tables_, learner.outcomes_, learner.n_behaviors_
    states = np.array([learner.state_position(name or None) for name in log.states] + [END])
    actions = {as_text(name): i for i, name in enumerate(learner.actions_)}
    hints, uses = np.zeros((len(seen), n)), np.bincount(log.clip)
    for clip, state, action, after, reward in zip(*log[3:], strict=True):
        hints[clip] += np.log(tables.context[states[state]] @ tables.members) / uses[clip]
        same = (outcomes.state == states[state]) & (outcomes.next_state == states[after])
        same = np.flatnonzero(same & (outcomes.action == actions.get(as_text(log.actions[action]))))
        if len(same):
            hints[clip] += np.log(
                tables.outcome[same[abs(outcomes.reward[same] - reward).argmin()]]
            )
    accuracy, confusion = 0.5, np.full((n, n), 1 / n)
    for _ in range(50):
        counts = normalize(hints + np.log(confusion[:, seen].T))[0].T @ np.eye(n)[seen]
        accuracy = (counts.trace() + 1) / (len(seen) + 2)
        counts += _PRIOR_CLIPS * np.where(np.eye(n), accuracy, (1 - accuracy) / max(n - 1, 1))
        confusion = counts / counts.sum(axis=1, keepdims=True)
    return confusion


def build_pomdp(learner: "BehaviorLearner", confusion: Floats, repeat: dict[Any, float]) -> POMDP:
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
    emissions = sparse.block_diag([*[confusion] * len(learner.states_), [[1], [1]]])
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
        observations=[*names, "nothing"],
    )


class Agent:
    """Acts on clip after clip, and weighs all that it has seen since the episode began.

    Attributes
    ----------
    model : POMDP
    policy : Policy
    belief : (n_states,) array
        Over the model's states, after the last clip.
    """

    def __init__(self, learner: "BehaviorLearner", model: POMDP, policy: Policy) -> None:
        self._learner, self.model, self.policy = learner, model, policy
        self.reset()

    def reset(self) -> None:
        """Begin a new episode. That also happens after an action that always ends one."""
        self.belief, self._action = self.model.start, self.model.actions[0]

    def act(self, clip: Any, state: Any = None) -> Any:
        """See a clip, update the belief, and return the action, which is taken to be done."""
        learner = self._learner
        seen = learner.state_position(state) * learner.n_behaviors_ + learner.predict(clip, state)
        observation = self.model.observations[seen]
        try:
            self.belief = self.model.update(self.belief, self._action, observation)
        except InputError:  # the episode cannot have gone on in this state
            self.belief = self.model.update(self.model.start, self._action, observation)
        self._action = self.policy.act(self.belief)
        return self._action
