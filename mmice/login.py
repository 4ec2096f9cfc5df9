"""Checks the settings without which the app may not listen beyond this computer."""

import ipaddress
import tomllib
from pathlib import Path
from urllib.parse import SplitResult, urlsplit
lazy import ssl

from mmice.errors import InputError

_SETTINGS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_MIN_SECRET = 32


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return False


def public_host(file: Path) -> str:
    """The name by which visitors reach the server, from a login file that is complete and safe."""
    try:
        auth = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("auth")
    except OSError as error:
        raise InputError(f"Cannot open {file}: {error.strerror}. Give the path of the login file.") from None
    except ValueError:
        raise InputError(f"{file.name} is not valid TOML. Write it as docs/privacy.md shows.") from None
    if file.suffix != ".toml":  # Streamlit reads no other kind
        raise InputError(f"The login file's name must end in .toml. Rename {file.name}.")
    given = auth if isinstance(auth, dict) else {}
    if missing := [name for name in _SETTINGS if not (isinstance(given.get(name), str) and given[name])]:
        raise InputError(f"{file.name} lacks {', '.join(missing)} under [auth]. Write it as docs/privacy.md shows.")
    if len(given["cookie_secret"]) < _MIN_SECRET:
        raise InputError(f"Whoever guesses cookie_secret can pose as anyone. Use {_MIN_SECRET} random characters.")
    address, provider = (_address(given[name]) for name in ("redirect_uri", "server_metadata_url"))
    if not address.hostname or address.path != "/oauth2callback":
        raise InputError("redirect_uri is the app's address and /oauth2callback, as in https://HOST/oauth2callback.")
    if any(one.scheme != "https" and not is_loopback(one.hostname) for one in (address, provider)):
        raise InputError(
            "Texts and logins must not cross a network unencrypted. Use https in redirect_uri and server_metadata_url."
        )
    return address.hostname


def _address(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError:
        return urlsplit("")


def check_certificate(certificate: Path, key: Path) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError:
        raise InputError(
            f"{certificate} and {key} are not a certificate and its key. Give two PEM files with no password."
        ) from None
