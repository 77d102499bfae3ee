"""Figures. Each function draws on the matplotlib axes `ax`, or on new ones, and returns them."""

from ._results import clusters, comparison, confusion, roc, scale_curves
from ._stimulus import aois, heatmap, saliency, scanpaths

__all__ = [
    "aois",
    "clusters",
    "comparison",
    "confusion",
    "heatmap",
    "roc",
    "saliency",
    "scale_curves",
    "scanpaths",
]
