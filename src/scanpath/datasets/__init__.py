"""Data to try the library on."""

from ._simulated import simulated_study

__all__ = ["simulated_study"]
