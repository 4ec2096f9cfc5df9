"""The one place where text becomes HTML. Whatever is not already `Html` is escaped."""

from collections.abc import Sequence
from functools import cache
from html import escape
from importlib.resources import files

# Streamlit trims and dedents HTML, and parsers fold carriage returns; entities survive both.
_WHITESPACE = str.maketrans({"\n": "&#10;", "\r": "&#13;", "\t": "&#9;"})


class Html(str):
    """Markup in which all text is already escaped."""


def join(*parts: str) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(part).translate(_WHITESPACE) for part in parts))


def tag(name: str, css: str, *children: str, **attributes: str) -> Html:
    """An element. Each class in `css` gets the prefix `mm-`, which the stylesheet uses."""
    if css:
        attributes["class"] = " ".join(f"mm-{word}" for word in css.split())
    written = "".join(f' {key.replace("_", "-")}="{join(value)}"' for key, value in attributes.items())
    return Html(f"<{name}{written}>{join(*children)}</{name}>")


def passage(*children: str, css: str = "") -> Html:
    """A user's text, with its spacing and line breaks kept."""
    return tag("div", f"text {css}", *children, dir="auto")


def stack(*children: str) -> Html:
    return tag("div", "stack", *children)


def row(*children: str) -> Html:
    return tag("div", "row", *children)


def note(text: str, kind: str = "info") -> Html:
    """A boxed message (`info`, `warning` or `error`) that, unlike an alert, is not Markdown."""
    return tag("div", f"note {kind}", text, role="alert" if kind == "error" else "note")


def aside(*children: str) -> Html:
    return tag("p", "aside", *children)


def badge(text: str, kind: str = "", hint: str = "") -> Html:
    return tag("span", f"badge {kind}", text, title=hint)


def facts(rows: Sequence[tuple[str, str]]) -> Html:
    """Names and their values, in two columns."""
    cells = (join(tag("dt", "", name), tag("dd", "", value)) for name, value in rows)
    return tag("dl", "facts", *cells)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Html:
    head = tag("tr", "", *(tag("th", "", name, scope="col") for name in header))
    body = (tag("tr", "", *(tag("td", "", cell) for cell in row)) for row in rows)
    return tag("table", "table", tag("thead", "", head), tag("tbody", "", *body))


@cache
def stylesheet() -> str:
    """style.css, and then the sheets of single pages."""
    sheets = [file for file in files("mmice.views").iterdir() if file.name.endswith(".css")]
    sheets.sort(key=lambda file: (file.name != "style.css", file.name))
    return "".join(file.read_text(encoding="utf-8") for file in sheets)
