"""The paper's saliency model: a sliding-window detector of fixated places."""

from ._estimator import HOGDetector

__all__ = ["HOGDetector"]
