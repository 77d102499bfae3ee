"""The shipped model from end to end, and its training kernel."""

import numpy as np
import pytest
from skimage import feature

import scanpath as sp
from scanpath import _ext
from scanpath.models.gaze import _estimator, _tables
from scanpath.models.gaze._readout import N_PLANES, Features

PREDICT = "The default model's `predict` and 100 scanpaths, 800×600"
KERNEL = "Next-fixation likelihood and gradient: one OSIE image"
ROWS, COLUMNS, STRIDE = 50, 67, 72


@pytest.fixture(scope="module")
def photo(osie):
    return osie.stimuli["1009.jpg"].load_image()


def test_predict(race, photo):
    model = sp.load_model("default").set_params(n_jobs=1)

    def run():
        prediction = model.predict(photo, pixels_per_degree=24)
        return prediction.saliency, prediction.sample(100, 10, random_state=0)

    assert len(race(PREDICT, "scanpath", run, rounds=30)[1]) == 100


def test_hog_alone(race, photo):
    def run():
        return feature.hog(photo, cells_per_block=(2, 2), channel_axis=-1)

    assert race(PREDICT, "scikit-image's `hog` alone", run, target=1, rounds=7).size


@pytest.fixture(scope="module")
def problem(osie):
    """Real scanpaths and the shipped tables, with random planes."""
    view, rng = osie.select(stimulus="1009.jpg"), np.random.default_rng(0)
    queries = _estimator._example(view, 0, Features([], (ROWS, COLUMNS)), False).queries
    geometry = _tables.Geometry(ROWS, COLUMNS)
    planes = rng.normal(0, 0.5, (N_PLANES - 1, ROWS, STRIDE)).astype("f4")
    coefficients = rng.normal(0, 0.5, (len(queries.rows), N_PLANES - 2)).astype("f4")
    tables = geometry.tables(sp.load_model("default").weights_)
    return (planes, coefficients, *tables), geometry.gate, queries


def ours(arrays, gate, queries):
    gradients, values = list(map(np.zeros_like, arrays)), np.empty(len(queries.rows))
    scratch = np.empty((ROWS, STRIDE), "f4")
    _ext.gaze.run(arrays, gate, COLUMNS, *queries, scratch, values, gradients, None, None, None)
    return values.sum(), gradients


def test_kernel(race, problem):
    assert np.isfinite(race(KERNEL, "scanpath", lambda: ours(*problem), rounds=200)[0])


def test_kernel_torch(race, problem):
    """All fixations at once. Every index and the gate are prepared outside the timing."""
    torch = pytest.importorskip("torch")
    torch.set_num_threads(1)
    arrays, gate, (cells, rows) = problem
    y, x = np.indices((ROWS, COLUMNS)).reshape(2, -1)
    now = cells[rows[:, 1]]
    offsets = (
        (y - now[:, 1:] + gate.shape[0] // 2) * gate.shape[1] + x - now[:, :1] + gate.shape[1] // 2
    )
    gates, index = (
        torch.tensor(gate.ravel()[offsets]),
        torch.tensor(offsets + rows[:, 2:3] * gate.size),
    )
    n_lags, window, _ = arrays[3].shape
    sources, targets = [], []
    for query, (begin, current) in enumerate(rows[:, :2]):
        for lag, cell in enumerate(cells[begin:current][::-1]):
            wy, wx = y - cell[1] + window // 2, x - cell[0] + window // 2
            inside = np.flatnonzero((wy >= 0) & (wy < window) & (wx >= 0) & (wx < window))
            sources.append((min(lag, n_lags - 1) * window + wy[inside]) * window + wx[inside])
            targets.append(query * len(x) + inside)
    sources, targets = (torch.tensor(np.concatenate(part)) for part in (sources, targets))
    fixated = torch.tensor(rows[:, 4] * COLUMNS + rows[:, 3])
    leaves = [torch.tensor(a, requires_grad=True) for a in (arrays[0][..., :COLUMNS], *arrays[1:])]

    def run():
        planes, coefficients, saccades, returns = leaves[0].flatten(1), *leaves[1:]
        logits = saccades.flatten().index_select(0, index.flatten())
        logits = logits.index_add_(0, targets, returns.flatten().index_select(0, sources))
        logits = torch.addmm(logits.view(gates.shape), coefficients, planes[:-1]).addcmul_(
            gates, planes[-1]
        )
        value = -torch.nn.functional.cross_entropy(logits, fixated, reduction="sum")
        return value.item(), torch.autograd.grad(value, leaves)

    value, gradients = race(KERNEL, "torch, vectorised", run, target=3, rounds=100)
    expected, wanted = ours(*problem)
    np.testing.assert_allclose(value, expected, rtol=1e-5)
    for theirs, own in zip(gradients[1:], wanted[1:], strict=True):
        np.testing.assert_allclose(theirs, own, atol=1e-3)
