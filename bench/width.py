"""Time public functions on shapes that nothing was tuned on, and say how much is kernel time.

Usage: python bench/width.py

Each case runs on a tiny, a usual and a ten-times input, on one thread, with simulated data.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import ndimage, sparse
from threadpoolctl import threadpool_limits

import scanpath as sp
from scanpath import _ext

rng, folder, in_kernels = np.random.default_rng(0), Path(tempfile.mkdtemp()), [0.0]


def timed(function):
    def call(*arguments, **options):
        began = time.perf_counter()
        result = function(*arguments, **options)
        in_kernels[0] += time.perf_counter() - began
        if isinstance(function, type):
            methods = [name for name in vars(function) if callable(getattr(result, name))]
            return SimpleNamespace(**{name: timed(getattr(result, name)) for name in methods})
        return result

    return call


def watch_kernels():
    for module in (getattr(_ext, name) for name in _ext.KERNELS):
        for key, value in list(vars(module).items()):
            if key in ("Search", "Sweeps") or type(value).__name__ == "cython_function_or_method":
                setattr(module, key, timed(value))


def image(scale):
    """Portrait, float64 and strided. Ten times is 4K."""
    height, width = (round(side * (scale / 10) ** 0.5) for side in (3840, 2160))
    return ndimage.zoom(rng.random((40, 24, 3)), (height / 40, 2 * width / 24, 1), order=0)[:, ::2]


def study(n_observers, n_stimuli=3, n_fixations=10):
    index = pd.MultiIndex.from_product(
        map(range, (n_stimuli, n_observers, n_fixations)), names=["stimulus", "subject", "index"]
    )
    frame = index.to_frame(index=False)
    places = rng.uniform(100, 500, (6, 2))[rng.integers(6, size=len(frame))]
    frame[["x", "y"]], frame["duration_ms"] = (
        rng.normal(places, 25),
        rng.uniform(90, 400, len(frame)),
    )
    frame["task"] = frame.subject % 2
    images = dict.fromkeys(range(n_stimuli), rng.integers(256, size=(800, 600, 3), dtype=np.uint8))
    return sp.read(frame, images=images, pixels_per_degree=24)


def observers(scale):
    return study(max(round(20 * scale), 6))


def long_paths(scale):
    return study(8, 2, max(round(50 * scale), 4))


def saved(data):
    sp.io.write_study(data, path := folder / str(rng.integers(10**9)))
    return path


def mdp(scale):
    n = round(3000 * scale)
    steps = [sparse.eye(n, k=k) + sparse.eye(n, k=k - n) for k in (1, 2, 7)]
    return sp.planning.MDP(
        [(m + sparse.eye(n)) / 2 for m in steps], rng.random((n, 3)), discount=0.9
    )


def log(scale):
    shown, tried = rng.integers(3, size=(2, max(round(100 * scale), 20)))
    clips = [rng.normal(move, 1, (20, 5)) for move in shown]
    return {"clip": clips, "action": tried, "reward": 1.0 * (shown == tried)}


def predicted(pixels, model="default"):
    return sp.load_model(model).predict(pixels, pixels_per_degree=max(pixels.shape) / 30)


def pairwise(metric):
    return lambda data: sp.metrics.pairwise(
        data.paths(durations=True), metric=metric, screen_size=(600, 800)
    )


CASES = {
    "hog, to 4K": (image, sp.features.hog),
    "zernike, to 4K": (image, lambda pixels: sp.features.zernike(pixels[..., 0], 4)),
    "predict and saliency, to 4K": (image, lambda pixels: predicted(pixels).saliency),
    "sample 100 scanpaths, to 4K": (lambda s: predicted(image(s)), lambda p: p.sample(100, 10)),
    "auc, to 4K": (image, lambda pixels: sp.metrics.auc(pixels[..., 0], [[9, 9], [30, 50]])),
    "Chi2Map": (
        lambda s: rng.random((round(2000 * s), 200))[:, ::2],
        sp.features.Chi2Map().fit_transform,
    ),
    "HMM, 30 states in 20 dimensions": (
        lambda s: rng.normal(size=(round(3000 * s), 40))[:, ::2],
        sp.hmm.GaussianHMM(30, max_iter=5, random_state=0).fit,
    ),
    "IRL, portrait": (
        lambda s: rng.random((round(60 * s**0.5), round(30 * s**0.5), 8)),
        lambda x: sp.irl.expected_features(
            np.zeros((49, 8)), x, np.indices((7, 7)).reshape(2, -1).T - 3, (1, 1), 8
        ),
    ),
    "MultiMatch, to 500 fixations": (long_paths, pairwise("multimatch")),
    "ScanMatch, to 200 observers": (observers, pairwise("scanmatch")),
    "read, to 200 observers": (lambda s: saved(observers(s)), sp.read),
    "discover_aois, to 200 observers": (observers, sp.discover_aois),
    "discover_aois, to 500 fixations": (long_paths, sp.discover_aois),
    "consistency, to 200 observers": (observers, sp.consistency),
    "consistency, to 500 fixations": (long_paths, sp.consistency),
    "compare, to 200 observers": (observers, sp.compare),
    "compare, to 500 fixations": (long_paths, sp.compare),
    "decode, to 200 observers": (observers, sp.decode),
    "cluster_observers, to 200": (observers, sp.cluster_observers),
    "evaluate, to 200 observers": (
        observers,
        lambda data: sp.evaluate(sp.load_model("default"), data),
    ),
    "evaluate, to 500 fixations": (
        long_paths,
        lambda data: sp.evaluate(sp.load_model("default"), data),
    ),
    "GazePredictor.fit, to 500 fixations": (long_paths, sp.GazePredictor(n_epochs=2).fit),
    "HOGDetector.fit, to 200 observers": (observers, sp.HOGDetector().fit),
    "plot.heatmap, to 200 observers": (
        lambda s: observers(s).select(stimulus=0),
        lambda data: sp.plot.heatmap(data, ax=Figure().subplots()).figure.savefig(folder / "a.png"),
    ),
    "report, to 60 observers": (
        lambda s: sp.analyze(study(max(round(6 * s), 6))),
        lambda result: sp.report.write(result, folder / "report"),
    ),
    "solve an MDP": (mdp, sp.planning.solve),
    "BehaviorLearner.fit": (log, sp.behavior.BehaviorLearner().fit),
}


def main(wanted):
    warnings.simplefilter("ignore", sp.ScanpathWarning)
    watch_kernels()
    print(
        "| Case | Tiny | Usual | Ten times | Growth | Outside kernels |\n|---|---|---|---|---|---|"
    )
    for name, (make, run) in CASES.items():
        if wanted in name:
            seconds = []
            for scale in 0.03, 0.03, 1, 10:  # the first run pays for imports
                value = make(scale)
                with threadpool_limits(1):
                    in_kernels[0], began = 0, time.perf_counter()
                    run(value)
                    seconds.append(time.perf_counter() - began)
            times = " | ".join(f"{1000 * value:,.1f} ms" for value in seconds[1:])
            growth, outside = seconds[3] / seconds[2], 1 - in_kernels[0] / seconds[3]
            print(f"| {name} | {times} | {growth:.1f}× | {outside:.0%} |", flush=True)
    for arguments in (
        ["-c", "import numpy"],
        ["-c", "import scanpath"],
        ["-m", "scanpath", "--help"],
    ):
        began = time.perf_counter()
        subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
        print(f"python {' '.join(arguments)}: {1000 * (time.perf_counter() - began):.0f} ms")


if __name__ == "__main__":
    main("".join(sys.argv[1:]))
