"""Masked language models as editors. They write one token for each mask, so a gap is tried at several lengths."""

from collections.abc import Sequence
from contextvars import ContextVar
from itertools import product
from typing import Any

import torch
import transformers
from torch import Tensor

from mmice import compute
from mmice.checkpoint import Checkpoint
from mmice.editor.base import Appeal, Cloze, Editor, Fill, best, draw, not_an_editor

_MAX_SAMPLED_TOKENS = 8
_LONGER = -0.7  # nats for each further token: the model is told a gap's length, so it cannot weigh it

# Threads share the model, so the hook finds the masks here and not on the model.
_MASKS: ContextVar[Tensor | None] = ContextVar("masks", default=None)


def _keep_only_masks(module: Any, arguments: Any, output: Any) -> Any:
    masks = _MASKS.get()
    if masks is not None:
        output.last_hidden_state = output.last_hidden_state[masks][None]
    return output


class MaskedEditor(Editor):
    auto_class = transformers.AutoModelForMaskedLM
    lora_task = None

    def __init__(self, checkpoint: Checkpoint, language: str) -> None:
        super().__init__(checkpoint, language)
        self._encoder = self.model.base_model
        self._encoder.register_forward_hook(_keep_only_masks)

    def _find_control_tokens(self, tokenizer: Any, name: str) -> list[int]:
        if tokenizer.mask_token_id is None:
            raise not_an_editor(name)
        self.mask_id: int = tokenizer.mask_token_id
        return [self.mask_id]

    @property
    def encoder(self) -> Any:
        return self._encoder

    def _logits(self, rows: Sequence[Sequence[int]]) -> Tensor:
        """[masks, columns], in reading order. The vocabulary is scored at the masks alone."""
        inputs = compute.model_inputs(rows, self.pad_id)
        previous = _MASKS.set(inputs["input_ids"] == self.mask_id)
        try:
            return self.model(**inputs).logits[0].float()
        finally:
            _MASKS.reset(previous)

    @torch.inference_mode()
    def log_p(self, rows: Sequence[Sequence[int]]) -> list[Tensor]:
        """For each row, [its masks, columns]."""
        distinct, found = list(dict.fromkeys(map(tuple, rows))), {}
        for batch in compute.batches([len(row) for row in distinct]):
            some = [distinct[at] for at in batch]
            scores = self._logits(some).log_softmax(-1)
            found.update(dict(zip(some, scores.split([row.count(self.mask_id) for row in some]), strict=True)))
        return [found[tuple(row)] for row in rows]

    def loss(self, clozes: Sequence[Cloze], generator: torch.Generator) -> Tensor:
        rows, targets = [], []
        for cloze in clozes:
            pieces, fillers = self.pieces(cloze), []
            for hidden in pieces.hidden:
                # Gaps are filled from left to right, so some are shown with their start written.
                shown = int(torch.randint(-2 * len(hidden), len(hidden), (), generator=generator)) if hidden else 0
                shown = max(shown, 0)
                fillers.append(hidden[:shown] + [self.mask_id] * (len(hidden) - shown))
                targets += [self.vocabulary.column.get(token, -100) for token in hidden[shown:]]
            rows.append(pieces.joined(fillers))
        columns = torch.tensor(targets, dtype=torch.long, device=compute.device())
        total = torch.nn.functional.cross_entropy(self._logits(rows), columns, reduction="sum")
        return total / (columns >= 0).sum().clamp(min=1)

    def sample(
        self, clozes: Sequence[Cloze], count: int, top_k: int, top_p: float, generator: torch.Generator
    ) -> list[list[tuple[str, ...]]]:
        vocabulary = self.vocabulary
        pieces = [one for one in map(self.pieces, clozes) for _ in range(count)]
        fillers = [
            [[self.mask_id] * self._draw_length(len(hidden), generator) for hidden in one.hidden] for one in pieces
        ]
        for step in range(_MAX_SAMPLED_TOKENS):
            going = [at for at, gaps in enumerate(fillers) if any(step < len(gap) for gap in gaps)]
            scored = self.log_p([pieces[at].joined(fillers[at]) for at in going])
            for at, scores in zip(going, scored, strict=True):
                gaps = [gap for gap in fillers[at] if step < len(gap)]
                first_masks = torch.tensor([0, *(len(gap) - step for gap in gaps[:-1])]).cumsum(0)
                allowed = vocabulary.writable if step else vocabulary.opens
                columns = draw(scores[first_masks].masked_fill(~allowed, -torch.inf), top_k, top_p, generator)
                for gap, column in zip(gaps, columns, strict=True):
                    gap[step] = vocabulary.ids[column]
        rows_of_words = [
            tuple(vocabulary.spell([vocabulary.column[token] for token in gap]) for gap in gaps) for gaps in fillers
        ]
        return [rows_of_words[at : at + count] for at in range(0, len(rows_of_words), count)]

    @staticmethod
    def _draw_length(hidden: int, generator: torch.Generator) -> int:
        """About as many tokens as the gap hides, and sometimes more, so that a fill can add words."""
        more = (-1, 0, 0, 0, 1, 2)[int(torch.randint(6, (), generator=generator))]
        return max(1, min(hidden + more, _MAX_SAMPLED_TOKENS))

    def propose(self, clozes: Sequence[Cloze], appeal: Appeal, reach: int) -> list[Fill]:
        """Words of up to `reach` tokens, read off one pass each; from a reach of 3, pairs of words too."""
        pieces = [self.pieces(cloze) for cloze in clozes]
        # A multilingual model spells most nouns in pieces.
        longest = [reach + (self.vocabulary.multilingual and any(one.hidden)) for one in pieces]
        asked = [(at, length) for at in range(len(clozes)) for length in range(1, min(longest[at], 3) + 1)]
        scores = self.log_p([pieces[at].joined([[self.mask_id] * length]) for at, length in asked])
        found = [fill for (at, _), log_p in zip(asked, scores, strict=True) for fill in self._words(at, log_p)]
        if reach < 3:
            return found
        starts = [
            (Fill(at, self.vocabulary.spell([column]), score + _LONGER), self.vocabulary.ids[column])
            for (at, length), log_p in zip(asked, scores, strict=True)
            if length == 2
            for column, score in best(log_p[:1], self.vocabulary.opens_word, 8)[0]
            if self.vocabulary.is_word(self.vocabulary.spell([column]))
        ]
        wanted = [
            fill.log_p + bonus for (fill, _), bonus in zip(starts, appeal([fill for fill, _ in starts]), strict=True)
        ]
        starts = [starts[at] for at in sorted(range(len(starts)), key=lambda at: -wanted[at])[: len(clozes)]]
        scores = self.log_p([pieces[fill.cloze].joined([[token, self.mask_id]]) for fill, token in starts])
        return found + [
            Fill(first.cloze, f"{first.words} {second.words}", first.log_p + second.log_p)
            for (first, _), log_p in zip(starts, scores, strict=True)
            for second in self._words(first.cloze, log_p)
        ]

    def _words(self, cloze: int, log_p: Tensor) -> list[Fill]:
        """Real words that take up all of a gap's masks ([masks, columns])."""
        vocabulary = self.vocabulary
        firsts = best(log_p[:1], vocabulary.opens_word, 128 if len(log_p) == 1 else 24)
        fills = []
        for path in product(*firsts, *best(log_p[1:], vocabulary.continues_word, 24 // len(log_p))):
            word = "".join([vocabulary.pieces[column] for column, _ in path]).lstrip()
            if word.lower() in vocabulary.lexicon:
                # Each mask is scored blind to the others. In a real word the start all but settles the rest.
                rest = sum(score / 2 + _LONGER for _, score in path[1:])
                fills.append(Fill(cloze, word, path[0][1] + rest))
        return fills
