"""Fitted AOIs in a model file."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._checks import check_array, check_choice, check_int
from .._errors import InputError
from .._storage import ModelFile, plain_settings, write_model
from .._types import PathLike
from ..data import Stimulus
from ..hmm import check_parameters
from ._areas import Key

MAX_AOIS = 100
KIND = "aois"
# What a file holds of each AOI, with its shape.
_SAVED = {
    "startprob": (),
    "means": (2,),
    "covariances": (2, 2),
    "center_errors": (2,),
    "counts": (),
}
_STIMULUS = ("width", "height", "pixels_per_degree", "size_assumed", "geometry_assumed")


def write_aois(
    path: PathLike, fitted: Mapping[Key, Any], by: Sequence[str], skipped: Sequence[Key]
) -> None:
    models = list(fitted.values())
    entries = [
        {
            "key": key,
            "n_aois": model.n_aois_,
            "selection": model.selection_,
            "selection_scores": [
                score if np.isfinite(score) else None for score in model.selection_scores_
            ],
            "n_off_image": model.n_off_image_,
            "stimulus": {name: getattr(model.stimulus_, name) for name in _STIMULUS},
        }
        for key, model in fitted.items()
    ]
    header = {"settings": plain_settings(models[0]), "by": by, "skipped": skipped}
    arrays = {name: np.concatenate([getattr(m, f"{name}_") for m in models]) for name in _SAVED}
    arrays["transmat"] = np.concatenate([model.transmat_.ravel() for model in models])
    write_model(path, KIND, header | {"models": entries}, arrays)


def read_aois(
    file: ModelFile, make_model: Callable[..., Any]
) -> tuple[dict[Key, Any], list[str], list[Key]]:
    """The arguments of an AOISet, checked."""
    kind, header, arrays = file
    check_choice("kind", kind, [KIND])
    by, entries = [str(name) for name in header["by"]], header["models"]
    check_int("The number of models", len(entries))
    sizes = np.array([check_int("n_aois", e["n_aois"], high=MAX_AOIS) for e in entries])
    parts = {
        name: np.split(check_array(name, arrays[name], (sum(sizes), *shape)), sizes.cumsum())
        for name, shape in _SAVED.items()
    }
    moves = check_array("transmat", arrays["transmat"], (sizes @ sizes,))
    matrices = np.split(moves, (sizes**2).cumsum())
    models = {}
    for number, entry in enumerate(entries):
        key, model = tuple(map(str, entry["key"])), make_model(**header["settings"])
        if len(key) != 1 + len(by):
            raise InputError(f"the key {key} does not fit {by}")
        for name in _SAVED:
            setattr(model, f"{name}_", parts[name][number])
        model.n_aois_, model.n_off_image_ = entry["n_aois"], int(entry["n_off_image"])
        model.transmat_ = matrices[number].reshape(model.n_aois_, -1)
        check_parameters(model.startprob_, model.transmat_, model.means_, model.covariances_)
        scores = np.array(entry["selection_scores"], float)
        model.selection_ = str(entry["selection"])
        model.selection_scores_ = np.where(np.isnan(scores), -np.inf, scores)
        model.stimulus_ = Stimulus(key[0], **{name: entry["stimulus"][name] for name in _STIMULUS})
        models[key] = model
    return (models, by, [tuple(map(str, key)) for key in header["skipped"]])
