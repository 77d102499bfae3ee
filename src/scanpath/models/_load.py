"""Opening saved predictors."""

import os
from pathlib import Path
from typing import Any

from .._checks import check_choice
from .._errors import InputError
from ..io._model_file import BAD_CONTENTS, damaged, read_model
from ._baselines import CenterBias, CenterDistance, Uniform
from ._detector import HOGDetector
from ._gaze import GazePredictor
from ._irl import MaxEntIRL
from ._itti_koch import IttiKoch
from ._judd import Judd
from ._predictor import Predictor
from ._renninger import Renninger

_MODELS = (
    GazePredictor,
    HOGDetector,
    MaxEntIRL,
    Uniform,
    CenterDistance,
    CenterBias,
    IttiKoch,
    Judd,
    Renninger,
)
KINDS: dict[str, type[Predictor]] = {model.kind: model for model in _MODELS}
_OTHER_KINDS = {
    "aois": "AOIs, not a predictor. Open it with load_aois, or --aois",
    "behavior": "a policy, not a predictor. Open it with behavior.load_policy",
}
SHIPPED = ("default", "deep")


def load_model(
    source: str | os.PathLike[str], *, features: Any = None, device: str | None = None
) -> Predictor:
    """Open a shipped predictor, or one that `save` wrote. No code in the file is run.

    Parameters
    ----------
    source : "default", "deep" or path
    features : callable, optional
        The feature function that a `GazePredictor` was trained with, if it was your own; or a
        `DeepFeatures` that points to a local copy of its backbone.
    device : str, optional
        A torch device for deep features.
    """
    model = read_predictor(source)
    if not isinstance(model, GazePredictor):
        if features is not None or device is not None:
            raise InputError(f"features and device do not apply to a model of kind {model.kind!r}.")
        return model
    if features is None and model.features == "custom":
        raise InputError(f"{source} was trained with a feature function. Pass that as features=.")
    if features is not None:
        model.check_features(features, "features")
    return model.set_params(
        features=model.features if features is None else features, device=device
    )


def read_predictor(source: str | os.PathLike[str]) -> Predictor:
    shipped = isinstance(source, str) and source in SHIPPED
    path = Path(__file__).with_name("weights") / f"{source}.npz" if shipped else source
    kind, header, arrays = read_model(path)
    if kind in _OTHER_KINDS:
        raise InputError(f"{path} holds {_OTHER_KINDS[kind]}.")
    try:
        return KINDS[check_choice("kind", kind, KINDS)].from_saved(header, arrays)
    except BAD_CONTENTS as error:
        raise damaged(path, error) from error
