"""Atomic writes, model files, and the rule for what a run may replace."""

from ._files import (
    atomic_path as atomic_path,
    n_shared_parts as n_shared_parts,
    safe_names as safe_names,
)
from ._model_file import (
    BAD_CONTENTS as BAD_CONTENTS,
    ModelFile as ModelFile,
    damaged as damaged,
    plain_settings as plain_settings,
    read_model as read_model,
    write_model as write_model,
)
from ._output import (
    STAGING_PREFIX as STAGING_PREFIX,
    Output as Output,
    ResultsFolder as ResultsFolder,
    StudyFolder as StudyFolder,
    find_results as find_results,
)
