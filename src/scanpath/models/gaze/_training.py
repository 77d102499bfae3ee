"""Maximum likelihood by Adam, over minibatches of images."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..._execution import Execution
from ..._types import Indices, Singles
from . import _readout, _softmax, _tables
from ._readout import SALIENCY, Features, Readout, Weights
from ._softmax import Queries, Softmax
from ._tables import Tables

BATCH = 8
_SHARES = 4  # a batch is summed in this many fixed parts, whatever the threads
_SALIENCY_WEIGHT = 1.0
_DROPOUT = 0.3
_RATE = 0.008
_DECAY = 3.0  # of the input weights, per unit of learning rate
_PATIENCE = 8
# These have few weights and far to go, and they are what a new task or lab changes most.
_FAST = {
    "center": 5,
    "amplitude": 5,
    "direction": 2,
    "first_direction": 2,
    "momentum": 2,
    "returns": 3,
    "by_step": 3,
}
# Tasks share the rest.
PER_TASK = (*_FAST, "output", "hidden_bias")
_TASK_DECAY = 1.0
_FINE_TUNING_RATE = 0.15  # for the readout


class Example(NamedTuple):
    """One task on one image."""

    features: Features
    task: int
    queries: Queries
    fixated: Indices  # (n, 2) cells of all scored fixations


def initial_weights(channels: Sequence[int], rng: np.random.Generator) -> Weights:
    return (
        _readout.initial_weights(channels, rng)
        | _tables.initial_weights()
        | _softmax.initial_weights()
    )


def of_task(weights: Mapping[str, Singles], task: int) -> Weights:
    """The shared weights plus one task's own."""
    shared = {name: value for name, value in weights.items() if not name.startswith("task_")}
    return shared | {name: shared[name] + weights[f"task_{name}"][task] for name in PER_TASK}


class Likelihood:
    """Of the next fixation, plus that of the map alone."""

    def __init__(self, examples: Iterable[Example], run: Execution) -> None:
        self._geometry = _tables.Geometry(*np.max([e.features.shape for e in examples], axis=0))
        self._map = partial(run.map, local=True)

    def _prepare(
        self, weights: Weights, examples: Sequence[Example]
    ) -> dict[int, tuple[Weights, Tables]]:
        own = {task: of_task(weights, task) for task in sorted({e.task for e in examples})}
        return {task: (values, self._geometry.tables(values)) for task, values in own.items()}

    def value(self, weights: Weights, examples: Sequence[Example]) -> float:
        """Per fixation."""
        tasks = self._prepare(weights, examples)

        def total(example: Example) -> float:
            own, tables = tasks[example.task]
            readout = Readout(own, example.features)
            values = Softmax(own, readout, self._geometry, tables).log_likelihoods(example.queries)
            return values.sum() + _map_likelihood(readout.planes[SALIENCY], example.fixated)[0]

        return sum(self._map(total, examples)) / sum(len(e.fixated) for e in examples)

    def gradient(self, weights: Weights, examples: Sequence[Example], seed: Any = None) -> Weights:
        """Of `value`. With a `seed`, features are dropped at random."""
        tasks = self._prepare(weights, examples)

        def share(number: int) -> dict[int, tuple[Weights, Tables]]:
            rng = None if seed is None else np.random.default_rng([*seed, number])
            sums: dict[int, tuple[Weights, Tables]] = {}
            for example in examples[number::_SHARES]:
                own, tables = tasks[example.task]
                if example.task not in sums:
                    sums[example.task] = {}, Tables(*map(np.zeros_like, tables))
                readout = Readout(own, example.features, _DROPOUT if rng else 0, rng)
                softmax = Softmax(own, readout, self._geometry, tables)
                _, gradient, planes, hidden = softmax.gradient(
                    example.queries, sums[example.task][1]
                )
                planes[SALIENCY] = _map_likelihood(readout.planes[SALIENCY], example.fixated)[1]
                _add(sums[example.task][0], gradient | readout.backward(planes, hidden))
            return sums

        parts = list(self._map(share, range(_SHARES)))
        total = {name: np.zeros_like(value) for name, value in weights.items()}
        for task in tasks:
            gradient: Weights = {}
            for own, tables in (part[task] for part in parts if task in part):
                _add(gradient, own | tables._asdict())
            gradient |= self._geometry.backward(
                Tables(gradient.pop("saccades"), gradient.pop("returns"))
            )
            _add(total, gradient)
            for name in PER_TASK:
                total[f"task_{name}"][task] = gradient[name]
        count = sum(len(example.fixated) for example in examples)
        return {name: value / np.float32(count) for name, value in total.items()}


