"""The scanpaths that are scored against a group: its own, the controls, and other groups'."""

import numpy as np

from .._ragged import Ragged, split_by
from .._types import Indices
from ..data import Design
from ._scores import Group, Tested

CONDITIONS = ("agreement", "random_order", "cross_stimulus", "random")
N_SHUFFLES = 3
N_RANDOM = 100


def groups_of(design: Design, scene: Indices) -> tuple[list[Indices], int | None]:
    """The scene's levels that have several observers, and the fewest candidates in any."""
    members = [scene[part] for part in split_by(design.level[scene])]
    # Leaving out the observer with the most trials leaves the fewest candidates.
    counts = [len(own) - np.bincount(design.subject[own]).max() for own in members]
    usable = [own for own, count in zip(members, counts, strict=True) if count]
    return usable, min(filter(None, counts), default=None)


def pick_other_images(design: Design, rng: np.random.Generator) -> Indices:
    """For each scanpath, one of its level and task on another image, or -1 if there is none.

    It is the same observer's where they saw another image.
    """
    elsewhere = np.full(len(design.subject), -1)
    for keys in ((design.level, design.task), (design.level, design.task, design.subject)):
        for block in split_by(*keys):
            block = block[design.stimulus[block].argsort(kind="stable")]
            stimuli = design.stimulus[block]
            ends = stimuli.searchsorted(stimuli, "right")
            n_others = len(block) - (ends - stimuli.searchsorted(stimuli))
            if n_others[0]:
                elsewhere[block] = block[(ends + rng.integers(n_others)) % len(block)]
    return elsewhere


def set_up(
    design: Design, scene: Indices, own: Indices, elsewhere: Indices, rng: np.random.Generator
) -> tuple[Group, Tested, Indices, Indices]:
    """The group `own` and its tested, with the scanpath and the condition that each stands for.

    Conditions from `len(CONDITIONS)` on are the other levels.
    """
    stimulus, fixations = design.stimulus_of(scene), design.fixations
    subjects, observers = np.unique(design.subject[own], return_inverse=True)
    group = Group(fixations.take(own), observers, stimulus)

    shuffled, random = np.tile(own, N_SHUFFLES), np.tile(own, -(-N_RANDOM // len(own)))
    mixed = fixations.take(shuffled)
    order = np.lexsort((rng.random(len(mixed.points)), mixed.spread(np.arange(len(shuffled)))))
    uniform = fixations.take(random)
    uniform.points[:] = rng.random(uniform.points.shape) * stimulus.size
    parts = [
        (own, 0, group.fixations),
        (shuffled, 1, mixed.with_rows(points=mixed.points[order])),
        (random, 3, uniform),
    ]
    if len(served := own[elsewhere[own] >= 0]):
        borrowed = fixations.take(elsewhere[served])
        sizes = np.array([design.stimuli[code].size for code in design.stimulus[elsewhere[served]]])
        borrowed.points[:] *= borrowed.spread(stimulus.size / sizes)
        parts.append((served, 2, borrowed))
    foreign = scene[design.level[scene] != design.level[own[0]]]
    conditions = [np.full(len(sources), condition) for sources, condition, _ in parts]
    if len(foreign):
        parts.append((foreign, -1, fixations.take(foreign)))
        conditions.append(len(CONDITIONS) + design.level[foreign])

    # A stranger to the group is scored without one of its members too, to keep the scores alike.
    sources = np.concatenate([part[0] for part in parts])
    position = subjects.searchsorted(design.subject[sources]) % len(subjects)
    strangers = subjects[position] != design.subject[sources]
    without = np.where(strangers, rng.integers(len(subjects), size=len(sources)), position)
    tested = Tested(Ragged.join([part[2] for part in parts]), without)
    return group, tested, sources, np.concatenate(conditions)
