"""Scoring saliency maps, and comparing scanpaths: (n, 2) or (n, 3) arrays of x, y, duration_ms."""

from ._labels import AOISimilarity, aoi_similarity
from ._maps import auc, cc, fixation_map, information_gain, kl, nss, shuffled_auc, sim
from ._pairs import MultiMatch, dtw, edit_distance, frechet, multimatch, scanmatch
from ._pairwise import METRICS, pairwise
from ._saccades import Simplification

__all__ = [
    "METRICS",
    "AOISimilarity",
    "MultiMatch",
    "Simplification",
    "aoi_similarity",
    "auc",
    "cc",
    "dtw",
    "edit_distance",
    "fixation_map",
    "frechet",
    "information_gain",
    "kl",
    "multimatch",
    "nss",
    "pairwise",
    "scanmatch",
    "shuffled_auc",
    "sim",
]
