"""The editor and fluency model for each language, loaded when first needed."""

from dataclasses import dataclass
from threading import Lock

from mmice.checkpoint import Checkpoint
from mmice.editor.base import Editor
from mmice.editor.loading import MULTILINGUAL_EDITOR, default_editor, open_editor, unknown_language
from mmice.editor.masked import MaskedEditor
from mmice.hub import OnDownload
from mmice.metrics.fluency import ENGLISH_MODEL, CausalFluency, Fluency, MaskedFluency


@dataclass(frozen=True)
class Tools:
    editor: Editor
    fluency: Fluency


class Workshop:
    def __init__(self, editor: str | None, insist: bool, fluency: str | None, on_download: OnDownload | None) -> None:
        """`insist` says that the user named the editor, so that no other may stand in for it."""
        self._editor, self._insist, self._fluency, self._on_download = editor, insist, fluency, on_download
        self._tools: dict[str, Tools] = {}
        self._lock = Lock()

    def tools(self, language: str) -> Tools:
        with self._lock:
            if language not in self._tools:
                editor = self._load_editor(language)
                self._tools[language] = Tools(editor, self._load_fluency(editor))
            return self._tools[language]

    def _open(self, name: str) -> Checkpoint:
        return Checkpoint.open(name, self._on_download)

    def _load_editor(self, language: str) -> Editor:
        if self._editor:
            editor = open_editor(self._open(self._editor), language)
            if editor.vocabulary.fits_language():
                return editor.ready()
            if self._insist:
                raise unknown_language(editor)
        return open_editor(self._open(default_editor(language)), language).ready()

    def _load_fluency(self, editor: Editor) -> Fluency:
        if not self._fluency and editor.language != "en" and isinstance(editor, MaskedEditor):
            return MaskedFluency(editor)  # a second multilingual model would double the memory
        checkpoint = self._open(self._fluency or (ENGLISH_MODEL if editor.language == "en" else MULTILINGUAL_EDITOR))
        if not any(name.endswith("MaskedLM") for name in checkpoint.config.architectures or ()):
            return CausalFluency(checkpoint, editor.language)
        reader = MaskedEditor(checkpoint, editor.language)
        reader.ready()
        return MaskedFluency(reader)
