"""Models that predict where people will look in a new image, with the rivals and baselines."""

from ._grid import stretch as stretch
from ._load import (
    KINDS as KINDS,
    PAPER_MODELS as PAPER_MODELS,
    SHIPPED as SHIPPED,
    load_model,
    needs_backbone as needs_backbone,
    register,
)
from ._prediction import MapPrediction, Prediction, log_likelihoods as log_likelihoods
from ._predictor import Predictor
from ._winner import WinnerTakeAll

# The predictors, in the order that messages list them. To add one, import it here, as in
# `from ._mine import Mine as Mine`. `Predictor` says what its file must hold.
# isort: off
from .gaze import DeepFeatures, GazePredictor, classic_features
from .detector import HOGDetector
from .irl import MaxEntIRL
from .baselines import (
    BANDWIDTH as BANDWIDTH,
    CENTER_SHARE as CENTER_SHARE,
    CenterBias,
    CenterDistance,
    IttiKoch,
    Judd,
    OtherObservers,
    Renninger,
    Uniform,
    count_places as count_places,
    mix as mix,
    smooth_places as smooth_places,
)
# isort: on

__all__ = [
    "CenterBias",
    "CenterDistance",
    "DeepFeatures",
    "GazePredictor",
    "HOGDetector",
    "IttiKoch",
    "Judd",
    "MapPrediction",
    "MaxEntIRL",
    "OtherObservers",
    "Prediction",
    "Predictor",
    "Renninger",
    "Uniform",
    "WinnerTakeAll",
    "classic_features",
    "load_model",
]

register(globals())
