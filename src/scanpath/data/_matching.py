"""Pairing names that differ only as people type them."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection

from ._images import IMAGE_SUFFIXES


def match_names(wanted: Collection[str], available: Collection[str]) -> dict[str, str]:
    """Pair names exactly or, where only one pairing is possible, loosely.

    A loose pair differs in letter case, or one side lacks the image's extension or its folders.
    """
    pairs = {name: name for name in wanted if name in available}
    if len(pairs) in (len(wanted), len(available)):
        return pairs
    whole, shortened = defaultdict(set), defaultdict(set)
    for name in available:
        if name not in pairs:
            full, *parts = _spellings(name)
            whole[full].add(name)
            for part in parts:
                shortened[part].add(name)
    loose = {}
    for name in set(wanted) - pairs.keys():
        full, *parts = _spellings(name)
        found = whole[full] or shortened[full] or set().union(*(whole[part] for part in parts))
        if len(found) == 1:
            (loose[name],) = found
    claims = Counter(loose.values())
    return pairs | {name: found for name, found in loose.items() if claims[found] == 1}


def _spellings(name: str) -> list[str]:
    """A folded name, then its shorter forms."""
    path = unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
    stem = path.rpartition(".")[0] if path.endswith(IMAGE_SUFFIXES) else path
    return [path, stem, path.rpartition("/")[2], stem.rpartition("/")[2]]
