"""Writing files safely."""

import os
import re
import secrets
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .._errors import InputError
from .._types import PathLike

_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Give a temporary path that replaces `path` if the block succeeds.

    The temporary path has the same suffix and does not exist yet, so the file or folder that the
    block makes there gets the usual permissions. Missing parent folders are created.
    """
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".{secrets.token_hex(8)}{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        os.replace(temporary, target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
        with suppress(OSError):
            temporary.unlink()


def safe_names(names: Iterable[str]) -> list[str]:
    """Turn names into harmless file stems, distinct even where letter case is ignored.

    Examples
    --------
    >>> safe_names(["../a b", "A_B", "1001.jpg"])
    ['a_b', 'A_B-2', '1001.jpg']
    """
    stems = []
    counts: dict[str, int] = {}
    for name in names:
        plain = re.sub(r"[^\w.-]+", "_", unicodedata.normalize("NFKC", str(name)))
        # File systems limit names in bytes.
        base = plain.encode()[:120].decode(errors="ignore").strip("._-") or "unnamed"
        stem = base = f"_{base}" if _WINDOWS_DEVICE.match(base) else base
        while stem.casefold() in counts:
            counts[base.casefold()] += 1
            stem = f"{base}-{counts[base.casefold()]}"
        counts[stem.casefold()] = 1
        stems.append(stem)
    return stems


def n_shared_parts(names: list[tuple[str, ...]]) -> int:
    """How many leading parts all of the names have in common."""
    differs = [len(set(parts)) > 1 for parts in zip(*names, strict=False)]
    return [*differs, True].index(True)
