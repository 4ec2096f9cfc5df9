"""Ask what a predictor would say if a text were different. Importing this does not import torch."""

from mmice.whatif.questions import Interrupted, WhatIf
from mmice.whatif.results import Contest, Entry, Opinion, Shares, Swapped, Version

__all__ = ["Contest", "Entry", "Interrupted", "Opinion", "Shares", "Swapped", "Version", "WhatIf"]
