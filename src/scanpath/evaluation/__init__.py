"""How good a predictor is, with a floor and a human reference beside every score."""

from ._evaluate import assess, evaluate
from ._named_model import REFERENCES as REFERENCES, name_models as name_models
from ._outside import PredictedScanpaths, SaliencyMaps
from ._results import (
    MAP_METRICS as MAP_METRICS,
    MULTIMATCH_METRICS as MULTIMATCH_METRICS,
    PATH_METRICS as PATH_METRICS,
    SACCADE_METRICS as SACCADE_METRICS,
    TABLES as TABLES,
    Evaluation,
)
from ._scene import AOI_METRICS as AOI_METRICS

__all__ = ["Evaluation", "PredictedScanpaths", "SaliencyMaps", "assess", "evaluate"]
