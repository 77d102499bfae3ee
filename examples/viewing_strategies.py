"""Find the viewing strategies that matter for a decision, with scanpaths in place of clips.

Usage: python examples/viewing_strategies.py [STUDY]

A tutor sees one scanpath and picks the help for one task, which pays if that was the observer's
task. The learner is never told the task. Without a study, observers are simulated: one group tours
each display clockwise and the other anticlockwise.
"""

import sys

import numpy as np
import pandas as pd

import scanpath as sp


def run(data: sp.GazeData, n_scanpaths: int = 600, seed: int = 0) -> tuple[float, int]:
    """Learn from half of the observers. Return the share of right decisions on the others."""
    rng, labels = np.random.default_rng(seed), data.scanpaths
    usable = np.bincount(data.sequences().scanpath.repeat(data.sequences().lengths)) > 2
    halves = [
        rng.permutation(np.flatnonzero(usable & (data.codes("subject") % 2 == half)))[:n_scanpaths]
        for half in (0, 1)
    ]
    log = pd.DataFrame({"clip": [data.take(i) for i in halves[0]]})
    log["action"] = rng.choice(data.tasks, len(log))
    log["reward"] = 1.0 * (log.action == labels.task.to_numpy()[halves[0]])
    policy = sp.behavior.BehaviorLearner(4, random_state=seed).fit(log)
    hits = [policy.act(data.take(i)) == labels.task[i] for i in halves[1]]
    return float(np.mean(hits)), policy.n_behaviors_


if __name__ == "__main__":
    simulated = sp.datasets.simulated_groups((20, 20), reorder=1)
    study = sp.read(sys.argv[1]) if sys.argv[1:] else simulated
    share, n_strategies = run(study)
    print(f"{n_strategies} strategies; {share:.1%} right, against {1 / len(study.tasks):.1%}")
