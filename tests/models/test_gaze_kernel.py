"""The next-fixation kernel against its reference, and the whole gradient against differences."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose

from scanpath import _ext
from scanpath._execution import Execution
from scanpath._reference import gaze as reference
from scanpath.models.gaze import _training
from scanpath.models.gaze._readout import Features
from scanpath.models.gaze._softmax import Queries


def random_terms(rng, rows, columns):
    table = 2 * rows, 2 * (columns + -columns % 8)
    shapes = (4, rows, columns), (3,), table, (3, 5, 5), table
    *terms, gate = (rng.normal(size=shape).astype("f4").astype("f8") for shape in shapes)
    return reference.Terms(*terms), gate


def test_the_reference_equals_a_cell_by_cell_sum_and_finite_differences(rng):
    terms, gate = random_terms(rng, 3, 6)
    history, target = np.array([(5, 2), (1, 1), (-1, -1), (0, 0), (2, 1), (4, 0)]), np.array([1, 2])
    logits = np.zeros((3, 6))
    for y, x in np.ndindex(3, 6):
        offset = y + 3, x - 4 + 8
        logits[y, x] = terms.coefficients @ terms.planes[:3, y, x] + terms.saccades[offset]
        logits[y, x] += gate[offset] * terms.planes[3, y, x]
        for lag, (ex, ey) in [(0, (2, 1)), (1, (0, 0)), (2, (1, 1)), (2, (5, 2))]:
            if abs(x - ex) <= 2:
                logits[y, x] += terms.returns[lag, y - ey + 2, x - ex + 2]
    assert_allclose(
        reference.log_density(terms, gate, history), logits - np.log(np.exp(logits).sum())
    )

    gradient = reference.gradient(terms, gate, history, target)
    for name, value in terms._asdict().items():
        nudge = 1e-6 * rng.normal(size=value.shape)
        up, down = (
            reference.log_density(terms._replace(**{name: value + d}), gate, history)
            for d in (nudge, -nudge)
        )
        assert_allclose((up - down)[2, 1] / 2, (getattr(gradient, name) * nudge).sum(), rtol=1e-5)


def check_kernel(rng, rows, columns, length):
    terms, gate = random_terms(rng, rows, columns)
    history, target = rng.integers((columns, rows), size=(length, 2)), rng.integers((columns, rows))
    history[:-1][rng.random(length - 1) < 0.2] = -1
    planes = np.pad(terms.planes, [(0, 0), (0, 0), (0, -columns % 8)])
    tables = np.array([0 * terms.saccades, terms.saccades])
    arrays = [a.astype("f4") for a in (planes, terms.coefficients[None], tables, terms.returns)]
    gradients, density = list(map(np.zeros_like, arrays)), np.empty_like(arrays[0][:1])
    value, drawn, uniform = np.empty(1), np.empty(1, np.intp), rng.random(1)
    cells, query = np.vstack([(0, 0), history]), np.array([[1, length, 1, *target]])
    _ext.gaze.run(
        arrays, gate.astype("f4"), columns, cells, query, np.empty_like(density[0]), value,
        gradients, density, uniform, drawn,
    )  # fmt: skip

    expected = reference.log_density(terms, gate, history)
    assert_allclose(density[0, :, :columns], expected, atol=1e-4)
    assert_allclose(value, expected[target[1], target[0]], atol=1e-4)
    assert divmod(drawn[0], planes.shape[2])[::-1] == reference.draw(expected, uniform[0])
    ours = gradients[0][..., :columns], gradients[1][0], gradients[2][1], gradients[3]
    for part, wanted in zip(ours, reference.gradient(terms, gate, history, target), strict=True):
        assert_allclose(part, wanted, atol=1e-4)


@pytest.mark.parametrize("shape", [(1, 1, 1), (7, 8, 3), (20, 27, 40)])
def test_the_kernel_equals_the_reference(rng, build, shape):
    check_kernel(rng, *shape)


@given(st.integers(1, 12), st.integers(1, 20), st.integers(1, 8), st.integers(0, 999))
def test_any_grid_and_history(rows, columns, length, seed):
    check_kernel(np.random.default_rng(seed), rows, columns, length)


def test_every_weights_gradient_equals_finite_differences(rng):
    examples = []
    for task, (rows, columns) in enumerate([(9, 13), (12, 7)]):
        grids = [rng.integers(-60, 60, shape, np.int8) for shape in [(3, 4, 5), (rows, columns, 2)]]
        paths = [rng.integers((columns, rows), size=(length, 2)) for length in (2, 12, 6)]
        paths[1][4] = -1
        fixated = np.vstack([paths[0], paths[2]])
        examples.append(
            _training.Example(Features(grids, (rows, columns)), task, Queries.along(paths), fixated)
        )
    weights = _training.initial_weights([5, 2], rng)
    weights |= {f"task_{name}": np.zeros((2, *weights[name].shape)) for name in _training.PER_TASK}
    weights = {name: (w + rng.normal(0, 0.1, w.shape)).astype("f4") for name, w in weights.items()}
    likelihood = _training.Likelihood(examples, Execution(1))
    for name, gradient in likelihood.gradient(weights, examples).items():
        nudge = (0.002 * gradient / np.linalg.norm(gradient)).astype("f4")
        up, down = (
            likelihood.value(weights | {name: weights[name] + d}, examples) for d in (nudge, -nudge)
        )
        assert_allclose((up - down) / 2, (gradient * nudge).sum(), rtol=0.03, err_msg=name)
