"""Learn four commands from unlabelled clips of a pointing hand (Hoey 2004, slides 18 to 20).

Usage: python examples/robot_control.py FOLDER

FOLDER has a subfolder of clips for each gesture, as EgoGestAR does. The learner is given each
clip's motion and never its name.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import scanpath as sp

SWIPES = ["left", "right", "up", "down"]
Gestures = dict[str, list[sp.behavior.Motion]]


def load(folder: Path, names: list[str]) -> Gestures:
    features = sp.behavior.MotionFeatures()
    return {name: [features(p) for p in sorted((folder / name).glob("*.mp4"))] for name in names}


def run(
    gestures: Gestures, right: dict[str, str], seed: int, n_tries: int, n_behaviors: int
) -> tuple[float, int]:
    """Train on 12 clips of each gesture. Return the share of right actions on the rest."""
    rng, actions = np.random.default_rng(seed), sorted(set(right.values()))
    rows: list[Any] = []
    held_out = []
    for name, clips in gestures.items():
        order = rng.permutation(len(clips))
        held_out += [(clips[i], right[name]) for i in order[12:]]
        for i in order[:12]:
            tried = rng.choice(actions, n_tries, replace=False).tolist()
            rows += [(clips[i], action, float(action == right[name])) for action in tried]
    log = pd.DataFrame(rows, columns=["clip", "action", "reward"]).sample(frac=1, random_state=seed)
    policy = sp.behavior.BehaviorLearner(n_behaviors, random_state=seed).fit(log)
    hits = [policy.act(clip) == action for clip, action in held_out]
    return float(np.mean(hits)), policy.n_behaviors_


def main(folder: Path) -> None:
    gestures, own = load(folder, SWIPES), {name: f"go {name}" for name in SWIPES}
    experiments = {
        "Two actions per clip, from six behaviours": (own, 2, 6),
        "One action per clip, from six behaviours": (own, 1, 6),
        "Two actions per clip, from two behaviours": (own, 2, 2),
        "Up and down both mean stop": (own | {"up": "stop", "down": "stop"}, 2, 6),
    }
    for title, (right, *settings) in experiments.items():
        shares, counts = np.array([run(gestures, right, seed, *settings) for seed in range(12)]).T
        wanted = len(set(right.values()))
        ended = f"{(counts == wanted).sum()} of 12 runs end with {wanted} behaviours"
        print(f"{title}: {shares.mean():.1%} right; {ended}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
