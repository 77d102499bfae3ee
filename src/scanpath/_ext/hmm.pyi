import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]

# Statuses of a job. Kernels return the highest.
FINISHED: int
CONVERGED: int
NOT_POSITIVE_DEFINITE: int
OUT_OF_MEMORY: int

def accumulate(lengths: _Indices, offsets: _Indices) -> bool:
    """Fill in where each sequence begins and ends. False unless lengths are from 1 to 2**31."""

def variances(points: _Floats, share: float, out: _Floats) -> None:
    """Put on the diagonal a share of each column's variance, or of 1 where it is constant."""

def fit(
    points: _Floats,
    offsets: _Indices,
    members: _Indices,
    bounds: _Indices,
    subsets: _Indices,
    n_states: _Indices,
    prior_covariance: _Floats,
    covariance_weight: float,
    transition_count: float,
    max_iter: int,
    tol: float,
    uniforms: _Floats | None,
    parameters: _Floats,
    scores: _Floats,
    n_iter: _Indices,
    statuses: _Indices,
    n_threads: int,
) -> int:
    """Improve `parameters` in place. A row of `scores` is the log likelihood and log posterior.

    With `uniforms`, one for each job and state, a k-means++ start replaces `parameters` first.
    """

def infer_states(
    points: _Floats,
    offsets: _Indices,
    members: _Indices,
    bounds: _Indices,
    subsets: _Indices,
    n_states: _Indices,
    parameters: _Floats,
    scores: _Floats,
    log_densities: _Floats | None,
    posteriors: _Floats | None,
    states: _Indices | None,
    statuses: _Indices,
    n_threads: int,
) -> int:
    """Score each job, filling the rows of its points in each output that is given.

    Subsets must not overlap if one is. `states` excludes the other two, and makes `scores` those
    of the Viterbi paths.
    """

def sample_states(
    cumulative: _Floats, offsets: _Indices, uniforms: _Floats, states: _Indices, n_threads: int
) -> None:
    """Draw chains. `cumulative` is (K + 1, K): the start distribution, then the transitions."""
