"""Prints the error rates of `compare` in the docs: python bench/validity.py KOEHLER_FOLDER"""

import sys
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import scanpath as sp
from scanpath.datasets import simulated_groups

N_SPLITS, N_STUDIES = 400, 200
PLANTED = {
    "none": {},
    "shift": {"shift": 1.0},
    "order": {"reorder": 0.5},
    "noisier": {"noise": 2.0},
}


def compare(data, seed, by="task", **options):
    with warnings.catch_warnings(action="ignore", category=sp.ScanpathWarning):
        table = sp.compare(data, by, n_permutations=999, random_state=seed, n_jobs=1, **options)
    return table.set_index("metric")


def random_split(frame, sizes, seed):
    """Real observers of one task, in groups drawn at random, on ten images drawn at random."""
    rng = np.random.default_rng(seed)
    subjects = rng.choice(frame["subject"].unique(), sum(sizes), replace=False)
    groups = dict(zip(subjects, np.repeat(["a", "b"], sizes), strict=True))
    stimuli = rng.choice(frame["stimulus"].unique(), 10, replace=False)
    part = frame[frame["subject"].isin(subjects) & frame["stimulus"].isin(stimuli)]
    part = part.assign(group=part["subject"].map(groups))
    data = sp.read(part, image_size=(405, 405), pixels_per_degree=27)
    return compare(data, seed, "group", metrics=["spatial", "saccades", "aoit", "aois"])


def simulated(seed, n_observers=(10, 10), **options):
    return compare(simulated_groups(n_observers, random_state=seed, **options), seed)


def repeat(function, seeds, **options):
    return pd.concat(Parallel(-1)(delayed(function)(seed=seed, **options) for seed in seeds))


def by_metric(values):
    return values.groupby("metric", sort=False).mean().round(3).to_dict()


if __name__ == "__main__":
    free_viewing = sp.read(sys.argv[1]).select(task="freeview").to_frame()
    for sizes in [(11, 11), (8, 4)]:
        results = repeat(random_split, range(N_SPLITS), frame=free_viewing, sizes=sizes)
        print(f"Random splits {sizes}: p < 0.05 in", by_metric(results["p_value"] < 0.05))

    for within in (False, True):
        for name, planted in PLANTED.items():
            options = planted | {"within": within}
            # The true effect is that of large studies, with other seeds.
            large = repeat(simulated, range(1000, 1020), n_observers=(100, 100), **options)
            results = repeat(simulated, range(N_STUDIES), **options)
            truth = large["effect"].groupby("metric").mean()[results.index]
            covered = (results["ci_low"] <= truth) & (truth <= results["ci_high"])
            print(f"{name}, {'within' if within else 'between'}: effect", by_metric(truth))
            print(
                "  p < 0.05 in",
                by_metric(results["p_value"] < 0.05),
                "covered in",
                by_metric(covered),
            )
