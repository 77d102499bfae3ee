"""Figures. Each function draws on the matplotlib axes `ax`, or on new ones, and returns them."""

from ._evaluation import model_curves, saccades, scores
from ._results import clusters, comparison, confusion, roc, scale_curves
from ._stimulus import aois, heatmap, saliency, scanpaths

__all__ = [
    "aois",
    "clusters",
    "comparison",
    "confusion",
    "heatmap",
    "model_curves",
    "roc",
    "saccades",
    "saliency",
    "scale_curves",
    "scanpaths",
    "scores",
]
