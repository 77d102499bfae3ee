"""A model's parameters, and the flat row in which the kernels hold them."""

from typing import Any, NamedTuple

import numpy as np

from .._checks import check_array
from .._errors import InputError
from .._types import Floats


class HMMParameters(NamedTuple):
    """The parameters of a Gaussian HMM.

    Attributes
    ----------
    startprob : (n_states,) array
        The probability of starting in each state.
    transmat : (n_states, n_states) array
        The probability of going from the row's state to the column's.
    means : (n_states, n_features) array
        Each state's centre.
    covariances : (n_states, n_features, n_features) array
        Each state's spread.
    """

    startprob: Floats
    transmat: Floats
    means: Floats
    covariances: Floats


def row_size(n_states: int, n_features: int) -> int:
    return n_states * (1 + n_states + n_features + n_features**2)


def to_row(parameters: HMMParameters) -> Floats:
    return np.concatenate([part.ravel() for part in parameters])


def from_row(row: Floats, n_states: int, n_features: int) -> HMMParameters:
    """Any leading axes of `row` lead each part."""
    row, leading = row[..., : row_size(n_states, n_features)].copy(), row.shape[:-1]
    means = n_states * (1 + n_states)
    covariances = means + n_states * n_features
    return HMMParameters(
        row[..., :n_states],
        row[..., n_states:means].reshape(*leading, n_states, n_states),
        row[..., means:covariances].reshape(*leading, n_states, n_features),
        row[..., covariances:].reshape(*leading, n_states, n_features, n_features),
    )


def check_parameters(startprob: Any, transmat: Any, means: Any, covariances: Any) -> HMMParameters:
    """Check parameters that a user may have set."""
    means = check_array("means_", means, ("n_states", "n_features"))
    if not means.size:
        raise InputError(f"means_ must not be empty; got shape {means.shape}.")
    n_states, n_features = means.shape
    startprob = check_array("startprob_", startprob, (n_states,))
    transmat = check_array("transmat_", transmat, (n_states, n_states))
    for name, rows in (("startprob_", startprob), ("each row of transmat_", transmat)):
        sums = rows.sum(axis=-1)
        if rows.min() < 0 or np.abs(sums - 1).max() > 1e-6:
            raise InputError(f"{name} must be non-negative and sum to 1; got sums of {sums}.")
    covariances = check_array("covariances_", covariances, (n_states, n_features, n_features))
    check_positive_definite("covariances_", covariances)
    return HMMParameters(startprob, transmat, means, covariances)


def check_positive_definite(name: str, matrices: Floats) -> None:
    try:
        np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        raise InputError(f"{name} must be positive definite.") from None
    if np.abs(matrices - matrices.swapaxes(-1, -2)).max() > 1e-8 * matrices.max():
        raise InputError(f"{name} must be symmetric.")
