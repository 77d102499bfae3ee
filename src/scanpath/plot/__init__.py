"""Figures. Most draw on the matplotlib axes `ax`, or on new ones, and return them."""

from ._behavior import behaviors, policy, values
from ._evaluation import model_curves, saccades, scores
from ._learned import learned, priority, returns, saccade_preferences
from ._results import clusters, comparison, confusion, roc, scale_curves
from ._stimulus import alignment, aois, heatmap, saliency, scanpaths

__all__ = [
    "alignment",
    "aois",
    "behaviors",
    "clusters",
    "comparison",
    "confusion",
    "heatmap",
    "learned",
    "model_curves",
    "policy",
    "priority",
    "returns",
    "roc",
    "saccade_preferences",
    "saccades",
    "saliency",
    "scale_curves",
    "scanpaths",
    "scores",
    "values",
]
