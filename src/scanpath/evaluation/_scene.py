"""Scoring every model on one stimulus."""

import dataclasses
import functools
import math
from collections.abc import Sequence

import numpy as np

from .._ragged import Ragged, split_by
from .._types import Floats, Indices
from ..aoi import (
    CONDITIONS,
    SCALES,
    AOIModel,
    Group,
    Tested,
    aoi_scores,
    groups_of,
    pick_other_images,
    set_up,
)
from ..data import Design, GazeData
from ..models import (
    MapPrediction,
    Prediction,
    WinnerTakeAll,
    log_likelihoods,
)
from . import _path_scores
from ._center_bias import CenterBiases, shares_of
from ._map_scores import MapScores, Target
from ._named_model import CENTER_BIAS, HUMAN, UNIFORM, NamedModel

AOI_METRICS = ("aoip", "aoit", "aois")
AOI_SCALE = 2


@dataclasses.dataclass
class Scores:
    """One task on one stimulus, by model."""

    stimulus: int
    task: int
    rows: Indices  # of the fixations, in the data's table
    maps: dict[str, MapScores] = dataclasses.field(default_factory=dict)
    paths: dict[str, dict[str, float]] = dataclasses.field(default_factory=dict)
    curves: dict[str, Floats] = dataclasses.field(default_factory=dict)  # (metrics, scales)
    n_off_image: dict[str, int] = dataclasses.field(default_factory=dict)
    # Saccade histograms: the model's, and the human ones to compare them with.
    saccades: dict[str, tuple[Floats, Floats]] = dataclasses.field(default_factory=dict)


