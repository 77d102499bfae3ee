"""A table of the user's own, with a row per fixation, per event or per sample."""

from ..._tables import Table
from ...data import KEYS, ONSET
from .._columns import FIXATIONS, PUPIL_HEADER, TIME_HEADER, Role
from .._detection import are_samples
from .._options import Options
from ._format import Export, Format, split_events

_KIND_HEADER = "(event|eyemovement|gazeevent)?(type|kind|category|label)|event"
_KINDS = {
    "saccade": "sacc(ades?)?",
    "blink": "blinks?",
    "loss": "loss|lost|(track|data)(ing)?[ _]?loss|eyesnotfound",
}


def _prepare(table: Table, options: Options) -> Export:
    """Heed the columns that tell events, eyes and times apart."""
    for name in table.find(PUPIL_HEADER)[:1]:
        table.adopt(name, Role.PUPIL)
    for name in table.find("eye(used|lr)?")[:1]:
        if table.matches(name, "l|r|left|right|").all():
            table.adopt(name, Role.EYE)
    if Role.TIME not in table.headers and ("index" not in table or options.samples):
        clocks = [name for name in (*table.find(TIME_HEADER), ONSET) if name in table]
        for name in [name for name in clocks if table.is_numeric(name)][:1]:
            table.adopt(name, Role.TIME)

    others, left_out = None, {}
    for name in table.find(_KIND_HEADER):
        fixations = table.matches(name, "fix.*")
        if fixations.any() and table.matches(name, "|".join(_KINDS.values())).any():
            others = split_events(table, name, "fix.*", _KINDS)
            left_out["that are not fixations"] = int((~fixations).sum()) - len(others)
            break
    if Role.EYE in table and table.matches(Role.EYE, "").any():  # only other events may lack one
        del table[Role.EYE]

    samples = options.samples
    if samples is None and Role.TIME in table and "duration_ms" not in table:
        samples = are_samples(table, table.groups(*KEYS, Role.EYE))
    if samples and others is not None:
        left_out["that are not fixations"] += len(others)
    return Export(table, others, are_samples=bool(samples), left_out=left_out)


TIDY = Format(FIXATIONS, _prepare, space="unstated", duration_unit=None)
