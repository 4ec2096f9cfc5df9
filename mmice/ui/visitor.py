"""Who is using the app, and what of the server's disk is theirs."""

from pathlib import Path

from mmice.presets import data_folder


def is_shared() -> bool:
    """Whether the server listens beyond this computer, so that its folders are not the visitor's to see."""
    return False


def own_folder() -> Path:
    """Where this visitor's audits, presets and lists are kept. Ask in the page's script, not in a job."""
    return data_folder()
