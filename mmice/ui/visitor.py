"""Who is using the app, and what of the server's disk is theirs."""

import hashlib
import json
from pathlib import Path

import regex
import streamlit as st

from mmice.errors import InputError
from mmice.login import is_loopback
from mmice.presets import data_folder
from mmice.storage import private_folder

_HUB_NAME = regex.compile(r"(\w[\w.-]*/)?\w[\w.-]*", regex.ASCII)


def has_login() -> bool:
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def is_shared() -> bool:
    """Whether others can reach the server, directly or through a proxy, so that its folders are not theirs to see."""
    return has_login() or not is_loopback(st.get_option("server.address"))


def is_logged_in() -> bool:
    return bool(st.user.get("is_logged_in") and st.user.get("sub"))


def own_folder() -> Path:
    """Where this visitor's audits, presets and lists are kept. Ask in the page's script, not in a job."""
    if not is_shared():
        return data_folder()
    if not is_logged_in():
        raise InputError("Log in first.")
    # A provider never gives a subject to anyone else, which does not hold for names or e-mail addresses.
    identity = json.dumps([st.user.get("iss"), st.user["sub"]])
    return private_folder(data_folder() / "visitors" / hashlib.sha256(identity.encode()).hexdigest()[:32])


def typed_model(typed: str) -> str:
    """A model's name as the visitor typed it, or "". On a shared server it cannot be a folder."""
    name = typed.strip().strip('"')  # paths copied from Windows' file manager come in quotes
    if name and is_shared() and (not _HUB_NAME.fullmatch(name) or Path(name).exists()):
        raise InputError("On a shared server, give a model by its Hugging Face name, such as owner/model.")
    return name
