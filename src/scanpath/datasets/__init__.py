"""Data to try the library on."""

from ._exports import export_names as export_names, write_exports as write_exports
from ._groups import simulated_groups
from ._osie import load_osie
from ._simulated import simulated_study

__all__ = ["load_osie", "simulated_groups", "simulated_study"]
