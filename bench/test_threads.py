"""Long jobs on two cores, beside the same jobs on one."""

import pytest

import scanpath as sp


def first(data, n_images):
    return data.select(stimulus=list(data.stimuli)[:n_images])


JOBS = {
    "The AOIs of OSIE": lambda osie, n_jobs: sp.discover_aois(osie, n_jobs=n_jobs),
    "Analysing 300 images": lambda osie, n_jobs: sp.analyze(first(osie, 300), n_jobs=n_jobs),
    "MultiMatch of OSIE's 9,000 scanpaths with 1,000": lambda osie, n_jobs: sp.metrics.pairwise(
        paths := osie.paths(),
        paths[:1000],
        metric="multimatch",
        screen_size=(800, 600),
        n_jobs=n_jobs,
    ),
    "Training the detector on OSIE": lambda osie, n_jobs: sp.HOGDetector(n_jobs=n_jobs).fit(osie),
    "Training `GazePredictor` on 100 images, 12 epochs": lambda osie, n_jobs: sp.GazePredictor(
        init=None, n_epochs=12, n_jobs=n_jobs
    ).fit(first(osie, 100)),
    "Training IRL on 40 images, 6 iterations": lambda osie, n_jobs: sp.MaxEntIRL(
        max_iter=6, n_jobs=n_jobs
    ).fit(first(osie, 40)),
}


@pytest.mark.filterwarnings("ignore::scanpath.ScanpathWarning")
@pytest.mark.parametrize("n_cores", [1, 2])
@pytest.mark.parametrize("job", JOBS)
def test_long_job(race, osie, job, n_cores):
    entrant, target = ("scanpath", None) if n_cores == 2 else ("Itself on one core", 1.8)
    row = f"{job}, on two cores"
    JOBS[job](first(osie, 6), n_cores)  # so that neither pays for the imports
    race(row, entrant, lambda: JOBS[job](osie, n_cores), target=target, n_cores=n_cores, rounds=1)
