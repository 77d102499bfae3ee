"""Scoring saliency maps, and comparing scanpaths: (n, 2) or (n, 3) arrays of x, y, duration_ms."""

from ._closeness import between_groups as between_groups, to_others as to_others
from ._labels import AOISimilarity, aoi_similarity, match_labels as match_labels
from ._maps import (
    Map as Map,
    MapComparison as MapComparison,
    auc,
    bump_counts as bump_counts,
    cc,
    fixation_map,
    information_gain,
    kl,
    nss,
    ranks as ranks,
    shuffled_auc,
    sim,
)
from ._pairs import MultiMatch, dtw, edit_distance, frechet, multimatch, scanmatch
from ._pairwise import (
    METRICS,
    Layout as Layout,
    multimatch_matrix as multimatch_matrix,
    pairwise,
    scanmatch_matrix as scanmatch_matrix,
)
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
