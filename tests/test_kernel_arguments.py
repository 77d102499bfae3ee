"""Every array that a kernel takes is marked as an input or an output."""

import re
from pathlib import Path

import pytest

SOURCES = sorted((Path(__file__).parents[1] / "src/scanpath/_ext").glob("*.pyx"))
SIGNATURE = re.compile(r"^ *(?:def|cpdef [^(\n:]*) \w+\((.*?)\)[^\n]*:$", re.MULTILINE | re.DOTALL)
ARRAY = re.compile(r"(const )?(?:unsigned )?\w+\[[:, 1]+\] (\w+)")


def badly_marked(source):
    """The arrays without a mark, and those whose mark disagrees with `const`."""
    found = []
    for signature in SIGNATURE.findall(source):
        for line in signature.splitlines():
            arguments, _, mark = line.partition("  # ")
            for const, name in ARRAY.findall(arguments):
                if mark not in (["in"] if const else ["out", "in and out"]):
                    found.append(name)
    return found


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
def test_arrays_are_marked(path):
    assert badly_marked(path.read_text(encoding="utf-8")) == []


def test_the_check_finds_faults():
    assert SOURCES
    assert badly_marked("def f(const double[::1] a, int n):\n    pass") == ["a"]
    method = """
    def f(
        const int[:, ::1] a,  # in
        int[::1] b,  # in
        const float[::1] c,  # out
        float[::1] d,  # in and out
    ):
"""
    assert badly_marked(method) == ["b", "c"]
