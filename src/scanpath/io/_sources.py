"""From what the user passes to tables, each with its format."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from .._checks import listing
from .._errors import InputError
from .._storage import find_results, n_shared_parts
from .._tables import (
    Delimited,
    Sheet,
    Table,
    TextFile,
    as_frame,
    find_sheets,
    is_workbook,
    open_bytes,
    package_of,
)
from .._types import PathLike
from ..data import KEYS
from . import _study
from ._formats import BY_LAYOUT, LAYOUTS, TIDY, Format
from ._formats._datasets import COCO, VOC, is_coco, is_voc, pymovements_frame, read_coco, read_voc
from ._formats._eyelink import ASC, is_asc, read_asc
from ._options import Options
from ._stimuli import list_images

_SUFFIXES = (".asc", ".csv", ".dat", ".json", ".ods", ".tsv", ".txt", ".xls", ".xlsm", ".xlsx")


class Source(NamedTuple):
    """A table that is recognised but not yet read."""

    format: Format
    open: Callable[[], Table]
    name: tuple[str, ...] = ()  # the parts of its path, which may be all that names the subject
    has_positions: bool = True


def find_sources(
    source: Any, options: Options, notes: list[str]
) -> tuple[list[Source], dict[str, Path]]:
    """Return the tables of fixations, and a study folder's other parts."""
    frame = pymovements_frame(source) if package_of(source) == "pymovements" else as_frame(source)
    if frame is not None:
        table = Table.from_frame(frame, LAYOUTS, options.columns)
        return [Source(BY_LAYOUT[table.layout], lambda: table)], {}

    several = isinstance(source, Iterable) and not isinstance(source, str | Mapping)
    given = list(source) if several else [source]
    if not given or not all(isinstance(item, str | os.PathLike) for item in given):
        raise InputError(
            "source must be a folder, a file, a pattern, a list of files or a DataFrame; "
            f"got {repr(source)[:100]}."
        )
    paths = _recordings(given, notes)
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(f"source must list each file once; got {listing(list(map(str, paths)))}.")
    parts = _study.find_parts(paths[0]) if len(paths) == 1 and paths[0].is_dir() else {}
    sources: list[Source] = []
    for path in paths:
        sources += (_in_folder if path.is_dir() else _in_file)(path, options, notes)
    formats = {source.format.layout.name for source in sources}
    if len(formats) > 1:
        raise InputError(
            f"Files that are read together must have one format; got {listing(sorted(formats))}. "
            "Choose the files with a pattern such as '*.asc'."
        )
    return _named_by_subject(sources), parts


def source_files(given: Iterable[PathLike]) -> Iterator[Path]:
    """Every file that `read` may open for these paths and patterns, without reading any."""
    for path in _recordings(given, []):
        if not path.is_dir():
            yield path
            continue
        parts = _study.find_parts(path)
        yield from (parts[n] for n in (_study.FIXATIONS_FILE, *_study.OTHER_PARTS) if n in parts)
        if (images := parts.get(_study.IMAGES_FOLDER)) and images.is_dir():
            yield from list_images(images)[0].values()
        if _study.FIXATIONS_FILE not in parts:
            with suppress(InputError):  # a deep folder that cannot be listed is not read either
                yield from chain.from_iterable(_levels(path))


def _recordings(given: Iterable[PathLike], notes: list[str]) -> list[Path]:
    """The paths that the user means, without what scanpath made from them."""
    items = [Path(item).expanduser() for item in given]
    paths = [path for item in items for path in _expand(item)]
    if paths == items[:1]:
        return paths
    results = find_results(paths) | set(filter(_holds_only_results, paths))
    if not (rest := [path for path in paths if path not in results]):
        if len({path.name for path in (*items, *paths)}) == 1:  # one result, of several runs
            return paths
        raise InputError(
            f"These are scanpath's results, not recordings: {listing(list(map(str, paths)))}. "
            "To read one of them, name it on its own."
        )
    kept = [path for path in rest if not _study.is_written_part(path)] or rest
    if len(kept) < len(paths):
        passed = sorted(map(str, set(paths) - set(kept)))
        notes.append(f"What scanpath wrote is not read with the recordings: {listing(passed)}.")
    return kept


def _holds_only_results(path: Path) -> bool:
    if not path.is_dir():
        return False
    entries = [entry for _, entry in _study.list_folder(path)]
    return bool(find_results(entries)) and not any(_levels(path))


def _expand(path: Path) -> list[Path]:
    if path.exists() or not re.search(r"[*?[]", str(path)):
        return [path]
    if not (found := sorted(glob.glob(str(path), recursive=True))):
        raise InputError(f"No file matches {path}.")
    return [Path(name) for name in found]


def _in_file(path: Path, options: Options, notes: list[str]) -> list[Source]:
    name = path.absolute().with_suffix("").parts
    if is_workbook(path):
        sheets = find_sheets(path, LAYOUTS, options.columns, options.sheet)
        if not sheets[1:]:
            return [_tabular(sheets[0], name, options)]
        sources = [_tabular(sheet, (*name, sheet.name), options) for sheet in sheets]
        sources = [source._replace(open=cache(source.open)) for source in sources]
        _check_distinct(path, sources, notes)
        return sources
    with open_bytes(path) as stream:
        if stream.read(11) == b"SR_RESEARCH":
            raise InputError(f"{path} is a binary EDF file. Convert it with SR Research's edf2asc.")
    file = TextFile(path, options.encoding)
    if is_coco(file.head):
        return [Source(COCO, partial(read_coco, file, options), name)]
    if is_voc(file):
        return [Source(VOC, partial(read_voc, file, options), name)]
    if is_asc(file.head):
        return [Source(ASC, partial(read_asc, file, options), name)]
    return [_tabular(Delimited.find(file, LAYOUTS, options.columns), name, options)]


