"""The estimator that learns behaviours and a policy."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._checks import (
    RandomState,
    as_text,
    check_array,
    check_float,
    check_int,
    check_random_state,
    listing,
)
from .._errors import InputError, warn
from .._execution import Execution, Progress, serial_blas
from .._storage import BAD_CONTENTS, damaged, plain_settings, read_model, write_model
from .._types import Floats, Indices, PathLike
from ..planning import POMDP, solve
from ._agent import Agent, Sensor, build_pomdp
from ._chains import Corpus, Shape
from ._coupled import log_likelihoods
from ._decisions import Decisions, action_values, tried
from ._em import Problem, normalize, tempering
from ._log import Log, read_log
from ._motion import Motion, MotionFeatures
from ._stored import from_arrays, to_arrays
from ._structure import MAX_COMPONENTS, Structure

KIND = "behavior"


class BehaviorLearner(BaseEstimator):
    """Learns which behaviours unlabelled clips show, which matter, and what to do on seeing each.

    Parameters
    ----------
    n_behaviors : int
        How many to start with.
    adapt : bool
        Merge behaviours that call for the same actions, and split those whose outcomes the clips
        can predict better, until the number settles.
    features : MotionFeatures, optional
        How frames become numbers. By default `MotionFeatures()`.
    n_dynamics : int
        The states of movement in each behaviour's `CoupledHMM`. There are never more than the
        longest clip has steps.
    n_configurations : int
        The states of the chain of configurations: how things stand. Without such features there is
        one.
    prior_frames : float
        Each state's covariance starts with this many frames of that of all the data.
    feature_weighting : bool
        Shrink the states' means together in the features that do not tell them apart.
    evidence : float
        A clip counts as at most this many independent frames.
    discount : float
        Of later rewards in an episode, below 1.
    tolerance : float
        Two behaviours merge if sharing an action loses at most this share of what is at stake, or
        if the log cannot tell their outcomes apart.
    random_state : int or numpy.random.Generator, optional
        The same number gives the same result.
    n_jobs : int, optional
        Threads for reading the clips. Results do not depend on it.
    progress : bool or callable
        Show a bar, or call `progress(description, done, total)`.

    Attributes
    ----------
    n_behaviors_ : int
        How many behaviours were found.
    states_, actions_ : list
        A log without states has the one state "".
    q_values_ : (n_states, n_behaviors, n_actions) array
        NaN for an action that was never tried in a state, and so is never chosen there.
    counts_ : (n_behaviors,) array
        The expected number of training clips.
    held_out_score_ : float
        The mean log likelihood of a decision's outcome, when its clip is left out of the last M
        step and recognised from the frames alone. Settings can be chosen by it.
    history_ : list of (str, int)
        Each step, and the number of behaviours after it.
    log_posteriors_ : list of float
        At each iteration of the last run of EM.

    References
    ----------
    Hoey (2004). Learning models of human behavior using a value directed approach. Slides.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> moves, tries = rng.choice([-1, 1], (2, 40))
    >>> clips = [rng.normal(move, 0.3, (10, 2)) for move in moves]
    >>> log = {"clip": clips, "action": tries, "reward": 1.0 * (moves == tries)}
    >>> policy = BehaviorLearner(n_behaviors=4).fit(log)
    >>> policy.n_behaviors_, policy.act(np.full((10, 2), -1))
    (2, -1)
    """

    def __init__(
        self,
        n_behaviors: int = 6,
        *,
        adapt: bool = True,
        features: MotionFeatures | None = None,
        n_dynamics: int = 6,
        n_configurations: int = 2,
        prior_frames: float = 30.0,
        feature_weighting: bool = True,
        evidence: float = 20.0,
        discount: float = 0.95,
        tolerance: float = 0.03,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_behaviors = n_behaviors
        self.adapt = adapt
        self.features = features
        self.n_dynamics = n_dynamics
        self.n_configurations = n_configurations
        self.prior_frames = prior_frames
        self.feature_weighting = feature_weighting
        self.evidence = evidence
        self.discount = discount
        self.tolerance = tolerance
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, log: Any, y: object = None) -> Self:
        """Learn from a log in which the agent saw a clip, acted, and got a reward.

        Parameters
        ----------
        log : DataFrame, dict of columns, or the path of a table
            `clip`, `action` and `reward`; optionally `state`, and `next_state` or `episode`; and
            `boxes`. A clip is anything that `MotionFeatures` takes. Rows with the same path, or the
            same object, show the same behaviour.
        y : None
            Ignored. It is there for scikit-learn.

        Returns
        -------
        BehaviorLearner
            This learner, fitted.
        """
        n_behaviors = check_int("n_behaviors", self.n_behaviors, high=MAX_COMPONENTS)
        shape, evidence = Shape.of(self), check_float("evidence", self.evidence)
        tolerance = check_float("tolerance", self.tolerance, allow_zero=True)
        if check_float("discount", self.discount, allow_zero=True) > 0.9999:
            raise InputError(f"discount must be from 0 to 0.9999; got {self.discount}.")
        rows = read_log(log)
        _check_informative(rows)
        motions = self._motions(rows.clips, self.progress)
        corpus, decisions = Corpus.of(motions), Decisions(rows)
        # States that no clip is long enough to visit would only thin out the frames of the rest.
        shape = shape._replace(n_dynamics=min(shape.n_dynamics, int(corpus.clips.lengths.max())))
        problem = Problem(corpus, decisions, shape, evidence, check_random_state(self.random_state))
        structure = Structure(problem, self.discount, tolerance)
        with (
            serial_blas,
            Execution(self.n_jobs, self.progress).track("Merging and splitting", 20) as advance,
        ):
            fit, held_out = structure.learn(min(n_behaviors, len(motions)), self.adapt, advance)

        self.chains_, self.tables_, self.outcomes_ = fit.chains, fit.tables, decisions.outcomes
        self.states_, self.actions_ = rows.states, rows.actions
        self.held_out_score_ = held_out.score / len(rows.reward)
        self.flow_order_ = motions[0].flow_order
        self.history_, self.log_posteriors_ = structure.history, fit.log_posteriors
        self.component_counts_ = fit.posteriors.sum(axis=0)
        self.start_ = np.bincount(rows.state) / len(rows.state)
        self._solve()
        if self.adapt and self.n_behaviors_ == 1:
            warn(
                "No difference between the clips was found to matter, so the policy ignores them. "
                "If one should, log more decisions or try other features.",
                stacklevel=2,
            )
        if n_untried := (~tried(self.outcomes_, len(rows.states), len(rows.actions))).sum():
            warn(
                f"{n_untried:,} pairs of a state and an action were never tried. The policy does "
                "not choose them.",
                stacklevel=2,
            )
        return self

    def _solve(self) -> None:
        self.q_values_ = action_values(
            self.outcomes_, self.tables_, len(self.actions_), self.discount
        )
        self.n_behaviors_ = self.q_values_.shape[1]
        self.counts_ = self.component_counts_ @ self.tables_.members

    def _motions(self, clips: list[Any], progress: Progress = False) -> list[Motion]:
        features = MotionFeatures() if self.features is None else self.features
        if not isinstance(features, MotionFeatures):
            raise InputError(f"features must be a MotionFeatures; got {features!r}.")
        return list(Execution(self.n_jobs, progress).map(features, clips, "Reading clips"))

    def state_position(self, state: Any) -> int:
        """Look up a state.

        Parameters
        ----------
        state : str or None
            Its name. None will do if there is only one.

        Returns
        -------
        int
            Its position in `states_`.
        """
        check_is_fitted(self)
        if state is None and len(self.states_) == 1:
            return 0
        if self.states_ == [""]:
            raise InputError(f"This policy was learned without states; got state {state!r}.")
        if state is None or as_text(state) not in self.states_:
            raise InputError(f"state must be one of {listing(self.states_)}; got {state!r}.")
        return self.states_.index(as_text(state))

    def _recognize(self, clips: list[Any], states: Any) -> Floats:
        motions = self._motions(clips)
        powers = tempering([len(motion.dynamics) for motion in motions], self.evidence)
        joint = powers * log_likelihoods(self.chains_, motions) + np.log(
            self.tables_.context[states]
        )
        return normalize(joint)[0] @ self.tables_.members

    def predict_proba(self, clip: Any, state: Any = None) -> Floats:
        """Say how likely it is that a clip shows each behaviour.

        Parameters
        ----------
        clip : path, array, Clip, Motion or GazeData
            Anything that `MotionFeatures` takes, of the kind that was learned from.
        state : str, optional
            The state in which the clip was seen. Needed if the log had several.

        Returns
        -------
        (n_behaviors,) array
            Probabilities that sum to 1.
        """
        return self._recognize([clip], [self.state_position(state)])[0]

    def predict(self, clip: Any, state: Any = None) -> int:
        """Say which behaviour a clip shows.

        Parameters
        ----------
        clip : path, array, Clip, Motion or GazeData
            Anything that `MotionFeatures` takes, of the kind that was learned from.
        state : str, optional
            The state in which the clip was seen. Needed if the log had several.

        Returns
        -------
        int
            The number of the likeliest behaviour, from 0.
        """
        return int(self.predict_proba(clip, state).argmax())

    def act(self, clip: Any, state: Any = None) -> Any:
        """Choose what to do on seeing a clip.

        Parameters
        ----------
        clip : path, array, Clip, Motion or GazeData
            Anything that `MotionFeatures` takes, of the kind that was learned from.
        state : str, optional
            The state in which the clip was seen. Needed if the log had several.

        Returns
        -------
        action
            The best one for the likeliest behaviour, spelled as in the log.
        """
        return self.action_for(self.predict(clip, state), state)

    def action_for(self, behavior: int, state: Any = None) -> Any:
        """Choose what to do on seeing a behaviour.

        Parameters
        ----------
        behavior : int
            Its number, from 0.
        state : str, optional
            The state in which the clip was seen. Needed if the log had several.

        Returns
        -------
        action
            The best one, spelled as in the log.
        """
        values = self.q_values_[self.state_position(state)]
        behavior = check_int("behavior", behavior, low=0, high=self.n_behaviors_ - 1)
        return self.actions_[np.nanargmax(values[behavior])]

    def score(self, log: Any, y: object = None) -> float:
        """Estimate the policy's reward per decision from a log that it has not seen.

        The estimate is fair if the log's actions were chosen at random, with equal chances. It
        counts immediate rewards only.

        Parameters
        ----------
        log : DataFrame, dict of columns, or the path of a table
            As for `fit`.
        y : None
            Ignored. It is there for scikit-learn.

        Returns
        -------
        float
            The mean reward of the decisions in which the policy would have taken the logged action.

        References
        ----------
        Li, Chu, Langford & Wang (2011). Unbiased offline evaluation of contextual-bandit-based news
        article recommendation algorithms. WSDM.
        """
        rows = read_log(log)
        states, motions = self._states_of(rows), self._motions(rows.clips)
        behaviors = self._recognize([motions[clip] for clip in rows.clip], states).argmax(axis=1)
        best = np.nanargmax(self.q_values_[states, behaviors], axis=1)
        ours, theirs = (np.array(list(map(as_text, a))) for a in (self.actions_, rows.actions))
        if not (same := ours[best] == theirs[rows.action]).any():
            raise InputError("The policy takes none of this log's actions. Score a longer log.")
        return float(rows.reward[same].mean())

    def _states_of(self, log: Log) -> Indices:
        return np.array([self.state_position(name or None) for name in log.states])[log.state]

    def to_frame(self) -> pd.DataFrame:
        """Show the policy as a table.

        Returns
        -------
        DataFrame
            A row per `state` and `behavior`, with its `probability` there, the best `action` and
            the `value`. Without states there is no `state` column.
        """
        check_is_fitted(self)
        states, behaviors = np.indices(self.q_values_.shape[:2]).reshape(2, -1)
        frame = pd.DataFrame({
            "state": np.array(self.states_, object)[states],
            "behavior": behaviors,
            "probability": (self.tables_.context @ self.tables_.members).ravel(),
            "action": [self.actions_[a] for a in np.nanargmax(self.q_values_, axis=2).flat],
            "value": np.nanmax(self.q_values_, axis=2).ravel(),
        })  # fmt: skip
        return frame.drop(columns="state") if self.states_ == [""] else frame

    def to_pomdp(self, held_out: Any, *, repeat: Mapping[Any, float] | None = None) -> POMDP:
        """The model with behaviours hidden, and what `Agent.observe` says as the observation.

        Parameters
        ----------
        held_out : DataFrame, dict of columns, or the path of a table
            A log of clips that `fit` did not see. How often each behaviour is taken for another is
            estimated from them and their outcomes.
        repeat : mapping, optional
            Actions after which the same behaviour is shown again, with their rewards, as in ``{"ask
            again": -0.2}``.

        Returns
        -------
        POMDP
            Ready for `planning.solve` or `planning.write_pomdp`.
        """
        return self._hidden(held_out, repeat)[1]

    def _hidden(self, held_out: Any, repeat: Mapping[Any, float] | None) -> tuple[Sensor, POMDP]:
        check_is_fitted(self)
        if not isinstance(repeat, Mapping | None):
            raise InputError(f"repeat must be a dict from actions to rewards; got {repeat!r}.")
        rows = read_log(held_out)
        first = np.unique(rows.clip, return_index=True)[1]
        sensor = Sensor.of(self, rows, self._recognize(rows.clips, self._states_of(rows)[first]))
        return sensor, build_pomdp(self, sensor, dict(repeat or {}))

    def plan(
        self,
        held_out: Any,
        *,
        repeat: Mapping[Any, float] | None = None,
        method: str = "point-based",
        time_limit: float = 5,
    ) -> Agent:
        """Solve `to_pomdp` with `planning.solve`, for an agent that keeps a belief.

        Parameters
        ----------
        held_out : DataFrame, dict of columns, or the path of a table
            A log of clips that `fit` did not see. How often each behaviour is taken for another is
            estimated from them and their outcomes.
        repeat : mapping, optional
            Actions after which the same behaviour is shown again, with their rewards, as in ``{"ask
            again": -0.2}``.
        method : {"point-based", "qmdp", "mdp"}
            As for `planning.solve`.
        time_limit : float
            The most seconds to spend on solving.

        Returns
        -------
        Agent
            At the beginning of an episode.
        """
        sensor, model = self._hidden(held_out, repeat)
        precision = 1e-3 * abs(self.outcomes_.reward).max()
        policy = solve(
            model, method=method, time_limit=time_limit, precision=precision, progress=self.progress
        )
        return Agent(self, sensor, model, policy)

    def save(self, path: PathLike) -> None:
        """Write a file that `load_policy` opens.

        Parameters
        ----------
        path : path
            The file to write. One that exists is replaced.
        """
        check_is_fitted(self)
        header = {
            "settings": plain_settings(self)
            | {"features": asdict(self.features or MotionFeatures())},
            "states": self.states_,
            "actions": self.actions_,
            "flow_order": self.flow_order_,
            "held_out_score": self.held_out_score_,
            "history": self.history_,
            "log_posteriors": self.log_posteriors_,
        }
        arrays = to_arrays(self.chains_, self.tables_, self.outcomes_)
        write_model(
            path, KIND, header, arrays | {"counts": self.component_counts_, "start": self.start_}
        )


def load_policy(path: PathLike) -> BehaviorLearner:
    """Open a file that `BehaviorLearner.save` wrote. No code in the file is run.

    Parameters
    ----------
    path : path
        The file.

    Returns
    -------
    BehaviorLearner
        Fitted, and ready to `act`.
    """
    kind, header, arrays = read_model(path)
    if kind != KIND:
        raise InputError(f"{path} holds a model of kind {kind!r}, not a policy for behaviours.")
    try:
        policy = BehaviorLearner(**header["settings"])
        policy.features = MotionFeatures(**header["settings"]["features"])
        check_float("evidence", policy.evidence)
        if not 0 <= policy.discount < 1:
            raise ValueError("its discount is not below 1")
        policy.states_, policy.actions_ = list(map(str, header["states"])), list(header["actions"])
        policy.history_ = [(step, count) for step, count in header["history"]]
        policy.held_out_score_ = header["held_out_score"]
        policy.flow_order_ = header["flow_order"]
        policy.log_posteriors_ = list(header["log_posteriors"])
        sizes = len(policy.states_), len(policy.actions_)
        policy.chains_, policy.tables_, policy.outcomes_ = from_arrays(arrays, *sizes)
        policy.component_counts_ = check_array(
            "counts", arrays["counts"], policy.tables_.behavior.shape
        )
        policy.start_ = check_array("start", arrays["start"], sizes[:1])
        policy._solve()
    except BAD_CONTENTS as error:
        raise damaged(path, error) from error
    return policy


def _check_informative(log: Log) -> None:
    if len(log.actions) < 2:
        raise InputError(
            f"The log must try at least two actions, or there is nothing to choose; got only "
            f"{log.actions[0]!r}."
        )
    if log.reward.min() == log.reward.max():
        raise InputError(
            f"Every reward in the log is {log.reward[0]:g}, so nothing shows which action is "
            "better. Log some decisions that were rewarded, and some that were not."
        )
    if len(log.clips) < 2:
        raise InputError("The log must have at least two different clips; got one.")
