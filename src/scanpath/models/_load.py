"""The kinds of predictor, and opening saved ones."""

import inspect
from pathlib import Path
from typing import Any

from .._checks import check_choice
from .._errors import InputError
from .._storage import BAD_CONTENTS, damaged, read_model
from .._types import PathLike
from ._predictor import Predictor

KINDS: dict[str, type[Predictor]] = {}  # filled by `register`
# Those of Fig. 4 in Mathe & Sminchisescu (2013).
PAPER_MODELS = ("detector", "irl", "itti_koch", "judd", "renninger", "center_distance")
_OTHER_KINDS = {
    "aois": "AOIs, not a predictor. Open it with load_aois, or --aois",
    "behavior": "a policy, not a predictor. Open it with behavior.load_policy",
}
SHIPPED = ("default", "deep")


def register(package: dict[str, Any]) -> None:
    """Make each predictor among a package's names known by its kind, and export it."""
    for name, model in package.items():
        if inspect.isclass(model) and issubclass(model, Predictor) and model is not Predictor:
            if KINDS.setdefault(model.kind, model) is not model:
                raise TypeError(f"{name} needs a kind of its own; {model.kind!r} is taken.")
            if name not in package["__all__"]:
                package["__all__"].append(name)


def load_model(
    source: PathLike,
    *,
    backbone: PathLike | None = None,
    features: Any = None,
    device: str | None = None,
) -> Predictor:
    """Open a shipped predictor, or one that `save` wrote.

    No code in the file is run, and the file cannot choose what is downloaded.

    Parameters
    ----------
    source : "default", "deep" or path
        The name of a shipped model, or an `.npz` file.
    backbone : str or path, optional
        The hub name or folder of the backbone that deep features were trained with. Needed unless
        that is the default one, whose local copy it may name.
    features : callable, optional
        The feature function that a `GazePredictor` was trained with, if it was your own; or a
        `DeepFeatures`, in place of `backbone`.
    device : str, optional
        A torch device for deep features.

    Returns
    -------
    Predictor
        The fitted model, of the class that was saved.

    Examples
    --------
    >>> prediction = load_model("default").predict(np.zeros((90, 120, 3)), pixels_per_degree=10)
    >>> prediction.saliency.shape
    (90, 120)
    """
    return read_predictor(source)._with_features(source, backbone, features, device)


def needs_backbone(source: PathLike) -> bool:
    """Whether `load_model` must be told this model's backbone."""
    return read_predictor(source)._unpinned_backbone() is not None


def read_predictor(source: PathLike) -> Predictor:
    shipped = isinstance(source, str) and source in SHIPPED
    path = Path(__file__).with_name("weights") / f"{source}.npz" if shipped else source
    kind, header, arrays = read_model(path)
    if kind in _OTHER_KINDS:
        raise InputError(f"{path} holds {_OTHER_KINDS[kind]}.")
    try:
        return KINDS[check_choice("kind", kind, KINDS)].from_saved(header, arrays)
    except BAD_CONTENTS as error:
        raise damaged(path, error) from error