def _tabular(found: Delimited | Sheet, name: tuple[str, ...], options: Options) -> Source:
    layout = found.header.layout
    complete = not layout.lacks(found.header.cells, options.columns)
    return Source(BY_LAYOUT[layout], partial(found.table, options.columns), name, complete)


def _check_distinct(path: Path, sheets: list[Source], notes: list[str]) -> None:
    """Sheets may be participants or conditions, but not versions of the same data."""
    owners: dict[tuple[Any, ...], str] = {}
    for sheet in sheets:
        table, name = sheet.open(), sheet.name[-1]
        labels = zip(*map(table.names, (*KEYS, "@recording")), strict=True)
        for key in set(labels) if "subject" in table else ():
            if owners.setdefault(key, name) != name:
                raise InputError(
                    f"{path}: sheets {owners[key]!r} and {name!r} both hold a scanpath of "
                    f"subject {key[1]!r}. If they are versions of one table, choose one with "
                    "sheet=. If not, tell them apart with a stimulus, task or trial column."
                )
    if unnamed := [s.name[-1] for s in sheets if "subject" not in s.open() and s.format is TIDY]:
        notes.append(
            f"Each of the sheets {listing(unnamed)} is taken for a subject. If they are versions "
            "of one table, choose one with sheet=."
        )


def _in_folder(folder: Path, options: Options, notes: list[str]) -> list[Source]:
    """A study folder's table, or else the exports that lie nearest to the top."""
    if path := _study.find_parts(folder).get(_study.FIXATIONS_FILE):
        return _in_file(path, options, notes)
    faults: dict[Path, InputError] = {}
    levels = _levels(folder)
    for paths in levels:
        found: dict[Path, list[Source]] = {}
        for path in paths:
            try:
                found[path] = _in_file(path, options, notes)
                if not found[path][0].has_positions:
                    found.pop(path)[0].open()  # for its message
            except InputError as error:
                faults[path] = error
        if found:
            break
    else:
        detail = f" {next(iter(faults.values()))}" if faults else ""
        if not faults and _holds_only_results(folder):
            detail = " It holds scanpath's results. To read one of them, name it on its own."
        raise InputError(
            f"{folder} must hold {_study.FIXATIONS_FILE} or an eye tracker's exports, and has "
            f"neither.{detail}"
        )
    # A file that is named like the others is a participant, and must not be passed over.
    patterns = {re.sub(r"\d+", "0", path.name) for path in found}
    for path, fault in faults.items():
        if re.sub(r"\d+", "0", path.name) in patterns:
            raise fault
    if faults:
        notes.append(f"These files hold no fixations: {listing([path.name for path in faults])}.")
    # Only the next level is listed, since the folder may hold a great deal else.
    suffixes = {path.suffix.lower() for path in found}
    if deeper := [path for path in next(levels, []) if path.suffix.lower() in suffixes]:
        notes.append(
            f"Files in subfolders are not read: "
            f"{listing([path.relative_to(folder).as_posix() for path in deeper])}. To read them "
            f"too, use a pattern such as '**/*{deeper[0].suffix}'."
        )
    return [source for sources in found.values() for source in sources]


def _levels(folder: Path) -> Iterator[list[Path]]:
    """The files that could be recordings, one depth after another.

    Studies that we wrote come last, since they are copies of any exports that lie beside them.
    """
    folders, studies = [folder], []
    for _ in range(5):
        entries = [
            entry
            for parent in folders
            for name, entry in _study.list_folder(parent)
            if not name.startswith((".", "~$")) and name not in _study.OTHER_PARTS
        ]
        files = [path for path in entries if path.suffix.lower() in _SUFFIXES and path.is_file()]
        copies = list(filter(_study.is_written_part, files))
        studies += copies
        ours = find_results(files).union(copies)
        yield [path for path in files if path not in ours]
        folders = [path for path in entries if path.is_dir() and not path.is_symlink()]
    yield studies


def _named_by_subject(sources: list[Source]) -> list[Source]:
    """Shorten the names to the parts in which they differ."""
    by_name: dict[tuple[str, ...], list[Source]] = defaultdict(list)
    for source in sources:
        stem = re.sub(f"({source.format.file_suffix})$", "", source.name[-1])
        by_name[(*source.name[:-1], stem) if stem else source.name[:-1]].append(source)
    for name, same in by_name.items():  # Gazepoint writes each recording's fixations twice
        by_name[name] = [s for s in same if not s.name[-1].endswith("_all_gaze")] or same
    names = list(by_name)
    if len(names) == 1:
        short = [() if sources[0].format is TIDY and not sources[1:] else names[0][-1:]]
    else:
        start = n_shared_parts(names)
        end = n_shared_parts([name[start:][::-1] for name in names])
        short = [name[start : len(name) - end] or name[-1:] for name in names]
    groups = zip(short, by_name.values(), strict=True)
    return [source._replace(name=name) for name, same in groups for source in same]