class Scorer:
    """What the scenes of one evaluation share."""

    def __init__(
        self,
        design: Design,
        train: GazeData | None,
        n_samples: int,
        winner_take_all: bool,
        seed: int,
    ) -> None:
        self._design, self._n_samples, self._seed = design, n_samples, seed
        self._winner_take_all = winner_take_all
        rng = np.random.default_rng(seed)
        self._elsewhere = pick_other_images(design, rng)
        self._paths = design.data.paths(gaps=True)
        self._durations = np.concatenate(design.data.paths(durations=True))[:, 2]
        self._shuffled = shares_of(design), design.fixations.spread(design.stimulus)
        self._n_amplitudes = _path_scores.count_amplitude_bins(design.stimuli)
        trained = None if train is None else Design(train, "task", max_levels=math.inf)
        self._center_biases = CenterBiases(design, trained)

    def score(self, number: int, models: Sequence[NamedModel]) -> list[Scores]:
        design, scene = self._design, self._design.scenes[number]
        stimulus, results = design.stimulus_of(scene), []
        if stimulus.image is not None and any(model.needs_images for model in models):
            stimulus = dataclasses.replace(stimulus, image=stimulus.load_image())
        for own in (scene[part] for part in split_by(design.level[scene])):
            level, fixations = design.level[own[0]], design.fixations.take(own)
            task, rng = design.levels[level], np.random.default_rng([self._seed, number, level])
            center_bias = MapPrediction(self._center_biases.of(scene, own), stimulus, task)
            predictions = {model.name: model.predict(stimulus, task) for model in models}
            predictions[UNIFORM] = MapPrediction(np.ones(stimulus.size[::-1]), stimulus, task)
            predictions[CENTER_BIAS] = center_bias

            scores = Scores(design.stimulus[own[0]], level, fixations.rows)
            observers = np.unique(design.subject[own], return_inverse=True)[1]
            group = Group(fixations, observers, stimulus)
            first_half = rng.permutation(observers.max() + 1)[observers] % 2 == 0
            self._score_maps(scores, own, group, first_half, predictions, center_bias.saliency)
            if self._n_samples and observers.any():
                self._score_paths(scores, scene, own, group, first_half, predictions, rng)
            results.append(scores)
        return results

    def _score_maps(
        self,
        scores: Scores,
        own: Indices,
        group: Group,
        first_half: np.ndarray,
        predictions: dict[str, Prediction | GazeData],
        center_bias: Floats,
    ) -> None:
        fixations, (shuffled, origins) = group.fixations, self._shuffled
        target = Target(
            group.stimulus, fixations.points, shuffled[origins != scores.stimulus], center_bias
        )
        paths = [self._paths[scanpath] for scanpath in self._design.scanpaths[own]]
        for name, prediction in predictions.items():
            if isinstance(prediction, Prediction):
                sequential = None
                if type(prediction) is not MapPrediction:
                    sequential = log_likelihoods(
                        prediction, paths, self._design.data.first_fixation
                    )
                scores.maps[name] = target.score(prediction.saliency, sequential)
        scores.maps[HUMAN] = target.score_observers(
            *map(fixations.spread, (group.observers, first_half))
        )

    def _score_paths(
        self,
        scores: Scores,
        scene: Indices,
        own: Indices,
        group: Group,
        first_half: np.ndarray,
        predictions: dict[str, Prediction | GazeData],
        rng: np.random.Generator,
    ) -> None:
        humans, durations = group.fixations, self._durations[group.fixations.rows]
        entries = {HUMAN: (Tested(humans, group.observers), durations)}
        start = None
        if self._design.data.first_fixation == "imposed":
            firsts = np.array(
                [self._paths[scanpath][0] for scanpath in self._design.scanpaths[own]]
            )
            firsts = firsts[group.stimulus.contains(firsts)]
            start = np.median(firsts, axis=0) if len(firsts) else None
        for name, prediction in predictions.items():
            given = isinstance(prediction, GazeData)
            samples = (
                prediction
                if isinstance(prediction, GazeData)
                else self._draw(name, prediction, group, start, scores)
            )
            entries[name] = _path_scores.to_tested(samples, group, start, cut=not given)
            scores.n_off_image[name] = samples.n_off_image

        geometry = group.stimulus.pixels_per_degree
        count = functools.partial(_path_scores.saccade_counts, geometry, self._n_amplitudes)
        everyone, half = count(humans), count(humans.take(np.flatnonzero(first_half)))
        for name, (tested, times) in entries.items():
            scores.paths[name] = _path_scores.alignment_scores(tested, times, group, durations)
            scores.paths[name]["return_rate"] = _path_scores.return_rate(tested.fixations, geometry)
            scores.saccades[name] = count(tested.fixations), everyone
        scores.saccades[HUMAN] = half, everyone - half
        self._score_aois(
            scores, scene, own, {name: entry[0] for name, entry in entries.items()}, rng
        )

    def _draw(
        self, name: str, prediction: Prediction, group: Group, start: Floats | None, scores: Scores
    ) -> GazeData:
        plain = name not in (UNIFORM, CENTER_BIAS) and not isinstance(prediction, WinnerTakeAll)
        if self._winner_take_all and plain:
            prediction = WinnerTakeAll(prediction.saliency, group.stimulus, prediction.task)
        n = len(group.observers)
        # A seed of its own keeps a model's scores the same whatever others are beside it.
        rng = np.random.default_rng([self._seed, scores.stimulus, scores.task, 1])
        longest = int(group.fixations.lengths.max())
        return prediction.sample(
            -(-self._n_samples // n) * n, longest, start=start, random_state=rng
        )

    def _score_aois(
        self,
        scores: Scores,
        scene: Indices,
        own: Indices,
        entries: dict[str, Tested],
        rng: np.random.Generator,
    ) -> None:
        """All against the same AOIs, with the paper's cross-stimulus and cross-task controls."""
        design = self._design
        group, controls, _, conditions = set_up(design, scene, own, self._elsewhere, rng)
        names = {CONDITIONS.index("cross_stimulus"): "(another image)"}
        names |= {len(CONDITIONS) + i: f"(task {task})" for i, task in enumerate(design.levels)}
        for code, name in names.items():
            if len(chosen := np.flatnonzero(conditions == code)):
                entries[name] = Tested(controls.fixations.take(chosen), controls.without[chosen])
        fixations, without = zip(*entries.values(), strict=True)
        tested = Tested(Ragged.join(fixations), np.concatenate(without))
        model, scales = AOIModel(random_state=rng, n_jobs=1), np.array(SCALES)
        values = aoi_scores(group, tested, model, scales, groups_of(design, scene)[1])[:, 1:]
        for name, part in zip(
            entries, np.split(values, np.cumsum(list(map(len, without)))), strict=False
        ):
            scores.curves[name] = curves = part.mean(axis=0).reshape(len(AOI_METRICS), -1)
            if name in scores.paths:
                scores.paths[name] = (
                    dict(zip(AOI_METRICS, curves[:, SCALES.index(AOI_SCALE)], strict=True))
                    | scores.paths[name]
                )
