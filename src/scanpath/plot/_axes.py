"""What all figures share."""

from typing import Any

from matplotlib.axes import Axes

from .._errors import InputError


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(layout="constrained")[1]
    return ax


def literal(name: Any) -> str:
    """A user's name as a label: dollar signs are not mathematics, and it is not overlong."""
    text = str(name)
    return (text if len(text) <= 24 else text[:12] + "…" + text[-11:]).replace("$", r"\$")


def expect(name: str, value: Any, attribute: str, what: str) -> None:
    if not hasattr(value, attribute):
        raise InputError(f"{name} must be {what}; got {type(value).__name__}.")
