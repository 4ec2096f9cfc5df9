"""An editor's tokens, as one language needs them."""

import string
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn

from mmice import compute
from mmice.language import fold, lexicon

_MULTILINGUAL_SIZE = 65_000


class Vocabulary:
    """The tokens that an editor may write. Scores have one column for each, in the order of `ids`."""

    def __init__(self, tokenizer: Any, language: str, control: Sequence[int]) -> None:
        self.language = language
        self.lexicon = lexicon(language)
        self.tokenizer = tokenizer.backend_tokenizer
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True
        self.control = frozenset((*tokenizer.all_special_ids, *control))
        self._unknown = tokenizer.unk_token_id
        self.multilingual = len(tokenizer) > _MULTILINGUAL_SIZE
        self.ids = sorted(self._needed() | self.control if self.multilingual else range(len(tokenizer)))
        self.column = {token: column for column, token in enumerate(self.ids)}
        (anchor, *_) = self.tokenizer.encode("a", add_special_tokens=False).ids[::-1]
        lead = len(self.tokenizer.decode([anchor]))
        # Decoded after another token, a piece shows with a leading space whether it starts a word.
        decoded = self.tokenizer.decode_batch([[anchor, token] for token in self.ids], skip_special_tokens=False)
        self.pieces = [
            "" if token in self.control else text[lead:] for token, text in zip(self.ids, decoded, strict=True)
        ]

    def _needed(self) -> set[int]:
        """A multilingual model spends most of its time scoring other languages' tokens, so leave those out."""
        common = [word.capitalize() for word in islice(self.lexicon, 10_000)]
        marks = [form for mark in f"{string.punctuation}{string.digits}¿¡" for form in (mark, f"a{mark}")]
        listed = [*self.lexicon, *common, *marks]
        chunks = [" " + " ".join(listed[at : at + 2000]) for at in range(0, len(listed), 2000)]
        return {
            token for row in self.tokenizer.encode_batch_fast(chunks, add_special_tokens=False) for token in row.ids
        }

    def fits_language(self) -> bool:
        """A model that learnt a language has a token of its own for most of its commonest words."""
        common = [f" {word}" for word in islice(self.lexicon, 500)]
        rows = self.tokenizer.encode_batch_fast(common, add_special_tokens=False)
        return sum(len(row.ids) == 1 and row.ids[0] not in self.control for row in rows) > 0.6 * len(rows)

    def narrow(self, model: Any) -> None:
        """Make the model score these tokens only."""
        head = model.get_output_embeddings()
        if head.out_features != len(self.ids):
            narrow = nn.Linear(head.in_features, len(self.ids), bias=head.bias is not None, device="meta")
            narrow.load_state_dict({name: value[self.ids] for name, value in head.state_dict().items()}, assign=True)
            model.set_output_embeddings(narrow.requires_grad_(False))

    def encode(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Ids and offsets, with no control token: a text that spells one out is still plain text."""
        row = self.tokenizer.encode(text, add_special_tokens=False)
        return [self._unknown if token in self.control else token for token in row.ids], row.offsets

    def spell(self, columns: Sequence[int]) -> str:
        return "".join(self.pieces[column] for column in columns).strip()

    def is_word(self, word: str) -> bool:
        return fold(word) in self.lexicon

    def _where(self, flags: list[bool]) -> Tensor:
        return torch.tensor(flags, device=compute.device())

    @cached_property
    def writable(self) -> Tensor:
        """[columns]: tokens that are text on one line, and not part of a character."""
        return self._where([bool(piece) and piece.isprintable() and "\ufffd" not in piece for piece in self.pieces])

    @cached_property
    def opens(self) -> Tensor:
        """[columns]: tokens that do not continue a word."""
        return self.writable & ~self._where([piece[:1].isalnum() for piece in self.pieces])

    @cached_property
    def opens_word(self) -> Tensor:
        return self._where([piece == " " or (piece[:1] == " " and piece[1:].isalpha()) for piece in self.pieces])

    @cached_property
    def continues_word(self) -> Tensor:
        return self._where([piece.replace("'", "a").isalpha() and piece == piece.lower() for piece in self.pieces])
