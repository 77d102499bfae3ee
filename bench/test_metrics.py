"""Time per pair, in the matrix of 600 real scanpaths."""

import itertools

import numpy as np
import pytest

from scanpath.metrics import pairwise

SCREEN = (800, 600)
N_PAIRS = 600 * 599 // 2
SCANMATCH = {None: "ScanMatch, per pair", 50: "ScanMatch with durations, per pair"}


@pytest.fixture(scope="module")
def paths(osie):
    return [path for path in osie.paths(durations=True) if len(path) >= 3][:600]


def ours(race, row, paths, metric, **options):
    def run():
        return pairwise(paths, metric=metric, screen_size=SCREEN, n_jobs=1, **options)

    assert np.isfinite(race(row, "scanpath", run, share=N_PAIRS)).all()


def some_pairs(items, n):
    return list(itertools.combinations(items[:: len(items) // n], 2))


def test_multimatch(race, paths):
    ours(race, "MultiMatch, per pair", paths, "multimatch")


def test_multimatch_gaze(race, paths):
    compare = pytest.importorskip("multimatch_gaze").docomparison
    names = "start_x,start_y,duration"
    pairs = some_pairs([np.rec.fromarrays((p / (1, 1, 1000)).T, names=names) for p in paths], 20)

    def run():
        return [compare(a, b, SCREEN) for a, b in pairs]

    values = race("MultiMatch, per pair", "multimatch-gaze", run, target=300, share=len(pairs))
    assert np.isfinite(values).all()


@pytest.mark.parametrize("time_bin", SCANMATCH)
def test_scanmatch(race, paths, time_bin):
    ours(race, SCANMATCH[time_bin], paths, "scanmatch", time_bin=time_bin)


@pytest.mark.parametrize("time_bin", SCANMATCH)
def test_scanmatch_biopython(race, paths, time_bin):
    align = pytest.importorskip("Bio.Align")
    places = np.arange(192) % 16 + 1j * (np.arange(192) // 16)
    table = 3.5 - np.abs(places - places[:, None])
    aligner = align.PairwiseAligner(mode="global", substitution_matrix=table, gap_score=0)
    # Arrays of cell numbers are its fastest input.
    words = [
        (path[:, :2] // 50 @ (1, 16))
        .astype(np.int32)
        .repeat((path[:, 2] / time_bin + 0.5).astype(int) if time_bin else 1)
        for path in paths
    ]
    pairs = some_pairs(words, 150)

    def run():
        return [aligner.score(a, b) for a, b in pairs]

    assert min(race(SCANMATCH[time_bin], "Biopython", run, target=10, share=len(pairs))) >= 0


def test_dtw(race, paths):
    ours(race, "DTW, per pair", paths, "dtw")


def test_dtw_dtaidistance(race, paths):
    peer = pytest.importorskip("dtaidistance.dtw_ndim")
    points = [np.ascontiguousarray(path[:, :2]) for path in paths]

    def run():
        return peer.distance_matrix_fast(points, 2, parallel=False, inner_dist="euclidean")

    theirs = race("DTW, per pair", "dtaidistance", run, target=2, share=N_PAIRS)
    np.testing.assert_allclose(pairwise(paths, metric="dtw"), theirs)
