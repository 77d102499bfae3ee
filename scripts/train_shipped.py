"""Train a shipped model from nothing, on the `train` split of OSIE.

python scripts/train_shipped.py OSIE_FOLDER default|deep [CACHE_FOLDER]
"""

import sys
from pathlib import Path

import joblib
import numpy as np

import scanpath as sp
from scanpath.models import DeepFeatures

WEIGHTS = Path(__file__).parents[1] / "src" / "scanpath" / "models" / "weights"
N_EPOCHS = {"default": 12, "deep": 8}  # chosen on the validation split


def cached_deep_features(folder: str | None) -> DeepFeatures:
    """The backbone takes most of the time, so its tokens can be kept between runs."""
    plain = DeepFeatures(dtype="bfloat16")
    tokens = joblib.Memory(folder, verbose=0).cache(DeepFeatures._tokens)

    class Cached(DeepFeatures):
        def _tokens(self, pixels: np.ndarray) -> np.ndarray:
            return tokens(plain, np.ascontiguousarray(pixels))

    return Cached()


if __name__ == "__main__":
    folder, name, cache = (*sys.argv[1:], None)[:3]
    study = sp.read(folder)
    features = "classic" if name == "default" else cached_deep_features(cache)
    model = sp.GazePredictor(features, init=None, n_epochs=N_EPOCHS[name], holdout=0, progress=True)
    model.fit(study.select(split="train")).save(WEIGHTS / f"{name}.npz")
