"""T5-style editors (T5, mT5, Flan-T5), which write each gap's words after its sentinel."""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import torch
import transformers
from torch import Tensor

from mmice import compute
from mmice.editor.base import MAX_GAP_TOKENS, WINDOW_WORDS, Appeal, Cloze, Editor, Fill, best, draw, not_an_editor

_SAMPLED_ROWS = {"cpu": 128, "cuda": 2048}
_ROWS_A_CLOZE = (4.5, 1.2, 0.5)  # that the beam keeps after its first token, its second, and later ones


class _Decoding:
    """Rows that are written one token at a time. Each begins after its cloze's first sentinel."""

    def __init__(self, editor: T5Editor, rows: list[list[int]]) -> None:
        self._model = editor.model
        inputs = compute.model_inputs(rows, editor.pad_id)
        self._mask = inputs["attention_mask"]
        self._states = editor.encoder(**inputs).last_hidden_state
        self._cache: Any = None
        self.log_p = self._run([[self._model.config.decoder_start_token_id, editor.sentinels[0]]] * len(rows))

    def _run(self, tokens: list[list[int]]) -> Tensor:
        output = self._model(
            encoder_outputs=(self._states,),
            attention_mask=self._mask,
            decoder_input_ids=torch.tensor(tokens, device=self._mask.device),
            cache=self._cache,
            use_cache=True,
        )
        self._cache = output.cache
        return output.logits[:, -1].log_softmax(-1)

    def keep(self, rows: list[int]) -> None:
        """Go on with these rows; one may be named several times."""
        index = torch.tensor(rows, device=self._mask.device)
        self._cache.reorder_cache(index)
        self._states, self._mask, self.log_p = self._states[index], self._mask[index], self.log_p[index]

    def write(self, tokens: list[int]) -> None:
        self.log_p = self._run([[token] for token in tokens])


