"""Prints the error rates in the manual: python bench/validity.py DATA_FOLDER [PART ...]

The parts are null, power, intervals, decode, clusters and evaluate. Real observers get labels at
random, so any difference that is found between them is a false one.
"""

import functools
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import scanpath as sp
from scanpath.aoi import Rectangle, Regions
from scanpath.datasets import simulated_groups

N_RUNS, N_FEWER = 1000, 400
# The folder or file, the task, and the geometry.
STUDIES = {
    "koehler": ("koehler", "freeview", (405, 405), 27),
    "osie": ("osie", None, (800, 600), 24),
    "blindspot": ("studies/blindspot_faces.csv", None, (390, 390), 13),
    "recognition": ("studies/recognition_faces.csv", None, (320, 420), 13),
    "interiors": ("interiors", None, (1024, 768), 32),
    "simulated": (None, None, (800, 600), 24),
}
PLANTED = {
    "Nothing": {},
    "A shift of 1°": {"shift": 1.0},
    "Another order alone": {"reorder": 0.5},
    "Twice the scatter": {"noise": 2.0},
}
TRIAL = ["subject", "stimulus", "trial"]


@functools.cache
def stimuli_of(folder, study):
    path, task, size, geometry = STUDIES[study]
    data = sp.read(Path(folder, path), image_size=size, pixels_per_degree=geometry)
    frame = data.select(task=task).to_frame()[[*TRIAL, "index", "x", "y", "duration_ms"]]
    return [part for _, part in frame.groupby("stimulus")]


def chance_per(frame, columns, rng):
    """A uniform number for each row, the same within a combination of the columns."""
    codes = frame.groupby(columns).ngroup().to_numpy()
    return rng.random(codes.max() + 1)[codes]


def null_study(
    folder, seed, study, n, n_images=1, labels="between", trials=0, fixations=0, both=0, late=0
):
    """Group a has the first `n`, and loses the given shares of its trials and fixations."""
    rng = np.random.default_rng(seed)
    if study == "simulated":
        frame = simulated_groups(n, n_stimuli=n_images, random_state=rng).to_frame()
    else:
        parts = stimuli_of(folder, study)
        frame = pd.concat([parts[i] for i in rng.choice(len(parts), n_images, replace=False)])
    rank = pd.factorize(chance_per(frame, ["subject"], rng), sort=True)[0]
    frame, rank = frame[rank < sum(n)], rank[rank < sum(n)]
    by_trial, image = chance_per(frame, TRIAL, rng), pd.factorize(frame["stimulus"])[0]
    in_a = {
        "between": rank < n[0],
        "halves": by_trial < 0.5,
        "rare": by_trial < 0.25,
        "personal": by_trial < 0.05 + 0.5 * chance_per(frame, ["subject"], rng),
        "lists": (rank + image) % 2 == 0,
        "partly": (rank < n[0]) & (by_trial < 0.5),
    }[labels]
    lost = rng.random(len(frame)) < in_a * fixations + both
    lost |= (
        in_a
        & (frame["index"] >= (1 - late) * frame.groupby(TRIAL)["x"].transform("size"))
        & (late > 0)
    )
    frame = frame.assign(task=np.where(in_a, "a", "b"), x=frame["x"].mask(lost))
    frame = frame[~(in_a & (chance_per(frame, TRIAL, rng) < trials))]
    return sp.read(frame, image_size=STUDIES[study][2], pixels_per_degree=STUDIES[study][3])


def design(study, n, n_images=1, labels="between", lose=(0, 0)):
    keys = "study", "n", "n_images", "labels", "trials", "fixations"
    return dict(zip(keys, (study, n, n_images, labels, *lose), strict=True))


