"""How well a text reads, by a language model that knows its language."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor

from mmice import compute, linear
from mmice.checkpoint import Checkpoint
from mmice.editor.base import WINDOW_WORDS, Cloze
from mmice.editor.masked import MaskedEditor
from mmice.explanation import ModelInfo
from mmice.language import lexicon
from mmice.text import Change, Span, apply, sentences, words

ENGLISH_MODEL = "distilbert/distilgpt2"
_MAX_TOKENS = 256
_MASK_EVERY = 5
_COMMON_WORDS = 150


@dataclass(frozen=True)
class Reading:
    """How surprising some words are in their passage, in nats."""

    own: float  # the words themselves
    around: float  # the words near them, whose grammar they must fit
    # For each neighbour, the chance of each of the language's commonest words and marks standing there, and of any
    # other. It tells what part the words play in the sentence, and little of what they mean.
    expects: tuple[Tensor, ...]

    def drift(self, other: Reading) -> float:
        """Near 0 for words that play the same part, as two adjectives do: the Bhattacharyya distance."""
        pairs = zip(self.expects, other.expects, strict=False)
        return sum(-math.log(float((one * two).sqrt().sum()) + 1e-6) for one, two in pairs)


def _common_tokens(tokenizer: Any, language: str) -> list[int]:
    forms = [*(f" {word}" for word in islice(lexicon(language), _COMMON_WORDS)), *(f" a{mark}" for mark in ",.:;!?")]
    rows = tokenizer.encode_batch(forms, add_special_tokens=False)
    return sorted(
        {row.ids[-1] for form, row in zip(forms, rows, strict=True) if len(row) == 1 + (not form[-1].isalpha())}
    )


def _coarse(log_p: Tensor, common: Sequence[int]) -> Tensor:
    chances = log_p[..., common].exp().cpu()
    return torch.cat([chances, (1 - chances.sum(-1, keepdim=True)).clamp(min=0)], -1)


class _Token(NamedTuple):
    end: int
    nats: float
    expected: Tensor  # in its place, as in Reading.expects


class Fluency(ABC):
    info: ModelInfo
    exact: bool  # whether readings add up to the chance of the passage

    @abstractmethod
    def _surprisal(self, passages: Sequence[str]) -> list[tuple[float, int]]:
        """Each passage's nats, and its count of tokens."""

    @abstractmethod
    def _read(self, places: Sequence[tuple[str, Span]]) -> list[Reading]:
        """How each span reads in its passage. Only differences between readings of one place mean anything."""

    def perplexities(self, texts: Sequence[str]) -> list[float]:
        """Scored sentence by sentence, so that edits of one text share most of the work."""
        cut = [[span.of(text) for span in sentences(text, 2 * WINDOW_WORDS)] for text in texts]
        distinct = list(dict.fromkeys(passage for passages in cut for passage in passages))
        scored = dict(zip(distinct, self._surprisal(distinct), strict=True))
        totals = [(sum(scored[one][0] for one in parts), sum(scored[one][1] for one in parts)) for parts in cut]
        return [math.exp(nats / max(count, 1)) for nats, count in totals]

    def compare(self, changes: Sequence[tuple[str, Change]]) -> list[tuple[Reading, Reading]]:
        """How the place of each change reads in its passage, before and after."""
        pairs = [
            ((text, change.span), (apply(text, [change]), Span(change.start, change.start + len(change.new))))
            for text, change in changes
        ]
        distinct = list(dict.fromkeys(place for pair in pairs for place in pair))
        readings = dict(zip(distinct, self._read(distinct), strict=True))
        return [(readings[before], readings[after]) for before, after in pairs]


