"""Opening saved predictors."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from .._checks import check_choice
from .._errors import InputError
from .._storage import BAD_CONTENTS, damaged, read_model
from ._baselines import CenterBias, CenterDistance, Uniform
from ._detector import HOGDetector
from ._gaze import DeepFeatures, GazePredictor
from ._gaze._deep import PINNED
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
    source: str | os.PathLike[str],
    *,
    backbone: str | os.PathLike[str] | None = None,
    features: Any = None,
    device: str | None = None,
) -> Predictor:
    """Open a shipped predictor, or one that `save` wrote.

    No code in the file is run, and the file cannot choose what is downloaded.

    Parameters
    ----------
    source : "default", "deep" or path
    backbone : str or path, optional
        The hub name or folder of the backbone that deep features were trained with. Needed unless
        that is the default one, whose local copy it may name.
    features : callable, optional
        The feature function that a `GazePredictor` was trained with, if it was your own; or a
        `DeepFeatures`, in place of `backbone`.
    device : str, optional
        A torch device for deep features.
    """
    model = read_predictor(source)
    if not isinstance(model, GazePredictor):
        if any(option is not None for option in (backbone, features, device)):
            raise InputError(
                f"backbone, features and device do not apply to a model of kind {model.kind!r}."
            )
        return model
    if backbone is not None:
        if features is not None:
            raise InputError("Pass either backbone= or features=; got both.")
        if not isinstance(model.features, DeepFeatures):
            raise InputError(f"{source} has no deep features, so leave out backbone=.")
        features = dataclasses.replace(model.features, backbone=os.fspath(backbone))
    if features is not None:
        model.check_features(features, "features")
        model.set_params(features=features)
    elif model.features == "custom":
        raise InputError(f"{source} was trained with a feature function. Pass that as features=.")
    elif (name := _unpinned_backbone(model)) is not None:
        which = f"the backbone {name[:200]!r}" if name else "a backbone from a local folder"
        raise InputError(
            f"{source} was trained with {which}, which is opened only if you name it. If you "
            "trust it, pass its name or folder as backbone=."
        )
    return model.set_params(device=device)


def needs_backbone(source: str | os.PathLike[str]) -> bool:
    """Whether `load_model` must be told this model's backbone."""
    return _unpinned_backbone(read_predictor(source)) is not None


def _unpinned_backbone(model: Predictor) -> str | None:
    """What a file calls a backbone that only the user may ask for; "" if it was a folder."""
    features = getattr(model, "features", None)
    if isinstance(features, DeepFeatures) and features.backbone not in PINNED:
        return features.backbone
    return None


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
