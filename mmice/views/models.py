"""What to say about the models."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from markdown_it import MarkdownIt

from mmice.explanation import ModelInfo, Models
from mmice.i18n import DEFAULT_LANGUAGE, Translator
from mmice.views.markup import Html, badge, facts, row, tag

MAX_LABELS = 30
_FRONT_MATTER = re.compile(r"\A\s*---\n.*?\n---\n", re.DOTALL)


@dataclass(frozen=True)
class Description:
    predictor: ModelInfo
    max_tokens: int
    gradients: bool
    models: Models | None  # None where no editor is named, and each text's language decides on one
    thresholds: dict[str, float | None]  # of every label, in the model's order
    multilabel: bool
    probabilities: tuple[float, ...]  # on the user's text, to tell unnamed labels apart by; may be empty
    card: str  # Markdown, by whoever made the model

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.thresholds)

    @property
    def trained_editor(self) -> bool:
        return bool(self.models and self.models.editor.trained)


def localised(texts: Mapping[str, str], t: Translator) -> str:
    """A preset's own wording in the interface's language, or else in any that it has."""
    return texts.get(t.language) or texts.get(DEFAULT_LANGUAGE) or next(iter(texts.values()), "")


def provenance(saved: ModelInfo, loaded: ModelInfo | None, t: Translator) -> tuple[str, bool]:
    """Which predictor made a saved explanation, and whether the loaded one has other weights."""
    made = t("files.saved", name=saved.name)
    if loaded is None or loaded.fingerprint == saved.fingerprint:
        return made, False
    return f"{made} {t('files.differs', name=loaded.name, then=saved.fingerprint, now=loaded.fingerprint)}", True


def model_facts(description: Description, t: Translator) -> Html:
    models, labels, limit = description.models, description.labels, description.max_tokens
    hidden = len(labels) - MAX_LABELS
    more = t("prediction.others", count=hidden) if hidden > 0 else ""
    rows = [
        (t("models.predictor"), _named(description.predictor, t)),
        (t("models.labels"), row(*(badge(label) for label in labels[:MAX_LABELS]), more)),
        (t("models.kind"), t("models.multilabel" if description.multilabel else "models.multiclass")),
        (t("models.limit"), t("models.tokens", count=limit) if limit else t("models.whole")),
        (t("models.attribution"), t("models.gradients" if description.gradients else "models.removal")),
        (t("models.editor"), _named(models.editor, t) if models else t("models.by_language")),
        (t("models.training"), t("models.trained" if description.trained_editor else "models.untrained")),
    ]
    if models:
        rows.append((t("models.fluency"), _named(models.fluency, t)))
        rows.append((t("models.language"), t.name("languages", models.language)))
    return facts(rows)


def _named(model: ModelInfo, t: Translator) -> Html:
    return row(tag("span", "", model.name), tag("span", "aside", t("models.fingerprint", value=model.fingerprint)))


def card(markdown: str) -> Html:
    """A model card without its own HTML, images or links, any of which could reach another host."""
    parser = MarkdownIt("js-default", {"html": True})
    for rule in ("html_block", "html_inline", "image", "link_open", "link_close"):
        parser.add_render_rule(rule, lambda *_: "")
    return tag("div", "document", Html(parser.render(_FRONT_MATTER.sub("", markdown))))
