"""What the Learn page shows: guesses beside the search's edit, the method step by step, and saved lessons."""

from dataclasses import replace

from mmice.explanation import Explanation, Level
from mmice.i18n import Translator
from mmice.lessons import Lesson, top_words
from mmice.views import steps
from mmice.views.compare import agreement
from mmice.views.diff import diff
from mmice.views.edits import CONTEXT_WORDS, contrast_probability, edit_card, no_edit
from mmice.views.markup import Html, aside, badge, note, passage, row, stack, table, tag
from mmice.views.probabilities import bars, verdict
from mmice.views.whatif import chance
from mmice.whatif import Contest, Entry
from mmice.whatif.results import MEASURES

SLIDES = ("ask", "attribute", "mask", "fill", "shrink", "answer")
_CANDIDATES = 5  # on a slide


def entries(held: Contest, t: Translator) -> list[tuple[str, Entry]]:
    named = [(t("guess.number", number=number), one) for number, one in enumerate(held.guesses, 1)]
    return [*named, (t("guess.search"), held.search)] if held.search else named


def contest(explanation: Explanation, held: Contest, t: Translator) -> Html:
    """Every entry under every measure, with the lowest of those that count marked."""
    named = entries(held, t)

    def score(entry: Entry, measure: str) -> Html:
        value = getattr(entry.scores, measure)
        if value is None:
            return tag("span", "", "–", title=t("compare.too_short"))
        shown = t.number(value, 0 if measure == "perplexity" else 3)
        return tag("span", "lowest", "★ ", shown) if entry in held.best(measure) else tag("span", "", shown)

    def outcome(entry: Entry) -> Html:
        mark = badge(t("step.flipped"), "firm") if entry.reaches else badge(t("firmness.miss"))
        return tag(
            "div",
            "",
            row(chance(entry.version.prediction, explanation.contrast, t), mark),
            "" if entry.allowed else badge(t("guess.forbidden"), "narrow"),
        )

    def edited(name: str, entry: Entry) -> Html:
        changed = passage(diff(explanation.text, entry.version.changes, context=CONTEXT_WORDS // 2), css="small")
        return tag("div", "", tag("span", "on", name), changed)

    header = [t("step.candidate"), explanation.contrast, *(t.name("metrics", measure) for measure in MEASURES)]
    rows = [[edited(name, one), outcome(one), *(score(one, measure) for measure in MEASURES)] for name, one in named]
    return stack(
        tag("p", "sentence", winner(held, t)),
        tag("div", "contest", table(header, rows)),
        aside(t("guess.reading", perplexity=t.number(held.perplexity, 0))),
    )


def winner(held: Contest, t: Translator) -> str:
    best = held.best("levenshtein")
    counted = any(one.reaches and one.allowed for one in held.guesses)
    if held.search is None:
        return t("guess.only_class" if counted else "guess.nobody")
    if not counted:
        return t("guess.only_search" if held.guesses else "guess.no_guess")
    if held.search not in best:
        return t("guess.class_wins")
    return t("guess.tie" if len(best) > 1 else "guess.search_wins")


def slide_heading(name: str, explanation: Explanation, t: Translator) -> Html:
    key = f"{name}_{explanation.options.search}" if name in ("mask", "shrink") else name
    said = t(f"slide.{key}", label=explanation.contrast)
    heading = tag("h3", "heading", f"{SLIDES.index(name) + 1}. {t(f'slide_title.{name}')}")
    return stack(heading, note(said))


def slide(name: str, explanation: Explanation, t: Translator) -> Html:
    """What this search really did at that stage. The attribution's slide is a heatmap, which needs the model."""
    levels = [step.level for step in steps.steps(explanation)]
    if name == "ask":
        prediction = explanation.prediction
        said = row(aside(t("prediction.says")), tag("p", "sentence", verdict(prediction, t)))
        text = passage(diff(explanation.text, (), prediction.read), css="scroll")
        return tag("section", "card", text, stack(said, bars(prediction, t, keep=explanation.contrast)))
    if not levels or (name in ("shrink", "answer") and not explanation.edits):
        return no_edit(explanation, t)
    first = next((level for level in levels if level.candidates), levels[0])
    if name == "mask":
        return steps.source_text(explanation, first, t)
    if name == "fill":
        return _fills(explanation, first, t)
    if name == "shrink":
        return _progress(explanation, t)
    return stack(edit_card(explanation, explanation.edits[0], t, main=True), aside(t("explain.caveat")))


def _fills(explanation: Explanation, level: Level, t: Translator) -> Html:
    """A spread from the candidate nearest the goal to the furthest, since the best alone would hide the failures."""
    ranked = sorted(level.candidates, key=lambda one: -one.margin)
    places = {round(at * (len(ranked) - 1) / (_CANDIDATES - 1)) for at in range(_CANDIDATES)} if ranked else set()
    shown = replace(level, candidates=tuple(ranked[at] for at in sorted(places)))
    return stack(
        steps.candidate_table(explanation, shown, t), aside(t("slide.shown", count=len(places), total=len(ranked)))
    )


def _progress(explanation: Explanation, t: Translator) -> Html:
    """The steps at which the search came nearer: to the goal while nothing flips, and then to the original."""
    rows, record = [], None
    for step in steps.steps(explanation):
        ranks = {(one.flipped, -one.distance if one.flipped else one.margin): one for one in step.level.candidates}
        if ranks and (record is None or max(ranks) > record):
            record = max(ranks)
            best = ranks[record]
            changed = passage(diff(explanation.text, best.changes, context=CONTEXT_WORDS // 2), css="small")
            rows.append(
                [
                    tag("div", "", aside(steps.title(step, t)), changed),
                    t.probability(contrast_probability(explanation, best)),
                    t.number(best.distance, 3),
                    badge(t("step.flipped"), "firm") if best.flipped else "",
                ]
            )
    distance = t("step.distance", metric=t.name("metrics", explanation.options.metric))
    return table([t("slide.best_so_far"), explanation.contrast, distance, t("step.result")], rows)


def finding(lesson: Lesson, t: Translator) -> Html:
    """The lesson's claim, in the terms of its own data, over its text."""
    explanation = lesson.explanation
    tops = {
        one.method: t.listing([t("lesson.word", word=word) for word in top_words(one)])
        for one in lesson.evidence.attributions
    }
    if lesson.kind == "metrics":
        return note(f"{agreement(explanation, t)} {t('lesson.metrics')}")
    if lesson.kind != "rounds" or not explanation.options.thesis:
        return note(t("lesson.attributions", **tops))
    rate = t.percent(explanation.options.thesis.max_rate)
    claim = note(t("lesson.rounds", rounds=len(explanation.trace), rate=rate))
    return stack(claim, slide("ask", explanation, t), _progress(explanation, t))
