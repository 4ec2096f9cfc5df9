"""How well a text reads, by a language model that knows its language."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import torch
import transformers

from mmice import compute
from mmice.checkpoint import Checkpoint
from mmice.editor.base import WINDOW_WORDS, Cloze
from mmice.editor.masked import MaskedEditor
from mmice.explanation import ModelInfo
from mmice.text import Change, Span, apply, sentences, words

ENGLISH_MODEL = "distilbert/distilgpt2"
_MAX_TOKENS = 256
_MASK_EVERY = 5


@dataclass(frozen=True)
class Reading:
    """How surprising some words are in their passage, in nats."""

    own: float | None  # the words themselves
    around: float  # the words near them, whose grammar they must fit


class Fluency(ABC):
    info: ModelInfo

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

    def __init__(self, checkpoint: Checkpoint) -> None:
        tokenizer = checkpoint.tokenizer()
        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.encode_special_tokens = True
        self._start = tokenizer.bos_token_id
        self._model = compute.for_inference(checkpoint.model(transformers.AutoModelForCausalLM)[0])
        self.info = checkpoint.info()

    @torch.inference_mode()
    def _tokens(self, places: Sequence[tuple[str, int]]) -> list[list[tuple[int, float]]]:
        """The end offset and surprisal of each token that ends after the given offset."""
        rows = self._tokenizer.encode_batch([text for text, _ in places], add_special_tokens=False)
        ids = [[self._start, *row.ids[:_MAX_TOKENS]] for row in rows]
        ends = [[end for _, end in row.offsets[:_MAX_TOKENS]] for row in rows]
        found: list[list[tuple[int, float]]] = [[] for _ in rows]
        for batch in compute.batches([len(row) for row in ids]):
            inputs = compute.pad([ids[at] for at in batch], self._start)
            wanted = compute.pad([[end > places[at][1] for end in ends[at]] for at in batch], False).bool()
            if wanted.any():
                states = self._model.base_model(input_ids=inputs[:, :-1], use_cache=False).last_hidden_state
                logits = self._model.get_output_embeddings()(states[wanted])
                nats = torch.nn.functional.cross_entropy(logits, inputs[:, 1:][wanted], reduction="none")
                for (row, token), value in zip(wanted.nonzero().tolist(), nats.tolist(), strict=True):
                    found[batch[row]].append((ends[batch[row]][token], value))
        return found

    def _surprisal(self, passages: Sequence[str]) -> list[tuple[float, int]]:
        return [(sum(nats for _, nats in row), len(row)) for row in self._tokens([(text, 0) for text in passages])]

    def _read(self, places: Sequence[tuple[str, Span]]) -> list[Reading]:
        rows = self._tokens([(text, span.start) for text, span in places])
        return [
            Reading(sum(nats for end, nats in row if end <= span.end), sum(nats for end, nats in row if end > span.end))
            for (_, span), row in zip(places, rows, strict=True)
        ]


class MaskedFluency(Fluency):
    """Pseudo-perplexity under a masked model, which is given no label."""

    def __init__(self, editor: MaskedEditor) -> None:
        self._editor = editor
        self.info = editor.info

    def _gaps(self, clozes: Sequence[Cloze]) -> list[list[list[float]]]:
        """The surprisal of each token of each gap, with all of a cloze's gaps masked at once."""
        editor = self._editor
        pieces = [editor.pieces(cloze) for cloze in clozes]
        asked = [at for at, one in enumerate(pieces) if any(one.hidden)]
        rows = [pieces[at].joined([[editor.mask_id] * len(gap) for gap in pieces[at].hidden]) for at in asked]
        found: list[list[list[float]]] = [[] for _ in clozes]
        for at, log_p in zip(asked, editor.log_p(rows), strict=True):
            masks = iter(log_p)
            for gap in pieces[at].hidden:
                # Tokens of other languages, and of rare names, have no score.
                columns = [(next(masks), editor.vocabulary.column.get(token)) for token in gap]
                found[at].append([-float(mask[column]) for mask, column in columns if column is not None])
        return found

    def _surprisal(self, passages: Sequence[str]) -> list[tuple[float, int]]:
        # Every fifth word is masked in one pass: they are far enough apart, and it takes five passes, not fifty.
        clozes = [Cloze(text, words(text)[first::_MASK_EVERY]) for text in passages for first in range(_MASK_EVERY)]
        tokens = [[nats for gap in gaps for nats in gap] for gaps in self._gaps(clozes)]
        rows = [sum(tokens[at : at + _MASK_EVERY], []) for at in range(0, len(tokens), _MASK_EVERY)]
        return [(sum(row), len(row)) for row in rows]

    def _read(self, places: Sequence[tuple[str, Span]]) -> list[Reading]:
        # The editor has already said how likely the words themselves are, so only their neighbours are read.
        clozes = []
        for text, span in places:
            before = [word for word in words(text) if word.end <= span.start][-1:]
            after = [word for word in words(text) if word.start >= span.end][:1]
            clozes.append(Cloze(text, (*before, *after)))
        # A word's later tokens are masked along with its first, which would all but give them away.
        return [Reading(None, sum(gap[0] + sum(gap[1:]) / 4 for gap in gaps if gap)) for gaps in self._gaps(clozes)]
