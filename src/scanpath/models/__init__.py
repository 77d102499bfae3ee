"""Models that predict where people will look in a new image, with the rivals and baselines."""

# To add a predictor, import it here: `from ._mine import Mine as Mine`. See `Predictor`.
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
from .detector import HOGDetector
from .gaze import DeepFeatures, GazePredictor, classic_features
from .irl import MaxEntIRL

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
