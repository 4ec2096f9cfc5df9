"""Ask a text classifier why this label and not that one."""

import os
from typing import TYPE_CHECKING

from mmice.errors import InputError
from mmice.explanation import Edit, Explanation
from mmice.settings import Fixed, GuidedSettings, ThesisSettings
from mmice.text import Change, Span

if TYPE_CHECKING:
    from mmice.explainer import Explainer

__all__ = [
    "Change",
    "Edit",
    "Explainer",
    "Explanation",
    "Fixed",
    "GuidedSettings",
    "InputError",
    "Span",
    "ThesisSettings",
]

# The Hugging Face libraries read these when imported. Left alone, they report usage to the hub.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")


def __getattr__(name: str) -> object:
    # Importing torch takes seconds, which `mmice --help` and the app's first screen should not wait for.
    if name == "Explainer":
        from mmice.explainer import Explainer

        return Explainer
    raise AttributeError(f"module 'mmice' has no attribute {name!r}")
