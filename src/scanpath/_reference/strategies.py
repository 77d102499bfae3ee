"""Hill climbing for a mixture of Dirichlet-multinomial Markov chains.

`counts` has a row per observer. Its columns are the moves, whose sign is 1, and then the totals of
the rows of the transition matrices, whose sign is -1.
"""

import numpy as np
from scipy.special import gammaln

from .._types import Floats, Indices


def evidence(counts: Floats, prior: Floats, signs: Floats, labels: Indices) -> float:
    totals = prior + np.eye(labels.max() + 1)[labels].T @ counts
    return float((gammaln(totals) - gammaln(prior)).sum(axis=0) @ signs)


def climb(counts: Floats, prior: Floats, signs: Floats, labels: Indices) -> Indices:
    labels, moved = labels.copy(), True
    while moved:
        before = labels.copy()
        for observer in range(len(labels)):
            if (labels == labels[observer]).sum() == 1:
                continue
            for cluster in range(labels.max() + 1):
                tried = np.where(np.arange(len(labels)) == observer, cluster, labels)
                new, old = (evidence(counts, prior, signs, z) for z in (tried, labels))
                labels = tried if new > old + 1e-6 else labels
        moved = bool((labels != before).any())
    return labels
