"""The search of Benoit Cea's MMiCE thesis, which follows MiCE (Ross, Marasović and Peters, 2021)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mmice.editor.base import WINDOW_WORDS, Cloze
from mmice.linear import rough
from mmice.search.run import Bounds, Run
from mmice.settings import ThesisSettings
from mmice.text import Change, Span, apply, match_case, merge_neighbours, passages, splice


def search(run: Run, settings: ThesisSettings) -> Iterator[None]:
    beam = [run.text]
    for _ in range(settings.rounds):
        run.begin_round()
        sources, beam = beam, []
        for source in sources:
            attribution, constraints = run.attribution(source), run.constraints(source)
            free = tuple(word for word in attribution.words if constraints.frees(source, word.span))
            attribution = replace(attribution, words=free)
            if not attribution.words:
                continue
            low, high = 0.0, settings.max_rate
            for number in range(1, settings.levels + 1):
                rate = settings.max_rate * number / settings.levels if settings.linear else (low + high) / 2
                masks, fills = _fill(run, source, attribution.top(rate), settings)
                texts = run.check(fills)
                beam = run.nearest_goal([*beam, *texts], settings.beam)
                run.record(source, number, Bounds(low, high, rate), masks, texts, beam)
                run.flips = sorted(run.flipped(run.candidates), key=run.size)
                yield
                low, high = (low, rate) if run.flipped(texts) else (rate, high)
                if settings.linear and run.flipped(texts):
                    break
            if run.flips and settings.early_stop:
                return


def _fill(run: Run, text: str, masked: Sequence[Span], settings: ThesisSettings) -> tuple[list[Span], list[str]]:
    """Mask those words and sample the editor, a passage at a time. Returns the masks and the filled texts."""
    run.scorer.charge()
    prompt = run.editor.prompt(run.goal.name, run.goal.switch_on)
    windows = [
        (window, merge_neighbours(text, filter(window.holds, masked))) for window in passages(text, WINDOW_WORDS)
    ]
    clozes = [
        Cloze(window.of(text), tuple(gap.shifted(-window.start) for gap in gaps), prompt)
        for window, gaps in windows
        if gaps
    ]
    masks = [gap for _, gaps in windows for gap in gaps]
    with rough():
        samples = run.editor.sample(clozes, settings.samples, settings.top_k, settings.top_p, run.generator)
    texts = []
    for fills in zip(*samples, strict=True):
        filled = text
        # From the right, one at a time, so that each fill is spaced against its real neighbour.
        for gap, new in reversed(list(zip(masks, (new for window in fills for new in window), strict=True))):
            filled = apply(filled, [_change(filled, gap, new)])
        texts.append(filled)
    return masks, texts


def _change(text: str, gap: Span, new: str) -> Change:
    old = gap.of(text)
    # An uncased editor that restores the words has changed nothing.
    return Change(gap.start, gap.end, old) if new == old.lower() else splice(text, gap, match_case(new, old[:1]))
