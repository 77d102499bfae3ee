"""AOIs that never saw the observer whom they score, not even in choosing their number."""

from typing import Any, NamedTuple

import numpy as np

from .._ragged import Ragged
from .._types import Floats, Indices
from ..data import Stimulus
from ..hmm import HMMParameters, posteriors_under
from . import _selection
from ._model import AOIModel


class Fit(NamedTuple):
    hmm: HMMParameters
    counts: Floats  # of the fixations that it was fitted to, by AOI


def fit_without_each(model: AOIModel, runs: Ragged, stimulus: Stimulus) -> list[Fit]:
    """A fit per fold, with `model`'s settings. Fit `i % len(result)` has not seen observer i."""
    options = model._hmm_options(stimulus)
    keep = ~_selection.folds(runs, _selection.count_folds(_selection.count_observers(runs)))
    if (
        model.n_aois is None
        and _selection.count_observers(runs) > _selection.FEWEST_TO_CROSS_VALIDATE
    ):
        sizes = np.resize(_choose_sizes(runs, model._max_aois(), options), len(keep))
    else:
        sizes = np.array(
            [model._choose_size(_selection.some_of(runs, row), options)[0] for row in keep]
        )

    options["n_init"] *= 2
    fitted: dict[Any, HMMParameters] = {}
    for size in np.unique(sizes):
        folds = np.flatnonzero(sizes == size)
        fits = _selection.fit(runs, keep[folds], [size], options)
        fitted |= {fold: fits.parameters(number) for number, fold in enumerate(folds)}
    hmms, seen = [fitted[fold] for fold in range(len(keep))], keep.repeat(runs.lengths, axis=1)
    return [
        Fit(hmm, own @ posteriors_under(hmm, runs.points, runs.lengths))
        for hmm, own in zip(hmms, seen, strict=True)
    ]


def _choose_sizes(runs: Ragged, max_aois: int, options: dict[str, Any]) -> Indices:
    """For each of up to 12 groups of observers, cross-validate on the other groups.

    The fit without groups a and b serves both: it is scored on b for a, and on a for b. One start
    is enough for these, as each score is a sum over many fits.
    """
    groups = _selection.folds(
        runs, min(_selection.count_observers(runs), _selection.N_GROUPED_FOLDS)
    )
    a, b = np.nonzero(np.tri(len(groups), k=-1))
    sizes = range(1, min(max_aois, len(runs.points)) + 1)
    fits = _selection.fit(runs, ~(groups[a] | groups[b]), sizes, options | {"n_init": 1})
    scores = np.vstack(
        [_selection.score(runs, fits, groups[other], options["n_jobs"]) for other in (b, a)]
    )
    twins, owners = np.tile(_selection.has_twins(fits), (2, 1)), np.concatenate([a, b])
    totals = [
        _selection.total_scores(scores[owners == g], twins[owners == g]) for g in range(len(groups))
    ]
    return np.argmax(totals, axis=1) + 1
