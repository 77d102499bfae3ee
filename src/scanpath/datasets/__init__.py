"""Data to try the library on."""

from ._groups import simulated_groups
from ._simulated import simulated_study

__all__ = ["simulated_groups", "simulated_study"]
