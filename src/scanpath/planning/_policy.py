"""Policies over beliefs."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._types import Floats, Indices
from ._arrays import Names, check_belief
from ._mdp import stage_of


@dataclass(frozen=True, eq=False)
class Policy:
    """Alpha vectors: at a belief, take the action of the vector that is highest there.

    Attributes
    ----------
    names : tuple
        Of the model's actions.
    stages : list of (vectors, actions)
        An (n, n_states) array and n positions in `names`, for each step up to the horizon.
        Without a horizon there is one stage.
    lower, upper : float
        Bounds on the best expected return from the model's `start`; infinite if unknown.
    converged : bool
        Whether they are within the precision that was asked for.
    horizon : int or None
    trusts : bool
        Whether the policy acts as if the likeliest state were certain.
    """

    names: Names
    stages: list[tuple[Floats, Indices]] = field(repr=False)
    lower: float = -np.inf
    upper: float = np.inf
    converged: bool = False
    horizon: int | None = None
    trusts: bool = False

    @property
    def vectors(self) -> Floats:
        """The (n, n_states) alpha vectors of the first step."""
        return self.stages[0][0]

    def act(self, belief: ArrayLike, *, step: int = 0) -> Any:
        """Choose the action for a belief.

        Parameters
        ----------
        belief : (n_states,) array
            The probability of each state.
        step : int
            The steps taken so far. It matters only with a horizon.

        Returns
        -------
        name
            One of the model's `actions`.
        """
        belief = check_belief("belief", belief, self.vectors.shape[1])
        return self.names[self.choose(belief[None], step)[0]]

    def value(self, belief: ArrayLike, *, step: int = 0) -> float:
        """Give the return that the policy expects from a belief.

        Parameters
        ----------
        belief : (n_states,) array
            The probability of each state.
        step : int
            The steps taken so far. It matters only with a horizon.

        Returns
        -------
        float
            The height of the highest vector there, in the units of the rewards.
        """
        belief = check_belief("belief", belief, self.vectors.shape[1])
        return float((self.stages[stage_of(step, self.horizon)][0] @ belief).max())

    def choose(self, beliefs: Floats, step: int = 0) -> Indices:
        """Choose the actions for many beliefs at once.

        Parameters
        ----------
        beliefs : (n, n_states) array
            A belief in each row. They are not checked.
        step : int
            The steps taken so far. It matters only with a horizon.

        Returns
        -------
        (n,) array of int
            Positions in `names`.
        """
        vectors, actions = self.stages[stage_of(step, self.horizon)]
        if self.trusts:
            return actions[vectors[:, beliefs.argmax(axis=1)].argmax(axis=0)]
        held = np.flatnonzero(beliefs.any(axis=0))
        blocks = np.array_split(beliefs[:, held], 1 + len(beliefs) * len(vectors) // 2**22)
        vectors = vectors[:, held]
        return actions[np.concatenate([(block @ vectors.T).argmax(axis=1) for block in blocks])]
