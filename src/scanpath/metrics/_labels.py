"""AOIT and AOIS: the similarity of sequences of AOIs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _ext
from .._checks import check_array
from .._errors import InputError
from .._types import Flags, Floats, Indices
from ._paths import as_list

_MOST_LABELS = 100_000  # codes for transitions stay exact in float64


class AOISimilarity(NamedTuple):
    """Two similarities of AOI sequences, each divided by the longer sequence's length.

    Attributes
    ----------
    aoit : (n_sequences, n_others) array
        The transitions that two sequences share, counting repeats.
    aois : (n_sequences, n_others) array
        The length of their longest common subsequence.
    """

    aoit: Floats
    aois: Floats


def aoi_similarity(
    sequences: Iterable[ArrayLike], others: Iterable[ArrayLike] | None = None
) -> AOISimilarity:
    """Compare the orders in which scanpaths visit AOIs, by AOIT and AOIS.

    Parameters
    ----------
    sequences : list of arrays of int
        Each lists the AOI of each fixation. -1 is no AOI, and never matches.
    others : list of arrays of int, optional
        The sequences to compare them with; by default `sequences` again.

    Returns
    -------
    AOISimilarity
        Two matrices of values from 0 to 1, with a row for each of `sequences`.

    References
    ----------
    Mathe & Sminchisescu (2013). Action from still image dataset and inverse optimal control to
    learn task specific visual scanpaths. NIPS.

    Examples
    --------
    >>> aoi_similarity([[0, 1, -1, 2]], [[0, 1, 2]])
    AOISimilarity(aoit=array([[0.25]]), aois=array([[0.75]]))
    """
    rows = as_list("sequences", sequences)
    listed = rows + ([] if others is None else as_list("others", others))
    arrays = [check_array(f"Sequence {i}", s, ("n",), np.intp) for i, s in enumerate(listed)]
    labels = np.concatenate(arrays)
    if not all(map(len, arrays)) or labels.min() < -1 or labels.max() >= _MOST_LABELS:
        raise InputError(f"Sequences must be non-empty, with AOIs from -1 to {_MOST_LABELS - 1:,}.")
    offsets = np.cumsum([0, *map(len, arrays)])
    columns = np.arange(0 if others is None else len(rows), len(listed))
    follows = np.ones(len(labels), bool)
    (scores,) = match_labels(labels[:, None], follows, offsets, [(np.arange(len(rows)), columns)])
    return AOISimilarity(*scores[..., 0])


def match_labels(
    labels: Indices,
    follows: Flags,
    offsets: Indices,
    blocks: Iterable[tuple[Indices, Indices]],
) -> Iterator[Floats]:
    """(2, rows, columns, variants) AOIT and AOIS for each block of rows and columns.

    The sequences are trusted and non-empty. `labels` has a column for each way of assigning AOIs,
    and `follows` is False after a gap.
    """
    n_variants = labels.shape[1]
    padded = np.zeros((len(labels), n_variants + -n_variants % _ext.align.VARIANT_PADDING))
    padded[:, :n_variants] = labels
    sequences = padded, follows.view(np.uint8), offsets, int(labels.max()) + 1
    for rows, columns in blocks:
        out = np.empty((2, len(rows), len(columns), padded.shape[1]))
        _ext.align.match_labels(*sequences, rows, columns, out)
        yield out[..., :n_variants]
