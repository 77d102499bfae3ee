"""Check the public docstrings: python scripts/check_docstrings.py [PACKAGE ...]

Each has a summary, every parameter in order with a type and a description, and what is returned.
The tests run the examples.
"""

import functools
import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from typing import Any

from numpydoc.docscrape import NumpyDocString

import scanpath as sp

PACKAGES = [name for name in sp.__all__ if inspect.ismodule(getattr(sp, name))]
# Besides these, whatever is at the top level needs an example.
NEED_EXAMPLES = """
    behavior.BehaviorLearner evaluation.assess features.hog features.zernike hmm.GaussianHMM
    irl.expected_features metrics.multimatch metrics.pairwise planning.solve report.write
"""
NEED_REFERENCES = """
    analysis.agreement analysis.compare analysis.consistency aoi.AOIModel behavior.BehaviorLearner
    features.Chi2Map features.hog features.zernike hmm.GaussianHMM metrics.aoi_similarity
    metrics.multimatch metrics.scanmatch models.HOGDetector models.IttiKoch models.Judd
    models.MaxEntIRL models.Renninger planning.solve
"""
# Parameters whose description must say one of these.
UNITS = {
    r"bandwidth|cell_size|sigma|\w*radius|\w*size|\w*distance": "degree|pixel|unit|cell|byte",
    r"\w*_ms|time_bin|time_limit": "second|ms",
}


def public(packages: list[str]) -> Iterator[tuple[str, Any]]:
    for package in packages:
        module = importlib.import_module(f"scanpath.{package}")
        for name in module.__all__:
            thing = getattr(module, name)
            if callable(thing) and thing.__module__.startswith("scanpath."):
                yield f"{package}.{name}", thing
            for owner in thing.__mro__ if inspect.isclass(thing) else ():
                for member in vars(owner) if owner.__module__.startswith("scanpath.") else ():
                    found = getattr(thing, member, None)
                    wanted = inspect.isroutine(found) or isinstance(found, property)
                    if wanted and not member.startswith("_") and is_ours(found):
                        yield f"{package}.{name}.{member}", found


def is_ours(member: Any) -> bool:
    function = getattr(member, "fget", None) or getattr(member, "func", member)
    module = str(getattr(function, "__module__", ""))
    return module.startswith("scanpath.") and module != "scanpath._ragged"  # a private base class


def faults(name: str, thing: Any) -> Iterator[str]:
    doc = NumpyDocString(inspect.getdoc(thing) or "")
    if not doc["Summary"] or not doc["Summary"][0]:
        yield "has no summary"
    is_class = inspect.isclass(thing)
    if isinstance(thing, property | functools.cached_property) or (
        is_class and issubclass(thing, Exception)
    ):
        return
    top_level = getattr(sp, name.rpartition(".")[2], None) is thing
    if (top_level or name in NEED_EXAMPLES.split()) and not doc["Examples"]:
        yield "has no example"
    if name in NEED_REFERENCES.split() and not doc["References"]:
        yield "has no reference"

    signature = inspect.signature(thing)
    parameters = [p for p in signature.parameters.values() if p.name not in ("self", "cls")]
    if any(  # the keywords of `select` are the user's own columns
        parameter.kind is parameter.VAR_KEYWORD and parameter.name != "conditions"
        for parameter in parameters
    ):
        yield "hides its options"
    described = {n.strip(" *\\"): p for p in doc["Parameters"] for n in p.name.split(",")}
    # A record lists its fields as attributes, and a class that users do not build lists nothing.
    exempt = is_class and not described and (doc["Attributes"] or inspect.isabstract(thing))
    if not exempt and list(described) != (names := [parameter.name for parameter in parameters]):
        yield f"describes {list(described)}, but takes {names}"
    for parameter, entry in described.items():
        text = " ".join([entry.type, *entry.desc])
        if not entry.type or not entry.desc:
            yield f"gives no type or description of {parameter}"
        for pattern, units in UNITS.items():
            if re.fullmatch(pattern, parameter) and not re.search(units, text, re.IGNORECASE):
                yield f"gives no unit for {parameter}"
    returns = not is_class and signature.return_annotation not in (None, "None")
    if returns and not doc["Returns"] and not doc["Yields"]:
        yield "does not say what it returns"


if __name__ == "__main__":
    checked = {id(getattr(t, "__func__", t)): (n, t) for n, t in public(sys.argv[1:] or PACKAGES)}
    found = [f"{name} {fault}" for name, thing in checked.values() for fault in faults(name, thing)]
    print(*found, f"{len(found)} faults in {len(checked)} docstrings", sep="\n")
    sys.exit(bool(found))
