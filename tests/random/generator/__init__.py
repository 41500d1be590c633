"""Writes seeded OpenCL C kernels that have no undefined behaviour and no races. scope.py has the rules."""

from .program import generate
from .scope import FEATURES

__all__ = ["FEATURES", "generate"]
