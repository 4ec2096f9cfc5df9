"""What the rest of the library needs of an editor, and the parts that all editors share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from mmice import compute, linear
from mmice.checkpoint import Checkpoint, reading
from mmice.editor.usage import Usage
from mmice.editor.vocabulary import Vocabulary
from mmice.errors import InputError
from mmice.text import Span, words

PROMPTS = {"en": "label: {}. input:", "es": "etiqueta: {}. entrada:"}
WINDOW_WORDS = 32  # an editor is taught on, and fills, passages of at most this many words
MAX_GAP_TOKENS = 24
_MAX_CONTEXT_TOKENS = 320


@dataclass(frozen=True)
class Cloze:
    """A passage with gaps to fill. An empty gap inserts."""

    text: str
    gaps: tuple[Span, ...]
    prompt: str = ""


@dataclass(frozen=True)
class Pieces:
    """A cloze in token ids."""

    shown: list[list[int]]  # before, between and after the gaps
    hidden: list[list[int]]  # what each gap covers

    def joined(self, fillers: Sequence[Sequence[int]]) -> list[int]:
        row = list(self.shown[0])
        for filler, shown in zip(fillers, self.shown[1:], strict=True):
            row += [*filler, *shown]
        return row


@dataclass(frozen=True)
class Fill:
    cloze: int  # its index in the request
    words: str
    log_p: float


# How much the caller would like each fill, in nats. It steers which ones an editor spends work on.
Appeal = Callable[[Sequence[Fill]], Sequence[float]]


def prompt_for(label: str, on: bool, language: str) -> str:
    return PROMPTS[language].format(label.lower() if on else f"NO {label.lower()}")


class Editor(ABC):
    """Fills gaps toward a label, in one language. It holds no state of a run, so threads can share it."""

    auto_class: Any
    lora_task: str | None

    def __init__(self, checkpoint: Checkpoint, language: str) -> None:
        tokenizer = checkpoint.tokenizer()
        self.vocabulary = Vocabulary(tokenizer, language, self._find_control_tokens(tokenizer, checkpoint.name))
        self.pad_id: int = tokenizer.pad_token_id
        self.model, missing = checkpoint.model(self.auto_class)
        if missing:
            raise not_an_editor(checkpoint.name)
        self.vocabulary.narrow(self.model)
        self.info = checkpoint.info()
        self.language = language
        with reading(checkpoint.name):
            self.usage = Usage.load(checkpoint.adapter, language)
        self.prompt_language: str = checkpoint.notes.get("prompt_language", language if language in PROMPTS else "en")
        # The control tokens that the tokenizer puts around a text.
        around = tokenizer.backend_tokenizer.encode("a")
        content = [at for at, control in enumerate(around.special_tokens_mask) if not control]
        self._opening, self._closing = around.ids[: content[0]], around.ids[content[-1] + 1 :]

    @abstractmethod
    def _find_control_tokens(self, tokenizer: Any, name: str) -> list[int]:
        """The ids that stand for gaps."""

    @abstractmethod
    def sample(
        self, clozes: Sequence[Cloze], count: int, top_k: int, top_p: float, generator: torch.Generator
    ) -> list[list[tuple[str, ...]]]:
        """For each cloze, `count` random ways to fill all its gaps."""

    @abstractmethod
    def propose(self, clozes: Sequence[Cloze], appeal: Appeal, reach: int) -> list[Fill]:
        """Likely fills, in whole words of the language, for clozes of one gap. More `reach` (from 1) finds more."""

    @abstractmethod
    def loss(self, clozes: Sequence[Cloze], generator: torch.Generator) -> Tensor:
        """Mean nats for each token that the gaps hide."""

    @property
    @abstractmethod
    def encoder(self) -> Any:
        """The part of the model that turns tokens into contextual vectors."""

    def prompt(self, label: str, on: bool) -> str:
        return prompt_for(label, on, self.prompt_language)

    def pieces(self, cloze: Cloze) -> Pieces:
        # The leading space makes a passage's first word the same token as anywhere else.
        lead = f"{cloze.prompt} "
        text = lead + cloze.text
        ids, offsets = self.vocabulary.encode(text)
        shown: list[list[int]] = [[] for _ in range(len(cloze.gaps) + 1)]
        hidden: list[list[int]] = [[] for _ in cloze.gaps]
        gaps, at = [gap.shifted(len(lead)) for gap in cloze.gaps], 0
        for token, (start, end) in zip(ids, offsets, strict=True):
            start += text[start : start + 1].isspace() and end > start + 1  # some offsets take in the space before
            while at < len(gaps) and start >= gaps[at].end and end > gaps[at].start:
                at += 1
            (hidden[at] if at < len(gaps) and end > gaps[at].start else shown[at]).append(token)
        half = _MAX_CONTEXT_TOKENS // len(shown) // 2
        shown = [part if len(part) <= 2 * half else part[:half] + part[-half:] for part in shown]
        shown[0] = self._opening + shown[0]
        shown[-1] = shown[-1] + self._closing
        return Pieces(shown, [part[:MAX_GAP_TOKENS] for part in hidden])

    @torch.inference_mode()
    def phrase_vectors(self, phrases: Sequence[str]) -> Tensor:
        """[phrases, width], of length 1. Words that can stand in for each other lie close."""
        rows = [self.vocabulary.encode(f" {phrase.lower()}")[0][:MAX_GAP_TOKENS] or [self.pad_id] for phrase in phrases]
        inputs = compute.model_inputs(rows, self.pad_id)
        table = self.model.get_input_embeddings()
        vectors = (table(inputs["input_ids"]) - self._mean_embedding) * inputs["attention_mask"][..., None]
        return torch.nn.functional.normalize(vectors.sum(1), dim=-1).cpu()

    def ready(self) -> Editor:
        """Finish loading for inference. Training starts from the model before this."""
        self.model = compute.for_inference(self.model)
        self._mean_embedding = self.model.get_input_embeddings().weight[self.vocabulary.ids[::8]].mean(0)
        linear.calibrate(self._practise)
        return self

    @torch.inference_mode()
    def _practise(self, text: str) -> None:
        self.loss([Cloze(text, words(text)[1::3])], torch.Generator().manual_seed(0))


def not_an_editor(name: str) -> InputError:
    return InputError(
        f"{name} cannot fill in masked words. Choose a T5-style model such as google-t5/t5-small, "
        "or a masked language model such as FacebookAI/xlm-roberta-base."
    )


def draw(scores: Tensor, top_k: int, top_p: float, generator: torch.Generator) -> list[int]:
    """One column from each row of scores, by top-k and then nucleus sampling."""
    top, columns = scores.float().topk(min(top_k, scores.shape[-1]))
    chances = top.softmax(-1).cpu()
    chances[chances.cumsum(-1) - chances >= top_p] = 0
    return columns.cpu().gather(1, torch.multinomial(chances, 1, generator=generator))[:, 0].tolist()


def best(log_p: Tensor, allowed: Tensor, count: int) -> list[list[tuple[int, float]]]:
    """For each row, its likeliest allowed columns with their log-probabilities."""
    top, columns = log_p.masked_fill(~allowed, -torch.inf).topk(min(count, int(allowed.sum())))
    return [list(zip(*row, strict=True)) for row in zip(columns.tolist(), top.tolist(), strict=True)]
