"""All that one run of `mmice what-if` found."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from mmice.whatif.results import Contest, Opinion, Shares, Swapped, Version


@dataclass(frozen=True)
class Breakdown:
    version: Version  # with only the changes that are on
    shares: Shares  # of all the edit's changes


@dataclass(frozen=True)
class Report:
    original: Version
    label: str
    edits: Sequence[Breakdown]
    alternatives: dict[str, list[Version]]  # by word
    swaps: dict[str, list[Swapped]]  # by list
    opinions: Sequence[Opinion] = ()  # of the original, and then of each edit
    contest: Contest | None = None
    reason: str | None = None  # why the search found no edit
    format_version: int = 1

    def to_json(self) -> str:
        return TypeAdapter(Report).dump_json(self).decode()
