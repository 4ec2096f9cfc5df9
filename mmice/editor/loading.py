"""Choose and load an editor."""

from mmice.checkpoint import Checkpoint
from mmice.editor.base import Editor
from mmice.editor.masked import MaskedEditor
from mmice.editor.t5 import T5Editor
from mmice.errors import InputError

ENGLISH_EDITOR = "distilbert/distilroberta-base"
MULTILINGUAL_EDITOR = "FacebookAI/xlm-roberta-base"


def default_editor(language: str) -> str:
    """A model that fills gaps well in that language with no training."""
    return ENGLISH_EDITOR if language == "en" else MULTILINGUAL_EDITOR


def open_editor(checkpoint: Checkpoint, language: str) -> Editor:
    return (T5Editor if checkpoint.config.is_encoder_decoder else MaskedEditor)(checkpoint, language)


def unknown_language(editor: Editor) -> InputError:
    return InputError(
        f"The editor {editor.info.name} does not know the text's language ({editor.language}). Name no editor, and "
        "one that does is used. If the text is in another language, state it with --language."
    )
