import itertools

import numpy as np
import pytest
from Bio import Align
from Bio.Align import substitution_matrices
from dtaidistance import dtw_ndim
from hypothesis import given, strategies as st
from multimatch_gaze import docomparison
from numpy.testing import assert_allclose, assert_array_equal
from rapidfuzz.distance import LCSseq

import scanpath as sp
from scanpath import metrics
from scanpath._reference import align as reference
from scanpath.metrics import _pairwise

SCREEN = (800, 600)


def random_paths(rng, lengths):
    return [rng.uniform((0, 0, 60), (800, 600, 500), (n, 3)).round(1) for n in lengths]


@pytest.fixture(params=["simulated", "osie"])
def paths(request, rng):
    if request.param == "simulated":
        return [path / (3, 3, 1) for path in random_paths(rng, rng.integers(3, 15, 12))]
    osie = sp.read(request.getfixturevalue("real_data") / "osie")
    return osie.select(stimulus=["1001.jpg", "1002.jpg"]).paths(durations=True)[:24]


def cells(path, time_bin=None):
    repeats = 1 if time_bin is None else (path[:, 2] / time_bin + 0.5).astype(int)
    return (path[:, :2] // 50).repeat(repeats, axis=0)


def matrix_of(function, rows, columns):
    return np.array([[function(a, b) for b in columns] for a in rows])


def test_reference_warping_equals_enumeration(rng):
    a, b = random_paths(rng, [4, 3])
    distances = []
    for n_steps in range(3, 6):
        for steps in itertools.product([(1, 0), (0, 1), (1, 1)], repeat=n_steps):
            i, j = np.cumsum([(0, 0), *steps], axis=0).T
            if (i[-1], j[-1]) == (3, 2):
                distances.append(np.hypot(*(a[i, :2] - b[j, :2]).T))
    assert_allclose(reference.dtw(a, b), min(map(sum, distances)))
    assert_allclose(reference.frechet(a, b), min(map(max, distances)))


REFERENCES = [
    ("dtw", {}, reference.dtw),
    ("frechet", {}, reference.frechet),
    ("multimatch", {}, lambda a, b: reference.multimatch(a, b, 1000)),
    ("scanmatch", {}, lambda a, b: reference.scanmatch(cells(a), cells(b), 3.5, 0)),
    (
        "scanmatch",
        {"threshold": 6, "gap": -1.5, "time_bin": 120},
        lambda a, b: reference.scanmatch(cells(a, 120), cells(b, 120), 6, -1.5),
    ),
]


@pytest.mark.parametrize(("metric", "options", "expected"), REFERENCES)
def test_kernels_equal_the_reference(rng, n_jobs, monkeypatch, metric, options, expected):
    monkeypatch.setattr(_pairwise, "_TILE_WORK", 8000)  # several tiles, and several calls
    monkeypatch.setattr(_pairwise, "_SLICE_WORK", 8000)
    paths = random_paths(rng, [3, 30, *rng.integers(3, 12, 9)])
    if metric.endswith("match"):
        options = options | {"screen_size": SCREEN}
    wanted = matrix_of(expected, paths, paths)
    square = metrics.pairwise(paths, metric=metric, n_jobs=n_jobs, **options)
    assert_allclose(square, wanted, rtol=1e-9, atol=1e-9)
    block = metrics.pairwise(paths[:5], paths[2:], metric=metric, n_jobs=n_jobs, **options)
    assert_array_equal(block, square[:5, 2:])
    assert_array_equal(getattr(metrics, metric)(paths[0], paths[1], **options), square[0, 1])


@pytest.mark.parametrize("simplify", [None, (100, 45, 300), (90, 90, 400), (60, 10, 200)])
def test_multimatch_equals_multimatch_gaze(paths, simplify):
    records = [
        np.rec.fromarrays((p / (1, 1, 1000)).T, names="start_x,start_y,duration") for p in paths
    ]
    limits = {}
    if simplify:
        simplify = metrics.Simplification(*simplify)
        limits = {"TAmp": simplify[0], "TDir": simplify[1], "TDur": simplify[2] / 1000}
    ours = metrics.pairwise(paths, metric="multimatch", screen_size=SCREEN, simplify=simplify)
    n_compared = 0
    for i, j in itertools.combinations(range(len(paths)), 2):
        try:
            theirs = docomparison(records[i], records[j], SCREEN, bool(simplify), **limits)
        except IndexError:  # it fails on a scanpath that simplifies to one short saccade
            continue
        assert_allclose(ours[i, j], theirs, atol=1e-9)
        n_compared += 1
    assert n_compared >= 3


def test_dtw_equals_dtaidistance(paths):
    points = [np.ascontiguousarray(path[:, :2]) for path in paths]
    theirs = dtw_ndim.distance_matrix(points, ndim=2, inner_dist="euclidean")
    assert_allclose(metrics.pairwise(paths, metric="dtw"), theirs, atol=1e-9)


@pytest.mark.parametrize(("time_bin", "gap"), [(None, 0), (50, 0), (50, -1), (None, -1e17)])
def test_scanmatch_equals_biopythons_aligner(paths, time_bin, gap):
    letters = "".join(chr(0x100 + cell) for cell in range(192))
    places = np.arange(192) % 16 + 1j * (np.arange(192) // 16)
    table = substitution_matrices.Array(letters, 2, 3.5 - np.abs(places - places[:, None]))
    aligner = Align.PairwiseAligner(mode="global", substitution_matrix=table, gap_score=gap)
    words = ["".join(letters[int(c)] for c in cells(path, time_bin) @ (1, 16)) for path in paths]
    theirs = matrix_of(lambda a, b: aligner.score(a, b) / 3.5 / max(len(a), len(b)), words, words)
    options = {"screen_size": SCREEN, "time_bin": time_bin, "gap": gap}
    assert_allclose(metrics.pairwise(paths, metric="scanmatch", **options), theirs, atol=1e-9)


def test_edit_distance_counts_changes_of_cell():
    a, b = [(10, 10), (200, 10), (799, 599)], [(-50, 100), (900, 600)]
    assert metrics.edit_distance(a, b, screen_size=SCREEN) == 1
    fine = metrics.pairwise([a, b], metric="edit_distance", screen_size=SCREEN, grid=(400, 300))
    assert_array_equal(fine, [[0, 2], [2, 0]])


def test_short_scanpaths_have_a_defined_result_and_are_counted(rng):
    paths = random_paths(rng, [0, 1, 2, 3, 100])
    with pytest.warns(sp.ScanpathWarning, match="21 of the 25 pairs"):
        matrix = metrics.pairwise(paths, metric="multimatch", screen_size=SCREEN)
    assert np.isfinite(matrix[3:, 3:]).all()
    assert np.isnan(matrix[:3]).all()
    assert_allclose(metrics.dtw(paths[1], paths[2]), reference.dtw(paths[1], paths[2]))
    assert np.isnan(metrics.dtw([], []))


def test_multimatch_without_durations(rng):
    a, b, c = random_paths(rng, [5, 6, 7])
    timed = metrics.pairwise([a, b, c], metric="multimatch", screen_size=SCREEN)
    mixed = metrics.pairwise([a, b[:, :2], c], metric="multimatch", screen_size=SCREEN)
    timed[1, :, 4] = timed[:, 1, 4] = np.nan
    assert_array_equal(mixed, timed)


POINTS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=3, max_size=9)


@given(st.lists(POINTS, min_size=1, max_size=6))
def test_properties_hold_with_repeated_points(paths):
    frechet, dtw = (metrics.pairwise(paths, metric=name) for name in ("frechet", "dtw"))
    assert not dtw.diagonal().any()
    assert (frechet <= dtw).all()
    assert (frechet[:, None] <= frechet[:, :, None] + frechet + 1e-12).all()
    similarity = metrics.pairwise(paths, metric="multimatch", screen_size=(3, 3))[..., :4]
    assert ((similarity >= -1e-12) & (similarity <= 1)).all()
    assert_array_equal(similarity.diagonal(), 1)


@given(st.lists(st.lists(st.integers(-1, 2), min_size=1, max_size=12), min_size=1, max_size=5))
def test_aoi_similarity_equals_the_reference_and_rapidfuzz(sequences):
    aoit, aois = metrics.aoi_similarity(sequences)
    assert_allclose(aoit, matrix_of(reference.aoit, sequences, sequences))
    assert_allclose(aois, matrix_of(reference.aois, sequences, sequences))
    a, b = sequences[0], sequences[-1]
    common = LCSseq.similarity([x for x in a if x >= 0], [x for x in b if x >= 0])
    assert_allclose(aois[0, -1], common / max(len(a), len(b)))


def test_aoit_counts_multisets_and_no_gap(build):
    assert metrics.aoi_similarity([[0, 1, 0, 1, 0, 1]], [[0, 1, -1, 0, 1]]).aoit == 2 / 6
    labels = np.array([[0, 1, 2, 0, 1, 2]] * 5).T
    labels[1, 4] = -1
    follows = np.array([0, 1, 1, 0, 1, 0], bool)
    (scores,) = metrics._labels.match_labels(labels, follows, np.arange(3) * 3, [np.c_[0:2]])
    assert_allclose(scores[:, 0, 0] * 3, [[1, 1, 1, 1, 0], [3, 3, 3, 3, 2]])


PATH = [(1, 2), (3, 4), (5, 6)]


@pytest.mark.parametrize(
    ("paths", "options", "message"),
    [
        ([PATH], {"metric": "other"}, "'multimatch', 'scanmatch'"),
        ([PATH], {"metric": "multimatch"}, "needs screen_size"),
        ([PATH], {"metric": "dtw", "grid": (2, 2)}, "got 'grid'"),
        ([PATH], {"metric": "scanmatch", "screen_size": (0, 5)}, "screen_size"),
        ([PATH], {"metric": "scanmatch", "screen_size": SCREEN, "time_bin": 50}, "duration"),
        ([[(1, 2, 1e12)]], {"metric": "scanmatch", "screen_size": SCREEN, "time_bin": 5}, "up to"),
        ([[(1, 2, -1)]], {"metric": "multimatch", "screen_size": SCREEN}, "negative"),
        ([np.ones((6000, 2))], {"metric": "multimatch", "screen_size": SCREEN}, "up to 5,000"),
        ([PATH, [(1, np.nan)]], {"metric": "dtw"}, "Scanpath 1 must have finite"),
        (PATH, {"metric": "dtw"}, r"Scanpath 0 must be \(n, 2\)"),
        ([], {"metric": "dtw"}, "at least one"),
        ([PATH] * 40_000, {"metric": "dtw"}, "at most"),
    ],
)
def test_bad_input(paths, options, message):
    with pytest.raises(sp.InputError, match=message):
        metrics.pairwise(paths, **options)
