import ast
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
LAYERS = [
    "_errors _checks _progress _ext _reference _parallel _cluster",
    "data io",
    "hmm features irl metrics planning",
    "aoi behavior models datasets",
    "analysis evaluation interop",
    "plot report cli __main__ __init__",
]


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


def test_imports_point_downwards():
    level = {name: number for number, names in enumerate(LAYERS) for name in names.split()}
    for module, path in MODULES.items():
        parts = module.split(".")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts) - 1:
                for target in [node.module] if node.module else [n.name for n in node.names]:
                    assert level[target.split(".")[0]] <= level[parts[1]], (module, target)
                    assert not target.startswith("_reference"), module


@pytest.mark.parametrize(
    "module", [name for name, path in MODULES.items() if ">>>" in path.read_text(encoding="utf-8")]
)
def test_docstring_examples(module):
    result = doctest.testmod(importlib.import_module(module), extraglobs={"np": np, "sp": sp})
    assert result.attempted
    assert not result.failed
