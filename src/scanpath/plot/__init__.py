"""Figures. Each function draws on the matplotlib axes `ax`, or on new ones, and returns them."""

from ._stimulus import aois, saliency, scanpaths

__all__ = ["aois", "saliency", "scanpaths"]
