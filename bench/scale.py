"""Time the long jobs on a study of the paper's size, and on a tenth of it.

Usage: python bench/scale.py OSIE_FOLDER SCRATCH_FOLDER [JOB ...]

The study has 9,157 images, 12 observers and 1.09 million fixations. Each image is one of OSIE's at
400×300, with its own brightness, and has that image's fixations, jittered. Scanpaths are cut or
continued to the paper's mean length.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import scanpath as sp

N_IMAGES, N_OBSERVERS, N_FIXATIONS, SIZE = 9157, 12, 1_090_000, (400, 300)
JOBS = {
    "analyze": "analyze",
    "detector": "train -m detector",
    "gaze": "train -m gaze",
    "irl": "train -m irl --max-iter 3",
}


def make(osie, folder, n_images):
    rng, tables = np.random.default_rng(0), []
    (folder / "images").mkdir(parents=True)
    for number, ((name,), seen) in enumerate(osie.groupby("stimulus")):
        pixels = np.array(Image.fromarray(osie.stimuli[name].load_image()).resize(SIZE))
        paths = seen.paths(durations=True)
        for copy in range(number, n_images, len(osie.stimuli)):
            darker = (pixels * rng.uniform(0.6, 1)).astype(np.uint8)
            Image.fromarray(darker).save(folder / "images" / f"{copy}.jpg")
            lengths = np.floor(N_FIXATIONS / N_IMAGES / N_OBSERVERS + rng.random(N_OBSERVERS))
            rows = [np.resize(path, (int(n), 3)) for path, n in zip(paths, lengths, strict=False)]
            x, y, duration = np.vstack(rows).T
            columns = {"x": rng.normal(x / 2, 2).round(1), "y": rng.normal(y / 2, 2).round(1)}
            subject = np.arange(N_OBSERVERS).repeat(lengths.astype(int))
            columns |= {"duration_ms": duration, "subject": subject, "stimulus": f"{copy}.jpg"}
            tables.append(pd.DataFrame(columns))
    pd.concat(tables).to_csv(folder / "fixations.csv", index=False)


def measure(job, study):
    """Seconds, seconds of processor time, and the peak resident gigabytes."""
    output = study.with_name(f"{study.name}-{job}" + ".npz" * (job != "analyze"))
    options = [study, "-o", output, "-q", "--pixels-per-degree", "24"]
    began = time.perf_counter()
    command = [sys.executable, "-m", "scanpath", *JOBS[job].split(), *options]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{job} failed.")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def main(osie, scratch, *jobs):
    studies = {Path(scratch, str(n)): n for n in (N_IMAGES // 10, N_IMAGES)}
    for folder, n_images in studies.items():
        if not (folder / "fixations.csv").exists():
            make(sp.read(osie), folder, n_images)
    print("| Job | A tenth | All | Ratio | In processor time | Peak memory |")
    for job in jobs or JOBS:
        small, large = np.array([measure(job, study) for study in studies])
        times = f"{small[0]:.0f} s | {large[0]:.0f} s"
        ratios = " | ".join(f"{ratio:.1f}×" for ratio in (large / small)[:2])
        print(f"| {job} | {times} | {ratios} | {large[2]:.1f} GB |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
