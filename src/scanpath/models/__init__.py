"""Models that predict where people will look in a new image, with the rivals and baselines."""

from ._baselines import (
    CenterBias,
    CenterDistance,
    Uniform,
    count_places as count_places,
    smooth_places as smooth_places,
)
from ._detector import HOGDetector
from ._gaze import DeepFeatures, GazePredictor, classic_features
from ._grid import stretch as stretch
from ._irl import MaxEntIRL
from ._itti_koch import IttiKoch
from ._judd import Judd
from ._load import KINDS as KINDS, SHIPPED as SHIPPED, load_model, needs_backbone as needs_backbone
from ._observers import OtherObservers
from ._prediction import MapPrediction, Prediction, log_likelihoods as log_likelihoods
from ._predictor import Predictor
from ._renninger import Renninger
from ._winner import WinnerTakeAll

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
