"""Contextual token vectors, for the cosine and MAUVE metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from torch import Tensor

from mmice import compute
from mmice.checkpoint import Checkpoint
from mmice.editor.base import Editor
from mmice.explanation import ModelInfo

_MAX_TOKENS = 256


@dataclass(frozen=True)
class Embedder:
    info: ModelInfo
    encoder: Any
    tokenizer: Any  # a tokenizers.Tokenizer that neither pads nor truncates

    @staticmethod
    def of(editor: Editor) -> Embedder:
        return Embedder(editor.info, editor.encoder, editor.vocabulary.tokenizer)

    @staticmethod
    def load(checkpoint: Checkpoint) -> Embedder:
        model, _ = checkpoint.model(transformers.AutoModel)
        tokenizer = checkpoint.tokenizer().backend_tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        encoder = model.get_encoder() if checkpoint.config.is_encoder_decoder else model
        return Embedder(checkpoint.info(), compute.for_inference(encoder), tokenizer)

    @torch.inference_mode()
    def vectors(self, passages: Sequence[str]) -> list[Tensor]:
        """For each passage, [its tokens, width], without the control tokens."""
        rows = self.tokenizer.encode_batch(list(passages))
        found: dict[int, Tensor] = {}
        for batch in compute.batches([min(len(row), _MAX_TOKENS) for row in rows]):
            inputs = compute.model_inputs([rows[at].ids[:_MAX_TOKENS] or [0] for at in batch], 0)
            for at, states in zip(batch, self.encoder(**inputs).last_hidden_state.cpu(), strict=True):
                controls = rows[at].special_tokens_mask[:_MAX_TOKENS]
                found[at] = states[[place for place, control in enumerate(controls) if not control]]
        return [found[at] for at in range(len(rows))]