LATE_LOSS = design("interiors", (20, 37), 10) | {"late": 0.4}
NULL_DESIGNS = {
    "Koehler, 11 and 11": design("koehler", (11, 11), 10),
    "Koehler, 4 and 4, one image": design("koehler", (4, 4)),
    "Koehler, 6 and 16; the 6 lose 30%": design("koehler", (6, 16), 10, lose=(0.3, 0.3)),
    "Koehler, 16 and 6; the 16 lose 30%": design("koehler", (16, 6), 10, lose=(0.3, 0.3)),
    "Koehler, 6 and 16, two images; the 6 lose 60% of fixations": design(
        "koehler", (6, 16), 2, lose=(0, 0.6)
    ),
    "OSIE, 4 and 11; the 4 lose 30%": design("osie", (4, 11), 10, lose=(0.3, 0.3)),
    "OSIE, 5 and 10, 40 images; the 5 lose 50%": design("osie", (5, 10), 40, lose=(0.5, 0.5)),
    "OSIE, counterbalanced lists; one label loses 30%": design(
        "osie", (7, 8), 10, "lists", (0.3, 0.3)
    ),
    "Koehler, a label on a quarter of the trials": design("koehler", (11, 11), 10, "rare"),
    "Blind spot faces, 6 and 24; the 6 lose 70% of trials": design(
        "blindspot", (6, 24), lose=(0.7, 0)
    ),
    "Recognition faces, 27 and 5; the 27 lose 70% of trials": design(
        "recognition", (27, 5), lose=(0.7, 0)
    ),
    "Recognition faces, each observer's own error rate": design(
        "recognition", (16, 16), labels="personal"
    ),
    "Recognition faces, 8 in both; one label loses 50%": design(
        "recognition", (4, 4), labels="halves", lose=(0.5, 0.5)
    ),
    "Recognition faces, 8 of 32 in both": design("recognition", (8, 24), labels="partly"),
    "Search, 20 and 37; the 20 lose the last 40% of each trial": LATE_LOSS,
    "Simulated, 5 and 40; the 5 lose 50%": design("simulated", (5, 40), 5, lose=(0.5, 0.5)),
}
OTHER_METRICS = {
    "Koehler, 8 and 4": design("koehler", (8, 4), 10),
    "Koehler, 6 and 16; the 6 lose 30% of trials": design("koehler", (6, 16), 10, lose=(0.3, 0)),
    "Koehler, 6 and 16; all lose 20% of fixations": design("koehler", (6, 16), 10) | {"both": 0.2},
}
DECODED = {
    "Koehler, 11 and 11": design("koehler", (11, 11), 20),
    "Koehler, 4 and 18": design("koehler", (4, 18), 20),
    "OSIE, 7 and 8; the 7 lose 40% of fixations": design("osie", (7, 8), 20, lose=(0, 0.4)),
    "Search, 20 and 37; the 20 lose the last 40% of each trial": LATE_LOSS,
    "Recognition faces, 3 and 3": design("recognition", (3, 3)),
    "Recognition faces, 16 and 16": design("recognition", (16, 16)),
    "Recognition faces, a label on a quarter of the trials": design(
        "recognition", (16, 16), labels="rare"
    ),
}


def quietly(function, *arguments, **options):
    with warnings.catch_warnings(action="ignore", category=sp.ScanpathWarning):
        return function(*arguments, **options)


def repeat(function, seeds, **options):
    """The rows that the function returns for each seed."""
    runs = Parallel(-1)(delayed(quietly)(function, seed=seed, **options) for seed in seeds)
    return pd.concat(runs)


def compare(data, seed, **options):
    table = sp.compare(data, n_permutations=999, random_state=seed, n_jobs=1, **options)
    return table.set_index("metric")


def compare_null(folder, seed, options=None, **design):
    return compare(null_study(folder, seed, **design), seed, **options or {})


def compare_simulated(seed, n=(10, 10), lose=0, **options):
    data = simulated_groups(n, random_state=seed, **options)
    if lose:
        frame, rng = data.to_frame(), np.random.default_rng(seed)
        gone = (chance_per(frame, TRIAL, rng) < lose) | (rng.random(len(frame)) < lose)
        frame = frame[~gone | (frame["task"] == "b")]
        data = sp.read(frame, image_size=(800, 600), pixels_per_degree=24)
    return compare(data, seed)


