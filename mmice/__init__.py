"""Ask a text classifier why this label and not that one."""

import os

from mmice.errors import InputError
from mmice.explanation import Edit, Explanation
from mmice.settings import Fixed, GuidedSettings, ThesisSettings
from mmice.text import Change, Span
lazy from mmice.explainer import Explainer  # torch takes seconds, which `--help` and the first screen do not wait for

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
