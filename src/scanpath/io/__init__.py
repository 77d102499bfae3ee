"""Reading and writing studies and tables."""

from ._files import atomic_path, safe_names
from ._read import read
from ._write import write_csv, write_study

__all__ = ["atomic_path", "read", "safe_names", "write_csv", "write_study"]
