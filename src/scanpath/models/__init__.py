"""Models that predict where people will look in a new image."""

from ._detector import HOGDetector
from ._irl import MaxEntIRL
from ._load import load_model
from ._prediction import MapPrediction, Prediction
from ._predictor import Predictor

__all__ = ["HOGDetector", "MapPrediction", "MaxEntIRL", "Prediction", "Predictor", "load_model"]