def _add(totals: Weights, more: Mapping[str, Singles]) -> None:
    for name, value in more.items():
        if name in totals:
            totals[name] += value
        else:
            totals[name] = value


def _map_likelihood(logits: Singles, fixated: Indices) -> tuple[float, Singles]:
    """The weighted log likelihood of the cells under a softmax, and its gradient."""
    weights = np.exp(np.maximum(logits - logits.max(), -50))
    errors = weights * (-len(fixated) / weights.sum())
    np.add.at(errors, (fixated[:, 1], fixated[:, 0]), 1)
    value = np.log(weights[fixated[:, 1], fixated[:, 0]] / weights.sum(), dtype=np.float64).sum()
    return _SALIENCY_WEIGHT * float(value), _SALIENCY_WEIGHT * errors


def train(
    start: Weights,
    examples: Sequence[Example],
    held_out: Sequence[Example],
    *,
    n_epochs: int,
    fine_tune: bool,
    seed: int,
    run: Execution,
) -> tuple[Weights, int]:
    """The weights of the epoch that did best on `held_out`, or else of the last, and that epoch."""
    rng, weights = np.random.default_rng(seed), {name: w.copy() for name, w in start.items()}
    n_batches = -(-len(examples) // BATCH)
    optimizer = _Adam(start, fine_tune)
    with run.track("Training", n_epochs) as advance, run.keeping_threads(_SHARES) as threads:
        likelihood = Likelihood([*examples, *held_out], threads)

        def run_epoch(epoch: int, order: Indices) -> tuple[Weights, Any, float]:
            for number, batch in enumerate(np.array_split(order, n_batches)):
                step = (epoch - 1) * n_batches + number
                gradient = likelihood.gradient(weights, [examples[i] for i in batch], (seed, step))
                optimizer.update(weights, gradient, step, n_epochs * n_batches)
            value = likelihood.value(weights, held_out) if held_out else epoch
            return weights, optimizer.moments, value

        best = (likelihood.value(start, held_out) if held_out else -np.inf), start, 0
        for epoch in range(1, n_epochs + 1):
            state = run.once(
                f"Epoch {epoch}", partial(run_epoch, epoch, rng.permutation(len(examples)))
            )
            weights, optimizer.moments, value = state
            advance(1)
            if value > best[0]:
                best = value, {name: w.copy() for name, w in weights.items()}, epoch
            elif (epoch - best[2]) * min(n_batches, 5) >= 5 * _PATIENCE:
                break
    return best[1], best[2]


class _Adam:
    """With a falling rate, and decay towards zero or, in fine-tuning, the starting weights."""

    def __init__(self, start: Weights, fine_tune: bool) -> None:
        self.moments = {name: np.zeros((2, *w.shape), np.float32) for name, w in start.items()}
        self._anchors = start if fine_tune else dict.fromkeys(start, np.float32(0))
        self._rates, self._decays = {}, {}
        for name, value in start.items():
            own = name.startswith("task_")
            slow = _FINE_TUNING_RATE if fine_tune else 1
            rate = _FAST.get(
                name.removeprefix("task_"), slow * (0.3 if name.startswith("input") else 1)
            )
            self._rates[name] = 0 if own and len(value) == 1 else _RATE * rate * (0.5 if own else 1)
            self._decays[name] = _TASK_DECAY if own else _DECAY if name.startswith("input") else 0

    def update(self, weights: Weights, gradient: Weights, step: int, n_steps: int) -> None:
        schedule = min((step + 1) / 10, 1) * (1 + np.cos(np.pi * step / n_steps)) / 2
        correction = np.sqrt(1 - 0.99 ** (step + 1)) / (1 - 0.9 ** (step + 1))
        for name, (mean, square) in self.moments.items():
            mean += 0.1 * (gradient[name] - mean)
            square += 0.01 * (gradient[name] ** 2 - square)
            # The floor keeps weights that few fixations inform from moving as fast as the rest.
            change = mean / (np.sqrt(square) + 1e-4) * np.float32(correction)
            change -= self._decays[name] * (weights[name] - self._anchors[name])
            weights[name] += np.float32(schedule * self._rates[name]) * change
