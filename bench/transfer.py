"""Prints the docs' figures on other data: python bench/transfer.py DATA_FOLDER"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import scanpath as sp

N_FOLDS = 5


def koehler_by_task(data):
    """Bits per fixation of each task's scanpaths, cross-validated by image."""
    names = [name for name, stimulus in data.stimuli.items() if stimulus.image is not None]
    names, rows = np.random.default_rng(0).permutation(names), []
    for fold in range(N_FOLDS):
        held = names[fold::N_FOLDS]
        train, test = data.select(stimulus=np.setdiff1d(names, held)), data.select(stimulus=held)
        tuned = sp.GazePredictor().fit(train)
        models = {
            "shipped": sp.load_model("default"),
            "from nothing": sp.GazePredictor(init=None).fit(train),
        }
        for (task,), own in test.groupby("task"):
            scores = {name: model.score(own) for name, model in models.items()}
            for other in data.tasks:
                relabelled = sp.GazeData.concat(
                    sp.GazeData.from_paths(view.paths(), own.stimuli[name], task=other)
                    for (name,), view in own.groupby("stimulus")
                )
                scores[f"tuned, as {other}"] = tuned.score(relabelled)
            rows.append({"task": task} | scores)
    return pd.DataFrame(rows).groupby("task").mean().round(3)


if __name__ == "__main__":
    warnings.simplefilter("ignore", sp.ScanpathWarning)
    folder = Path(sys.argv[1])
    print(koehler_by_task(sp.read(folder / "koehler")).to_string())
    table = sp.evaluate(["default", "deep"], sp.read(folder / "scenes"), n_samples=0)
    print(table[table["metric"].isin(["auc", "spatial_bits", "next_bits"])].round(3).to_string())
