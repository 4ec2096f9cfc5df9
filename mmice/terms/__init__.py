"""Sets of terms that can stand in for each other (groups of people, left and right, sex, age), and swapping them."""

from mmice.terms.sets import BUNDLED, TermSet, find, forget, is_edited, load, names, parse, read, save
from mmice.terms.swapping import Swap, swaps

__all__ = [
    "BUNDLED",
    "Swap",
    "TermSet",
    "find",
    "forget",
    "is_edited",
    "load",
    "names",
    "parse",
    "read",
    "save",
    "swaps",
]
