"""A text with its changes, masks and unread part marked."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

import regex
from diff_match_patch import diff_match_patch

from mmice.i18n import Translator
from mmice.text import Change, Span, words
from mmice.views.markup import Html, join, passage, tag

_TAGS = {diff_match_patch.DIFF_DELETE: "del", diff_match_patch.DIFF_INSERT: "ins"}


def marked(text: str, marks: Iterable[tuple[Span, Html]], read: Span | None = None, context: int | None = None) -> Html:
    """The text with markup in place of each span. `context` keeps only that many words on each side of one."""
    pieces, position = [], 0
    for span, markup in marks:
        pieces += [_unchanged(text, Span(position, span.start), read, context), markup]
        position = span.end
    return join(*pieces, _unchanged(text, Span(position, len(text)), read, context))


def _unchanged(text: str, span: Span, read: Span | None, context: int | None) -> Html:
    if context is not None:
        spans = words(text)
        first, end = (bisect_left(spans, at, key=lambda word: word.start) for at in (span.start, span.end))
        if end - first > 3 * context:
            head = text[span.start : spans[first + context - 1].end] if span.start else ""
            tail = text[spans[end - context].start : span.end] if span.end < len(text) else ""
            return join(head, tag("span", "gap", f"{' ' if head else ''}[…]{' ' if tail else ''}"), tail)
    start, end = (min(max(at, span.start), span.end) for at in ((read.start, read.end) if read else (0, len(text))))
    before, after = (
        tag("span", "unread", part) if part else "" for part in (text[span.start : start], text[end : span.end])
    )
    return join(before, text[start:end], after)


def diff(
    text: str,
    changes: Sequence[Change],
    read: Span | None = None,
    context: int | None = None,
    by_character: bool = False,
) -> Html:
    """Deletions struck through and insertions underlined, in line."""
    mark = _character_change if by_character else _word_change
    return marked(text, ((one.span, mark(one.span.of(text), one.new)) for one in sorted(changes)), read, context)


def _word_change(old: str, new: str) -> Html:
    return join(tag("del", "", old) if old else "", tag("ins", "", new) if new else "")


def _character_change(old: str, new: str) -> Html:
    # One stand-in for each character as a reader sees it, so that accents and joined emoji stay whole.
    clusters = [regex.findall(r"\X", side) for side in (old, new)]
    alphabet = list(dict.fromkeys(clusters[0] + clusters[1]))
    codes = {cluster: chr(at) for at, cluster in enumerate(alphabet)}
    differ = diff_match_patch()
    differ.Diff_Timeout = 0
    parts = differ.diff_main(*("".join(map(codes.__getitem__, side)) for side in clusters), False)
    differ.diff_cleanupSemantic(parts)
    runs = ((kind, "".join(alphabet[ord(code)] for code in run)) for kind, run in parts)
    return join(*(tag(_TAGS[kind], "", run) if kind in _TAGS else run for kind, run in runs))


def masked(text: str, masks: Sequence[Span], read: Span | None = None, context: int | None = None) -> Html:
    """Masked words in dashed boxes. An empty mask, which is a place to insert, shows as a plus."""
    boxes: list[Span] = []
    for mask in sorted(masks):
        # The guided search's candidates each have their own masks, which can overlap.
        if boxes and mask.start < boxes[-1].end:
            boxes[-1] = Span(boxes[-1].start, max(boxes[-1].end, mask.end))
        else:
            boxes.append(mask)
    return marked(text, ((box, tag("span", "mask", box.of(text) or "+")) for box in boxes), read, context)


def diff_legend(t: Translator) -> Html:
    return passage(tag("del", "", t("diff.removed")), "  ", tag("ins", "", t("diff.added")), css="legend")
