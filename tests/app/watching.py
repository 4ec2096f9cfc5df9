"""Runs programs with no network, and reads back what they tried."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Watch:
    notes: Path

    @property
    def environment(self) -> dict[str, str]:
        return {"PYTHONPATH": str(Path(__file__).with_name("watched")), "WATCHED": str(self.notes)}

    def noted(self, kind: str) -> set[str]:
        """What was `started`, `connected` to, or `wrote`. It fails if nothing was watched at all."""
        lines = map(json.loads, self.notes.read_text(encoding="utf-8").splitlines())
        return {what for one, what in lines if one == kind}
