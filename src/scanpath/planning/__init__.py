"""Markov decision processes, fully or partly observed: models, solvers and files."""

from ._mdp import MDP, MDPSolution
from ._policy import Policy
from ._pomdp import POMDP, Simulation
from ._read import read_alpha, read_pomdp
from ._solve import solve
from ._write import write_alpha, write_pomdp

__all__ = [
    "MDP",
    "POMDP",
    "MDPSolution",
    "Policy",
    "Simulation",
    "read_alpha",
    "read_pomdp",
    "solve",
    "write_alpha",
    "write_pomdp",
]
