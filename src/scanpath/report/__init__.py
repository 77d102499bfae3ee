"""An analysis or an evaluation as tidy CSV files and one self-contained HTML page."""

from ._page import (
    SCORE_GROUPS as SCORE_GROUPS,
    format_effect as format_effect,
    format_interval as format_interval,
    format_number as format_number,
    format_p as format_p,
    format_score as format_score,
    nest as nest,
    pivot as pivot,
)
from ._write import (
    FILES as FILES,
    report_output as report_output,
    to_html,
    write,
    write_to as write_to,
)

__all__ = ["to_html", "write"]
