"""A robot that may ask for a gesture again: the POMDP against its MDP approximation.

Usage: python examples/ask_again.py FOLDER

FOLDER is as for robot_control.py. Of each gesture's 16 clips, 8 train the behaviours, 4 give the
observation model and 4 are scored. A training clip is tried with every move.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from robot_control import SWIPES, Gestures, load

import scanpath as sp

NAMES = [*SWIPES, "carret", "circlecc", "del", "square", "star", "tick"]
RIGHT, WRONG, ASK = 1.0, -5.0, -0.2


def log_of(gestures: Gestures, part: slice) -> pd.DataFrame:
    return pd.DataFrame(
        {"clip": clip, "action": move, "reward": RIGHT if move == name else WRONG}
        for name, clips in gestures.items()
        for clip in clips[part]
        for move in gestures
    )


def episode(agent: sp.behavior.Agent, name: str, clips: list[sp.behavior.Motion]) -> float:
    """The undiscounted reward. Once the clips run out, they are shown again."""
    agent.reset()
    for n_asked in range(50):
        if (action := agent.act(clips[n_asked % len(clips)])) != "ask again":
            return n_asked * ASK + (RIGHT if action == name else WRONG)
    return 50 * ASK


def run(gestures: Gestures, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    gestures = {name: [c[i] for i in rng.permutation(len(c))] for name, c in gestures.items()}
    learner = sp.behavior.BehaviorLearner(15, random_state=seed).fit(log_of(gestures, slice(8)))
    held_out, earned = log_of(gestures, slice(8, 12)), {}
    for method in "point-based", "qmdp", "mdp":
        agent = learner.plan(held_out, repeat={"ask again": ASK}, method=method, time_limit=1)
        rewards = [
            episode(agent, name, clips[first:] + clips[12:first])
            for name, clips in gestures.items()
            for first in range(12, len(clips))
        ]
        earned[method] = float(np.mean(rewards))
    return earned


def main(folder: Path, n_splits: int = 30) -> None:
    gestures = load(folder, NAMES)
    table = pd.DataFrame(run(gestures, seed) for seed in range(n_splits))
    table["point-based less mdp"] = table["point-based"] - table["mdp"]
    print(table.agg(["mean", "sem", "min"]).round(3))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
