"""Model files: NumPy `.npz` archives with a JSON header, and no pickle."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .._types import PathLike
from ._files import atomic_path

FORMAT_VERSION = 2  # the newest that is read
MAX_BYTES = 2**30
# What building a model from a damaged header or arrays can raise.
BAD_CONTENTS = (ArithmeticError, LookupError, TypeError, ValueError)


class ModelFile(NamedTuple):
    kind: str
    header: dict[str, Any]
    arrays: dict[str, NDArray[Any]]


def write_model(
    path: PathLike,
    kind: str,
    header: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
    *,
    version: int = 1,
) -> None:
    """Write to exactly `path`, which is replaced only once the new file is whole.

    `version` is that in which this kind last changed, so that older releases open what they can.
    """
    text = json.dumps({"format": "scanpath", "version": version, "kind": kind, **header})
    contents: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    with atomic_path(path) as temporary, open(temporary, "wb") as file:
        np.savez_compressed(file, **contents)


def plain_settings(estimator: Any) -> dict[str, Any]:
    """The arguments that define an estimator, as JSON can hold them."""
    settings = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in estimator.get_params(deep=False).items()
        if name not in ("n_jobs", "progress")
    }
    if not isinstance(settings.get("random_state", 0), int):
        settings["random_state"] = None
    return settings


def read_model(path: PathLike) -> ModelFile:
    """Read a file that `write_model` wrote. Its caller must check the contents."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file at {path}.")
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                size = sum(member.file_size for member in archive.infolist())
                if size > MAX_BYTES:
                    raise ValueError(f"it unpacks to {size:,} bytes; the limit is {MAX_BYTES:,}")
                arrays = {
                    name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                    for name in archive.namelist()
                }
            if "header" not in arrays:
                raise ValueError("it has no header")
            header = json.loads(arrays.pop("header").tobytes())
            if header["format"] != "scanpath":
                raise ValueError(f"its format is {header['format']!r}")
            kind, version = str(header["kind"]), int(header["version"])
        # zipfile, zlib, NumPy and json each have their own ways to fail on damaged bytes.
        except Exception as error:
            raise damaged(path, error) from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this scanpath reads up to "
            f"{FORMAT_VERSION}. Upgrade scanpath."
        )
    return ModelFile(kind, header, arrays)


def damaged(path: PathLike, cause: Exception) -> InputError:
    reason = f"it lacks {cause}" if isinstance(cause, KeyError) else str(cause).rstrip(".")
    return InputError(f"{path} is damaged or is not a scanpath model file: {reason}.")
