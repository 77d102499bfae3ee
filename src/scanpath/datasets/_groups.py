"""Simulated experiments with a known difference, for checking and planning analyses."""

import numpy as np
import pandas as pd

from .._checks import RandomState, check_float, check_int, check_random_state
from ..data import GazeData
from ..io import read

_SIZE, _PIXELS_PER_DEGREE = (800, 600), 24
_N_PLACES = 5


def simulated_groups(
    n_observers: tuple[int, int] = (10, 10),
    *,
    n_stimuli: int = 10,
    within: bool = False,
    shift: float = 0.0,
    reorder: float = 0.0,
    noise: float = 1.0,
    random_state: RandomState = 0,
) -> GazeData:
    """Simulated observers under the tasks "a" and "b", without images.

    They tour five places on each stimulus, mostly clockwise. Each observer has their own offset,
    scatter and keenness on the tour. The stimuli are the same whatever the seed.

    Parameters
    ----------
    n_observers : (int, int)
        Under each task.
    n_stimuli : int
        How many stimuli everyone sees, each 800 by 600 pixels at 24 pixels per degree.
    within : bool
        Whether the same observers do both tasks.
    shift : float
        Task b looks this many degrees further right.
    reorder : float
        The share of task b's steps that go anticlockwise instead, which changes only the order.
    noise : float
        Task b's scatter over task a's.
    random_state : int or numpy.random.Generator, optional
        The same number gives the same result.

    Returns
    -------
    GazeData
        A scanpath of 6 to 12 fixations for each observer, task and stimulus.

    Examples
    --------
    >>> len(simulated_groups((3, 4), n_stimuli=2))
    14
    """
    counts = [check_int("n_observers", count, high=10_000) for count in n_observers]
    n_stimuli = check_int("n_stimuli", n_stimuli, high=100_000)
    rng = check_random_state(random_state)
    shift = check_float("shift", shift, allow_zero=True)
    reorder = check_float("reorder", reorder, allow_zero=True)
    layout = np.random.default_rng(0).random((n_stimuli, _N_PLACES, 2))
    angles = (np.arange(_N_PLACES) + 0.5 * layout[..., 0]) * 2 * np.pi / _N_PLACES
    places = (5 + 3 * layout[..., 1]) * np.exp(1j * angles)

    task = np.repeat([0, 1], counts)
    first_of_b = 0 if within else counts[0]
    person = np.concatenate([np.arange(counts[0]), first_of_b + np.arange(counts[1])])
    offset = (rng.normal(0, 0.3, (sum(counts), 2)) @ (1, 1j))[person] + shift * task
    scatter = (
        rng.lognormal(np.log(0.7), 0.2, sum(counts))[person] * check_float("noise", noise) ** task
    )
    keenness = rng.uniform(0.5, 0.9, sum(counts))[person]

    viewer, stimulus, index = np.indices((len(task), n_stimuli, 12))
    tour = np.where(rng.random(index.shape) < reorder * task[viewer], -1, 1)
    wander = rng.integers(_N_PLACES, size=index.shape)
    keen = (rng.random(index.shape) < keenness[viewer]) & (index > 0)
    visited = places[stimulus, np.where(keen, tour, wander).cumsum(axis=2) % _N_PLACES]
    points = (
        visited + offset[viewer] + rng.normal(size=(*index.shape, 2)) @ (1, 1j) * scatter[viewer]
    )
    columns = {
        "stimulus": stimulus + 1,
        "subject": np.char.add("simulated-", (person + 1).astype(str))[viewer],
        "task": np.array(["a", "b"])[task[viewer]],
        "x": points.real * _PIXELS_PER_DEGREE + _SIZE[0] / 2,
        "y": points.imag * _PIXELS_PER_DEGREE + _SIZE[1] / 2,
        "duration_ms": rng.lognormal(np.log(240), 0.35, index.shape).round(),
    }
    kept = index < rng.integers(6, 13, (*index.shape[:2], 1))
    frame = pd.DataFrame({name: values[kept] for name, values in columns.items()})
    return read(frame, image_size=_SIZE, pixels_per_degree=_PIXELS_PER_DEGREE)