class CausalFluency(Fluency):
    """Perplexity under a left-to-right model."""

    exact = True

    def __init__(self, checkpoint: Checkpoint, language: str) -> None:
        tokenizer = checkpoint.tokenizer()
        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.encode_special_tokens = True
        self._common = _common_tokens(self._tokenizer, language)
        self._start = tokenizer.bos_token_id
        self._model = compute.for_inference(checkpoint.model(transformers.AutoModelForCausalLM)[0])
        self.info = checkpoint.info()
        linear.calibrate(lambda text: self._surprisal([text]))

    @torch.inference_mode()
    def _tokens(self, places: Sequence[tuple[str, int]]) -> list[list[_Token]]:
        """The tokens that end after the given offset."""
        rows = self._tokenizer.encode_batch([text for text, _ in places], add_special_tokens=False)
        ids = [[self._start, *row.ids[:_MAX_TOKENS]] for row in rows]
        ends = [[end for _, end in row.offsets[:_MAX_TOKENS]] for row in rows]
        found: list[list[_Token]] = [[] for _ in rows]
        for batch in compute.batches([len(row) for row in ids]):
            inputs = compute.pad([ids[at] for at in batch], self._start)
            wanted = compute.pad([[end > places[at][1] for end in ends[at]] for at in batch], False).bool()
            if wanted.any():
                states = self._model.base_model(input_ids=inputs[:, :-1], use_cache=False).last_hidden_state
                log_p = self._model.get_output_embeddings()(states[wanted]).log_softmax(-1)
                nats = (-log_p.gather(1, inputs[:, 1:][wanted][:, None]))[:, 0].tolist()
                for (row, token), *read in zip(
                    wanted.nonzero().tolist(), nats, _coarse(log_p, self._common), strict=True
                ):
                    found[batch[row]].append(_Token(ends[batch[row]][token], *read))
        return found

    def _surprisal(self, passages: Sequence[str]) -> list[tuple[float, int]]:
        return [(sum(one.nats for one in row), len(row)) for row in self._tokens([(text, 0) for text in passages])]

    def _read(self, places: Sequence[tuple[str, Span]]) -> list[Reading]:
        readings = []
        rows = self._tokens([(text, span.start) for text, span in places])
        for (_, span), row in zip(places, rows, strict=True):
            own, later = [one for one in row if one.end <= span.end], [one for one in row if one.end > span.end]
            expects = tuple(one.expected for one in later[:2])
            readings.append(Reading(sum(one.nats for one in own), sum(one.nats for one in later), expects))
        return readings


class MaskedFluency(Fluency):
    """Pseudo-perplexity under a masked model, which is given no label."""

    exact = False

    def __init__(self, editor: MaskedEditor) -> None:
        self._editor = editor
        self.info = editor.info
        column = editor.vocabulary.column
        self._common = [
            column[one] for one in _common_tokens(editor.vocabulary.tokenizer, editor.language) if one in column
        ]

    def _gaps(self, clozes: Sequence[Cloze]) -> list[list[tuple[list[float], Tensor]]]:
        """Each gap's surprisals by token, and what was expected of its first. A cloze's gaps are masked at once."""
        editor = self._editor
        pieces = [editor.pieces(cloze) for cloze in clozes]
        asked = [at for at, one in enumerate(pieces) if any(one.hidden)]
        rows = [pieces[at].joined([[editor.mask_id] * len(gap) for gap in pieces[at].hidden]) for at in asked]
        found: list[list[tuple[list[float], Tensor]]] = [[] for _ in clozes]
        for at, log_p in zip(asked, editor.log_p(rows), strict=True):
            masks = iter(log_p)
            for gap in filter(None, pieces[at].hidden):
                # Tokens of other languages, and of rare names, have no score.
                columns = [(next(masks), editor.vocabulary.column.get(token)) for token in gap]
                nats = [-float(mask[column]) for mask, column in columns if column is not None]
                found[at].append((nats, _coarse(columns[0][0], self._common)))
        return found

    def _surprisal(self, passages: Sequence[str]) -> list[tuple[float, int]]:
        # Every fifth word is masked in one pass: they are far enough apart, and it takes five passes, not fifty.
        clozes = [Cloze(text, words(text)[first::_MASK_EVERY]) for text in passages for first in range(_MASK_EVERY)]
        tokens = [[nats for gap, _ in gaps for nats in gap] for gaps in self._gaps(clozes)]
        rows = [sum(tokens[at : at + _MASK_EVERY], []) for at in range(0, len(tokens), _MASK_EVERY)]
        return [(sum(row), len(row)) for row in rows]

    def _read(self, places: Sequence[tuple[str, Span]]) -> list[Reading]:
        # The span's words and their two neighbours are masked in two turns, every other word at a time.
        lines, clozes = [], []
        for text, span in places:
            spans = words(text)
            first, end = sum(word.end <= span.start for word in spans), sum(word.start < span.end for word in spans)
            lines.append(spans[max(first - 1, 0) : end + 1])
            clozes += [Cloze(text, lines[-1][turn::2]) for turn in (0, 1)]
        gaps, readings = self._gaps(clozes), []
        for at, ((_, span), line) in enumerate(zip(places, lines, strict=True)):
            own, around, expects = 0.0, 0.0, []
            turns = zip((*line[::2], *line[1::2]), gaps[2 * at] + gaps[2 * at + 1], strict=False)
            for word, (nats, expected) in sorted(turns, key=lambda turn: turn[0]):
                # A word's later tokens are masked along with its first, which would all but give them away.
                # A neighbour is the same word before and after, and its ending is where it agrees or not.
                surprise = sum(nats[:1]) + sum(nats[1:]) / 4
                if word.overlaps(span):
                    own += surprise
                else:
                    around += surprise + 0.75 * sum(nats[1:][-1:])
                    expects.append(expected)
            readings.append(Reading(own, around, tuple(expects)))
        return readings
