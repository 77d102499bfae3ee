"""Learning what behaviours mean from what they are worth for decisions (Hoey 2004)."""

from ._agent import Agent
from ._clips import Clip
from ._coupled import CoupledHMM
from ._learner import BehaviorLearner, load_policy
from ._log import read_log as read_log
from ._motion import Motion, MotionFeatures

__all__ = [
    "Agent",
    "BehaviorLearner",
    "Clip",
    "CoupledHMM",
    "Motion",
    "MotionFeatures",
    "load_policy",
]
