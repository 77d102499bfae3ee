"""Figures. All but `learned` draw on the matplotlib axes `ax`, or on new ones, and return them."""

from ._evaluation import model_curves, saccades, scores
from ._learned import learned, priority, returns, saccade_preferences
from ._results import clusters, comparison, confusion, roc, scale_curves
from ._stimulus import aois, heatmap, saliency, scanpaths

__all__ = [
    "aois",
    "clusters",
    "comparison",
    "confusion",
    "heatmap",
    "learned",
    "model_curves",
    "priority",
    "returns",
    "roc",
    "saccade_preferences",
    "saccades",
    "saliency",
    "scale_curves",
    "scanpaths",
    "scores",
]