class T5Editor(Editor):
    auto_class = transformers.AutoModelForSeq2SeqLM
    lora_task = "SEQ_2_SEQ_LM"

    def _find_control_tokens(self, tokenizer: Any, name: str) -> list[int]:
        find = tokenizer.backend_tokenizer.token_to_id
        # mT5 was trained with the first spelling, though its tokenizer may add the second as well.
        found = (find(f"▁<extra_id_{at}>") or find(f"<extra_id_{at}>") for at in range(100))
        self.sentinels: list[int] = list(takewhile(lambda token: token is not None, found))
        self._end_id = tokenizer.eos_token_id
        if len(self.sentinels) <= WINDOW_WORDS:
            raise not_an_editor(name)
        return self.sentinels

    @property
    def encoder(self) -> Any:
        return self.model.get_encoder()

    def _gap_ends(self, log_p: Tensor) -> Tensor:
        """[rows]: the log-probability that the gap is complete."""
        return log_p[:, [self.vocabulary.column[token] for token in (*self.sentinels, self._end_id)]].logsumexp(-1)

    def _source(self, cloze: Cloze) -> list[int]:
        return self.pieces(cloze).joined([[sentinel] for sentinel in self.sentinels[: len(cloze.gaps)]])

    def loss(self, clozes: Sequence[Cloze], generator: torch.Generator) -> Tensor:
        targets = []
        for cloze in clozes:
            target = [self.sentinels[0]]
            for hidden, sentinel in zip(self.pieces(cloze).hidden, self.sentinels[1:], strict=False):
                target += [*hidden, sentinel]
            targets.append(target)
        start = self.model.config.decoder_start_token_id
        logits = self.model(
            **compute.model_inputs([self._source(cloze) for cloze in clozes], self.pad_id),
            decoder_input_ids=compute.pad([[start, *target[:-1]] for target in targets], self.pad_id),
            use_cache=False,
        ).logits[:, 1:]
        columns = compute.pad([[self.vocabulary.column.get(token, -100) for token in row[1:]] for row in targets], -100)
        return torch.nn.functional.cross_entropy(logits[columns >= 0].float(), columns[columns >= 0])

    @torch.inference_mode()
    def sample(
        self, clozes: Sequence[Cloze], count: int, top_k: int, top_p: float, generator: torch.Generator
    ) -> list[list[tuple[str, ...]]]:
        step = max(1, _SAMPLED_ROWS[compute.device().type] // count)
        groups = (clozes[at : at + step] for at in range(0, len(clozes), step))
        rows = [row for group in groups for row in self._sample(group, count, top_k, top_p, generator)]
        return [rows[at : at + count] for at in range(0, len(rows), count)]

    def _sample(
        self, clozes: Sequence[Cloze], count: int, top_k: int, top_p: float, generator: torch.Generator
    ) -> list[tuple[str, ...]]:
        vocabulary, end = self.vocabulary, self.vocabulary.column[self._end_id]
        limits = [[min(2 * len(part) + 4, MAX_GAP_TOKENS) for part in self.pieces(cloze).hidden] for cloze in clozes]
        decoding = _Decoding(self, [self._source(cloze) for cloze in clozes])
        decoding.keep([at for at in range(len(clozes)) for _ in range(count)])
        written: list[list[list[int]]] = [[[]] for _ in range(len(clozes) * count)]  # row, gap, columns
        rows = list(range(len(written)))
        while True:
            # A row that is done stays in the batch until dropping it is worth a copy of the cache.
            gaps = [(written[row][-1], limits[row // count][len(written[row]) - 1 :]) for row in rows]
            fresh = torch.tensor([not columns for columns, _ in gaps], device=compute.device())
            scores = decoding.log_p.masked_fill(
                ~torch.where(fresh[:, None], vocabulary.opens, vocabulary.writable), -torch.inf
            )
            scores[:, end] = self._gap_ends(decoding.log_p)
            tokens = []
            for row, (columns, limit), column in zip(rows, gaps, draw(scores, top_k, top_p, generator), strict=True):
                if limit and column != end and len(columns) < limit[0]:
                    columns.append(column)
                    tokens.append(vocabulary.ids[column])
                else:
                    tokens.append(self.sentinels[len(written[row])] if limit else self.pad_id)
                    written[row] += [[]] if limit else []
            going = [at for at, row in enumerate(rows) if len(written[row]) <= len(limits[row // count])]
            if not going:
                return [tuple(vocabulary.spell(columns) for columns in row[:-1]) for row in written]
            if len(going) < 0.8 * len(rows):
                decoding.keep(going)
                rows, tokens = [rows[at] for at in going], [tokens[at] for at in going]
            decoding.write(tokens)

    @torch.inference_mode()
    def propose(self, clozes: Sequence[Cloze], appeal: Appeal, reach: int) -> list[Fill]:
        """A beam search whose rows all the clozes compete for."""
        vocabulary = self.vocabulary
        decoding = _Decoding(self, [self._source(cloze) for cloze in clozes])
        rows: list[tuple[Fill, list[int]]] = [(Fill(at, "", 0.0), []) for at in range(len(clozes))]
        found: list[Fill] = []
        for step in range(3 + reach):
            for (fill, _), ends in zip(rows, self._gap_ends(decoding.log_p).tolist(), strict=True):
                if all(map(vocabulary.is_word, fill.words.split())):
                    found.append(Fill(fill.cloze, fill.words, fill.log_p + ends))
            allowed = vocabulary.opens_word | vocabulary.continues_word if step else vocabulary.opens_word
            longer = []
            for at, ((fill, columns), top) in enumerate(
                zip(rows, best(decoding.log_p, allowed, 3 if step else 24 * reach), strict=True)
            ):
                for column, log_p in top:
                    words = vocabulary.spell([*columns, column])
                    if words.count(" ") < 3 and all(map(vocabulary.is_word, words.split()[:-1])):
                        longer.append((Fill(fill.cloze, words, fill.log_p + log_p), [*columns, column], at))
            if not longer or step == 2 + reach:
                break
            wanted = [
                one[0].log_p + bonus for one, bonus in zip(longer, appeal([one[0] for one in longer]), strict=True)
            ]
            width = math.ceil(_ROWS_A_CLOZE[min(step, 2)] * len(clozes) * reach)
            chosen = [longer[at] for at in sorted(range(len(longer)), key=lambda at: -wanted[at])[:width]]
            decoding.keep([at for *_, at in chosen])
            decoding.write([vocabulary.ids[columns[-1]] for _, columns, _ in chosen])
            rows = [(fill, columns) for fill, columns, _ in chosen]
        return found
