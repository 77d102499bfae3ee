"""The paper's scanpath model: a saccade vocabulary, learned rewards, and a policy that plans."""

from ._estimator import MaxEntIRL

__all__ = ["MaxEntIRL"]
