"""A study's results as tidy CSV files and one self-contained HTML page."""

from ._page import to_html, write

__all__ = ["to_html", "write"]
