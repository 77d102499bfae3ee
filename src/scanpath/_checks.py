"""Argument checks with uniform messages. Kernels trust whatever has passed through here."""

import importlib
import math
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import InputError

RandomState = int | np.random.Generator | np.random.RandomState | None

_WHOLE = (int, np.integer)
_REAL = (int, float, np.integer, np.floating)


def check_int(name: str, value: Any, *, low: int = 1, high: int | None = None) -> int:
    """Return `value` as an int within [low, high]."""
    whole = isinstance(value, _WHOLE) and type(value) is not bool
    if not whole or value < low or (high is not None and value > high):
        bounds = f"of at least {low}" if high is None else f"from {low} to {high:,}"
        raise InputError(f"{name} must be a whole number {bounds}; got {value!r}.")
    return int(value)


def check_float(name: str, value: Any, *, allow_zero: bool = False) -> float:
    """Return `value` as a finite float above zero, or from zero."""
    real = isinstance(value, _REAL) and type(value) is not bool and math.isfinite(value)
    if not real or value < 0 or (value == 0 and not allow_zero):
        bound = "of at least 0" if allow_zero else "above 0"
        raise InputError(f"{name} must be a finite number {bound}; got {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return `value` if it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {listing(choices)}; got {value!r}.")
    return value


def check_array(
    name: str,
    value: ArrayLike,
    shape: tuple[int | str, ...],
    dtype: DTypeLike = np.float64,
    *,
    finite: bool = True,
) -> NDArray[Any]:
    """Return `value` as a C-contiguous array. Names in `shape` stand for any length."""
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers; got dtype {array.dtype}.")
    fits = array.ndim == len(shape)
    for axis, wanted in enumerate(shape):
        fits = fits and (type(wanted) is str or wanted == array.shape[axis])
    if not fits:
        described = f"{shape[0]}," if len(shape) == 1 else ", ".join(map(str, shape))
        raise InputError(f"{name} must have shape ({described}); got {array.shape}.")

    if array.dtype == dtype:
        converted = np.ascontiguousarray(array)
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            converted = np.ascontiguousarray(array, dtype=dtype)
    whole = converted.dtype.kind != "f"
    if (whole and converted is array) or not finite:
        return converted
    good = converted == array if whole else np.isfinite(converted)
    if np.count_nonzero(good) < good.size:
        index = np.argwhere(~good)[0].tolist()
        requirement = "whole numbers" if whole else f"finite {converted.dtype} numbers"
        raise InputError(f"{name} must hold {requirement}; got {array[tuple(index)]} at {index}.")
    return converted


def check_random_state(random_state: RandomState) -> np.random.Generator:
    """Return a generator for a seed, a generator or None."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_int("random_state", random_state, low=0))


def fixed_seed(random_state: RandomState) -> int:
    """Return one seed that parallel jobs can share. A seed is returned as it is."""
    rng = check_random_state(random_state)
    return int(random_state if isinstance(random_state, _WHOLE) else rng.integers(2**31))


def optional_import(module: str, extra: str, purpose: str) -> Any:
    """Import a package that only an extra installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module}. Install scanpath with its {extra} extra, as in "
            f'pip install ".[{extra}]".'
        ) from error


def listing(values: Collection[Any], *, most: int = 8) -> str:
    """Quote the first few values for a message."""
    shown = ", ".join(repr(value) for value, _ in zip(values, range(most), strict=False))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def as_text(value: Any) -> str:
    """Spell an identifier: 7, 7.0 and "7" are the same one."""
    whole = isinstance(value, float | np.floating) and value.is_integer()
    return str(int(value) if whole else value)
