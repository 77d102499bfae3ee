"""The names of the standard columns, and the values that some of them take."""

KEYS = ("stimulus", "subject", "task", "trial")
ONSET = "onset_ms"
MEASURES = ("index", "x", "y", "duration_ms", ONSET)
GAP = "after_gap"
PUPIL = "pupil"
MISSING_AT_END = "missing_at_end"

EVENTS = SACCADE, BLINK, LOSS = "saccade", "blink", "loss"
EVENT_COLUMNS = ("event", ONSET, "duration_ms")

DEFAULT_TASK = "default"
FIRST_FIXATIONS = ("free", "imposed")
