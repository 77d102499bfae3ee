"""Comparing scanpaths, which are (n, 2) or (n, 3) arrays of x, y and duration_ms."""

from ._labels import AOISimilarity, aoi_similarity
from ._pairs import MultiMatch, dtw, edit_distance, frechet, multimatch, scanmatch
from ._pairwise import METRICS, pairwise
from ._saccades import Simplification

__all__ = [
    "METRICS",
    "AOISimilarity",
    "MultiMatch",
    "Simplification",
    "aoi_similarity",
    "dtw",
    "edit_distance",
    "frechet",
    "multimatch",
    "pairwise",
    "scanmatch",
]
