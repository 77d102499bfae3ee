import mahotas
import numpy as np
import pandas as pd
import pytest

import scanpath as sp


@pytest.mark.parametrize("entrant", ["scanpath", "mahotas"])
def test_zernike(race, entrant):
    image = np.random.default_rng(0).random((128, 128))
    entrants = {
        "scanpath": lambda: sp.features.zernike(image, 8),
        "mahotas": lambda: mahotas.features.zernike_moments(image, 64, 8, cm=(63.5, 63.5)),
    }
    race("Zernike projection: 128×128, order 8", entrant, entrants[entrant], target=100, rounds=50)


def test_acting(race, real_data, known_time):
    clips = pd.read_csv(real_data / "gestures" / "index.csv").query("label in ['left', 'up']")
    paths = [real_data / "gestures" / name for name in clips.file]
    rewards = 1.0 * (clips.label.to_numpy() == (actions := np.resize(["left", "up"], len(paths))))
    policy = sp.behavior.BehaviorLearner().fit(
        {"clip": paths, "action": actions, "reward": rewards}
    )
    row = "Acting on a 160×120 video file"
    race(row, "scanpath", lambda: list(map(policy.act, paths)), share=len(paths), rounds=3)
    known_time(row, "The clip's running time", (clips.frames / clips.fps).mean(), target=10)
