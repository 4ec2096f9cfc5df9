"""Views as one HTML file that opens offline, prints well, and can neither run a script nor fetch anything."""

from mmice.explanation import Explanation, ModelInfo, Models
from mmice.i18n import Translator
from mmice.presets import load_preset, preset_folders
from mmice.views.edits import answer, effort
from mmice.views.markup import Html, aside, facts, note, passage, stylesheet, tag
from mmice.views.models import localised
from mmice.views.steering import conditions

_PAGE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b2330; background: #fff; max-width: 62rem; margin: 2rem auto;
  padding: 0 1rem; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
h1, h2, h3 { line-height: 1.25; margin: 0; break-after: avoid; }
body main > h2 { margin-top: 2rem; padding-bottom: 0.3rem; border-bottom: 2px solid #d5dae3; }
body main > * + * { margin-top: 0.8rem; }
body main > .mm-aside, body main > .mm-facts { margin-top: 0.6rem; }
p { margin-block: 0; }
tr, .mm-card, .mm-box, .mm-facts { break-inside: avoid; }
@page { margin: 16mm; }
@media print { html { font-size: 12px; } body { font-size: 1rem; margin: 0; max-width: none; } }
"""


def document(title: str, t: Translator, *parts: str) -> str:
    return (
        f'<!doctype html>\n<html lang="{t.language}"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"{tag('title', '', title)}<style>{stylesheet()}{_PAGE}</style></head>"
        f"<body>{tag('main', '', tag('h1', '', title), *parts)}</body></html>\n"
    )


def models_used(models: Models, t: Translator) -> Html:
    def named(model: ModelInfo) -> str:
        return f"{model.name} ({t('models.fingerprint', value=model.fingerprint)})"

    return facts([(t(f"models.{role}"), named(getattr(models, role))) for role in ("predictor", "editor", "fluency")])


def preset_notice(models: Models, t: Translator) -> str:
    """By name only, since the name comes from a saved file."""
    return (
        localised(load_preset(models.preset).notice, t) if models.preset and models.preset in preset_folders() else ""
    )


def explanation_document(explanation: Explanation, t: Translator) -> str:
    notice = preset_notice(explanation.models, t)
    return document(
        t("explain.title"),
        t,
        note(notice, "warning") if notice else "",
        tag("h2", "", t("report.original")),
        passage(explanation.text),
        conditions(explanation, t),
        tag("h2", "", t("report.answer")),
        answer(explanation, t),
        tag("h2", "", t("report.models")),
        models_used(explanation.models, t),
        aside(effort(explanation, t)),
    )
