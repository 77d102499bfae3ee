"""Recognise labelled actions, leaving one person out: coupled HMMs against plain ones.

Usage: python examples/silhouettes.py original_masks.mat

The file is that of the Weizmann actions (Gorelick, Blank, Shechtman, Irani & Basri 2007).
"""

import sys
from collections.abc import Callable
from functools import cache
from itertools import compress, product
from typing import Any

import numpy as np
from scipy import io, ndimage

import scanpath as sp

SIDE = 90
# Each fold picks its settings on its training people: the order of the flow's basis, whether
# frames are centred before flow is taken, and the frames of prior.
VIEWS = [(2, False), (4, False), (4, True)]
SETTINGS = list(product(VIEWS, (10, 300)))
Motion = sp.behavior.Motion


def clip_of(masks: Any, centred: bool) -> sp.behavior.Clip:
    """Follow the centroid with a box, and mirror people who move leftwards."""
    frames = np.moveaxis(masks, 2, 0) > 0
    centers = np.array([ndimage.center_of_mass(frame)[::-1] for frame in frames])
    if centers[-1, 0] < centers[0, 0] - 20:
        return clip_of(masks[:, ::-1], centred)
    clip = sp.behavior.Clip(frames, np.hstack([centers - SIDE / 2, np.full_like(centers, SIDE)]))
    return sp.behavior.Clip(clip.pairs()[0]) if centred else clip


def coupled(train: list[Motion], test: list[Motion], prior_frames: float) -> Any:
    model = sp.behavior.CoupledHMM(prior_frames=prior_frames, max_iter=10)
    return model.fit(train).score_samples(test)


def plain(train: list[Motion], test: list[Motion], prior_frames: float) -> Any:
    """With as many states as the dynamics chain, and the same kind of prior."""
    rows = [np.hstack(clip[:2]) for clip in train]
    points = np.vstack(rows)
    prior = 0.9 * np.cov(points.T) + 0.1 * np.diag(points.var(axis=0))
    model = sp.hmm.GaussianHMM(
        4, covariance_prior=prior, covariance_prior_weight=prior_frames, random_state=0
    ).fit(points, list(map(len, rows)))
    return [model.score(np.hstack(clip[:2])) for clip in test]


def main(path: str) -> None:
    masks = io.loadmat(path)["original_masks"][0, 0]
    people, actions = np.array([name.rstrip("12").split("_") for name in masks.dtype.names]).T
    motions = {}
    for order, centred in VIEWS:
        features = sp.behavior.MotionFeatures(order, order + 2, rescale=False)
        found = [features(clip_of(masks[name], centred)) for name in masks.dtype.names]
        # In centred frames the median flow, the last two features, is always 0.
        motions[order, centred] = [Motion(m[0][:, : -2 if centred else None], m[1]) for m in found]

    @cache
    def hits(model: Callable[..., Any], view: Any, prior: float, unseen: frozenset[str]) -> Any:
        """Mark the clips of the unseen people that models of everyone else get right."""
        test, names = np.isin(people, list(unseen)), np.unique(actions)
        tested = list(compress(motions[view], test))
        scores = [
            model(list(compress(motions[view], ~test & (actions == name))), tested, prior)
            for name in names
        ]
        right = test.copy()
        right[test] = names[np.argmax(scores, axis=0)] == actions[test]
        return right

    for model in coupled, plain:
        n_right = 0
        for person in np.unique(people):
            inner = [
                sum(
                    hits(model, *setting, frozenset([person, other]))[people == other].sum()
                    for other in set(people) - {person}
                )
                for setting in SETTINGS
            ]
            n_right += hits(model, *SETTINGS[np.argmax(inner)], frozenset([person])).sum()
        print(f"{model.__name__}: {n_right} of {len(people)}")


if __name__ == "__main__":
    main(sys.argv[1])
