"""Times our code beside its peers, on one core, and prints each ratio beside its target."""

import os
from collections import defaultdict
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

import scanpath as sp
from scanpath import _ext

# Read by JAX when it loads. A second thread would only fight for the one core.
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
os.environ["JAX_ENABLE_X64"] = "1"

CORES = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
timings = defaultdict(dict)
remarks = []


def pin(n_cores):
    if CORES:
        for thread in os.listdir("/proc/self/task"):
            os.sched_setaffinity(int(thread), sorted(CORES)[:n_cores])


@pytest.fixture
def race(benchmark):
    """Time one entrant in a row of the table, and return its result.

    `target` is the ratio that we aim for against this peer. `share` is how much of the row's work
    `function` does: a fraction for a slow peer, or a number of pairs.
    """

    def run(row, entrant, function, *, target=None, share=1, n_cores=1, rounds=15):
        if n_cores > len(CORES or range(os.cpu_count())):
            pytest.skip(f"needs {n_cores} cores")
        pin(n_cores)
        benchmark.group = row
        with threadpool_limits(n_cores):
            result = benchmark.pedantic(function, rounds=rounds, warmup_rounds=int(rounds > 1))
        if benchmark.stats:
            timings[row][entrant] = (benchmark.stats.stats.median / share, target)
        return result

    return run


@pytest.fixture
def known_time():
    """Enter a time that is a fact, not a measurement."""
    return lambda row, name, seconds, target: timings[row].update({name: (seconds, target)})


@pytest.fixture
def remark():
    """Add a line below the table."""
    return remarks.append


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("SCANPATH_DATA", ""))
    if not (folder / "osie").is_dir():
        pytest.skip("needs real recordings: set SCANPATH_DATA to the folder that holds osie/")
    return folder


@pytest.fixture(scope="session")
def osie(real_data):
    return sp.read(real_data / "osie")


def duration(seconds):
    unit, factor = next(
        (u, f) for u, f in [("s", 1), ("ms", 1e3), ("µs", 1e6), ("ns", 1e9)] if seconds * f >= 1
    )
    return f"{seconds * factor:.3g} {unit}"


def pytest_terminal_summary(terminalreporter):
    write = terminalreporter.write_line
    terminalreporter.section(f"median times and ratios ({_ext.build} build)")
    write("| Work | scanpath | Peer | Its time | Ratio | Target |\n|---|---|---|---|---|---|")
    for row, entrants in timings.items():
        ours, _ = entrants.pop("scanpath", (None, None))
        for peer, (seconds, target) in entrants.items() if ours else ():
            ratio = float(seconds / ours)
            verdict = "" if target is None else f"{target:,}×" + " MISSED" * (ratio < target)
            shown = f"{ratio:,.{(ratio < 20) + (ratio < 1)}f}×"
            write(
                f"| {row} | {duration(ours)} | {peer} | {duration(seconds)} | {shown} | {verdict} |"
            )
    for line in remarks:
        write(line)
