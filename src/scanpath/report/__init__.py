"""An analysis or an evaluation as tidy CSV files and one self-contained HTML page."""

from ._write import to_html, write

__all__ = ["to_html", "write"]
