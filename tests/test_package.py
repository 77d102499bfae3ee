import doctest
import importlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import scanpath as sp

ROOT = Path(sp.__file__).parent
MODULES = {
    ".".join(["scanpath", *path.relative_to(ROOT).with_suffix("").parts]): path
    for path in sorted(ROOT.rglob("*.py"))
}


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, text=True, env=os.environ | environment).strip()


@pytest.mark.parametrize("module", ["scanpath", "scanpath.cli"])
def test_importing_loads_nothing_heavy(module):
    heavy = {"scipy", "pandas", "sklearn", "skimage", "matplotlib", "numpy"}
    assert python(f"import sys, {module}; print(sorted({heavy} & set(sys.modules)))") == "[]"


def test_the_baseline_build_can_be_forced():
    code = "from scanpath import _ext; print(_ext.hmm.__name__)"
    assert python(code, SCANPATH_BUILD="baseline") == "scanpath._ext.hmm_baseline"


@pytest.mark.parametrize(
    "module", [name for name, path in MODULES.items() if ">>>" in path.read_text(encoding="utf-8")]
)
def test_docstring_examples(module):
    result = doctest.testmod(importlib.import_module(module), extraglobs={"np": np, "sp": sp})
    assert result.attempted
    assert not result.failed
