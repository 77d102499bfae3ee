"""Opening saved predictors."""

import os

from .._checks import check_choice
from .._errors import InputError
from ..io._model_file import damaged, read_model
from ._baselines import CenterBias, CenterDistance, Uniform
from ._detector import HOGDetector
from ._irl import MaxEntIRL
from ._itti_koch import IttiKoch
from ._judd import Judd
from ._predictor import Predictor
from ._renninger import Renninger

_MODELS = (HOGDetector, MaxEntIRL, Uniform, CenterDistance, CenterBias, IttiKoch, Judd, Renninger)
KINDS: dict[str, type[Predictor]] = {model.kind: model for model in _MODELS}


def load_model(path: str | os.PathLike[str]) -> Predictor:
    """Open a predictor that `save` wrote. No code in the file is run."""
    kind, header, arrays = read_model(path)
    if kind == "aois":
        raise InputError(f"{path} holds AOIs, not a predictor. Open it with load_aois, or --aois.")
    try:
        return KINDS[check_choice("kind", kind, KINDS)].from_saved(header, arrays)
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(path, error) from error