def show(name, *flags):
    """A row of the manual's table: the share of True, by the flags' index."""
    shares = pd.concat([own.groupby(level=0, sort=False).mean() for own in flags])
    print(f"| {name} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)


def null(folder):
    """p ≤ 0.05 for spatial and saccades; then for aoit, aois and scanmatch"""
    for name, design in NULL_DESIGNS.items():
        show(name, repeat(compare_null, range(N_RUNS), folder=folder, **design)["p_value"] <= 0.05)
    ninths = {
        (x, y): Rectangle(x, y, x + 135, y + 135)
        for x, y in 135 * np.mgrid[:3, :3].reshape(2, -1).T
    }
    options = {"metrics": ["aoit", "aois", "scanmatch"], "aois": Regions(ninths)}
    for name, design in OTHER_METRICS.items():
        results = repeat(compare_null, range(N_RUNS), folder=folder, options=options, **design)
        show(name, results["p_value"] <= 0.05)


def planted(name, seeds, **options):
    # The true effect is that of large studies, with other seeds.
    large = repeat(compare_simulated, range(1000, 1020), **options | {"n": (100, 100), "lose": 0})
    results = repeat(compare_simulated, seeds, **options)
    truth = large["effect"].groupby("metric").mean()[results.index]
    show(name, results["p_value"] < 0.05, truth.between(results["ci_low"], results["ci_high"]))


def power(folder):
    """p < 0.05 for spatial and saccades, and how often their intervals cover"""
    for name, options in PLANTED.items():
        for within in (False, True):
            label = f"{name}, {'within' if within else 'between'}"
            planted(label, range(N_FEWER), within=within, **options)


def intervals(folder):
    """The same, in lopsided studies"""
    planted("A shift of 1°; 4 and 4", range(N_FEWER), shift=1, n=(4, 4))
    planted(
        "A shift of 1°; 6 and 16, and the 6 lose 30%", range(N_FEWER), shift=1, n=(6, 16), lose=0.3
    )
    planted("A shift of 1°; 10 and 10, one image", range(N_FEWER), shift=1, n_stimuli=1)


def decode_null(folder, seed, **design):
    found = sp.decode(null_study(folder, seed, **design), n_jobs=1)
    above, below = found.ci_low > found.chance, found.ci_high < found.chance
    return pd.Series({"above": above, "covers": not (above or below), "accuracy": found.accuracy})


def decode(folder):
    """Called better than guessing; the interval covers chance; the mean accuracy"""
    for name, design in DECODED.items():
        show(name, repeat(decode_null, range(N_FEWER), folder=folder, **design))


def cluster_null(folder, seed, **design):
    """Each image's trials are dealt out to the observers again, so that all look alike."""
    data, rng = null_study(folder, seed, **design), np.random.default_rng(seed)
    trials = data.scanpaths
    trials["subject"] = trials.groupby("stimulus")["subject"].transform(rng.permutation)
    frame = data.to_frame().assign(
        subject=trials["subject"].to_numpy().repeat(data.lengths),
        trial=np.arange(len(data)).repeat(data.lengths),
        task="same",
    )
    size, geometry = STUDIES[design["study"]][2:]
    data = sp.read(frame, image_size=size, pixels_per_degree=geometry)
    aois = sp.discover_aois(data, by=(), n_aois=5, n_jobs=1)
    verdict = sp.cluster_observers(data, aois=aois, n_jobs=1).verdict
    return pd.Series({"called": verdict in ("stable", "partly stable")})


def clusters(folder):
    """Called stable or partly stable"""
    for name, options in {
        "4 observers": design("recognition", (2, 2)),
        "12 observers": design("recognition", (6, 6)),
        "32 observers, 8 of whom lose 80% of trials": design("recognition", (8, 24), lose=(0.8, 0)),
        "OSIE, 15 observers, 5 of whom lose 50%": design("osie", (5, 10), 10, lose=(0.5, 0.5)),
    }.items():
        show(name, repeat(cluster_null, range(N_FEWER), folder=folder, **options))


@functools.cache
def held_out(folder):
    osie = sp.read(Path(folder, "osie"))
    return osie.select(split=["validation", "test"]), osie.select(split="train")


def evaluate_some(folder, seed, n_images):
    data, train = held_out(folder)
    chosen = np.random.default_rng(seed).choice(list(data.stimuli), n_images, replace=False)
    train = train.select(stimulus=list(train.stimuli)[:20])
    table = sp.evaluate("default", data.select(stimulus=chosen), train=train, n_jobs=1)
    return table.set_index(["model", "metric"])


def evaluate(folder):
    """The intervals' coverage of the score on 140 held-out images: the mean and the three least"""
    truth = quietly(evaluate_some, folder, 0, 140)["value"]
    for n_images in (3, 5, 10):
        results = repeat(evaluate_some, range(N_FEWER), folder=folder, n_images=n_images)
        results = results[results["ci_high"] - results["ci_low"] > 1e-9]
        covered = truth[results.index].between(results["ci_low"], results["ci_high"])
        shares = covered.groupby(level=[0, 1]).mean().sort_values()
        print(f"| {n_images} | {shares.mean():.1%} | {shares[:3].round(3).to_dict()} |", flush=True)


if __name__ == "__main__":
    from validity import clusters, decode, evaluate, intervals, null, power  # so workers can cache

    for part in null, power, intervals, decode, clusters, evaluate:
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            print(part.__doc__)
            part(sys.argv[1])
