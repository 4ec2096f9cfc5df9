"""The first screen: a text, its label, and the smallest changes that flip it."""

from mmice.explanation import Explanation
from mmice.ui import files, question, widgets, work
from mmice.ui.session import translator
from mmice.views.edits import answer

t = translator()


def draw(explanation: Explanation) -> None:
    widgets.show(answer(explanation, t))


widgets.header("explain")
explanation = work.explanation(question.ask(), draw)
draw(explanation)
files.footer(explanation)
