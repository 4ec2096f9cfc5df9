"""Any Hugging Face sequence classifier as a predictor."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers
from tokenizers import Encoding
from torch import Tensor, nn

from mmice import compute
from mmice.checkpoint import Checkpoint, max_tokens
from mmice.errors import InputError, KindNeeded
from mmice.predictor.base import Gradient, log_odds
from mmice.text import Span


@dataclass
class _Probe:
    """One gradient call's hold on the embedding layer."""

    ids: Tensor  # [rows, tokens]
    shares: Tensor  # [rows, tokens]; 1 at control tokens
    taps: list[tuple[Tensor, Tensor, int]] = field(default_factory=list)  # embeddings, offsets, shift


# Threads share the model, so the hook finds its probe here and not on the model.
_PROBE: ContextVar[_Probe | None] = ContextVar("probe", default=None)


class HuggingFacePredictor:
    def __init__(
        self, checkpoint: Checkpoint, labels: Sequence[str] | None = None, multilabel: bool | None = None
    ) -> None:
        self.labels = _labels(checkpoint, labels)
        self.multilabel = _is_multilabel(checkpoint, len(self.labels), multilabel)
        model, missing = checkpoint.model(transformers.AutoModelForSequenceClassification, num_labels=len(self.labels))
        if missing:
            raise InputError(
                f"{checkpoint.name} is not a text classifier: it has no trained classification head. "
                "Choose a classifier, or make one with `mmice train-predictor`."
            )
        self.info = checkpoint.info()
        self._reader = Reader(model, checkpoint.tokenizer())
        self.max_tokens = self._reader.max_tokens
        self._model = compute.for_inference(model, gradients=True)
        self._embeddings = model.get_input_embeddings()
        for module in model.modules():
            if isinstance(module, nn.Embedding) and module.weight is self._embeddings.weight:
                module.register_forward_hook(self._tap)

    def read(self, text: str) -> Span:
        (encoding,) = self._reader.encode([text])
        if not encoding.overflowing:
            return Span(0, len(text))
        tokens = _token_spans(encoding)
        return Span(tokens[0].start, len(text)) if self._reader.drops_start else Span(0, tokens[-1].end)

    @torch.inference_mode()
    def logits(self, texts: Sequence[str]) -> Tensor:
        encodings = self._reader.encode(texts)
        logits = torch.empty(len(texts), len(self.labels))
        for batch in compute.batches([len(encoding) for encoding in encodings]):
            logits[batch] = self._model(**self._reader.inputs([encodings[at] for at in batch])).logits.cpu()
        return logits

    def gradients(
        self, texts: Sequence[str], labels: Sequence[int], shares: Sequence[float] | None = None
    ) -> list[Gradient]:
        encodings = self._reader.encode(texts)
        found: dict[int, Gradient] = {}
        for batch in compute.batches([len(encoding) for encoding in encodings]):
            rows = [(encodings[at], labels[at], shares[at] if shares else 1.0) for at in batch]
            found.update(zip(batch, self._gradients(*zip(*rows, strict=True)), strict=True))
        return [found[at] for at in range(len(texts))]

    @torch.enable_grad()
    def _gradients(
        self, encodings: Sequence[Encoding], labels: Sequence[int], shares: Sequence[float]
    ) -> list[Gradient]:
        inputs = self._reader.inputs(encodings)
        content = compute.pad([encoding.special_tokens_mask for encoding in encodings], 1) == 0
        probe = _Probe(inputs["input_ids"], torch.where(content, torch.tensor(shares).to(content.device)[:, None], 1))
        previous = _PROBE.set(probe)
        try:
            logits = self._model(**inputs).logits
        finally:
            _PROBE.reset(previous)
        output = sum(log_odds(row, label, self.multilabel) for row, label in zip(logits, labels, strict=True))
        slopes = torch.autograd.grad(torch.as_tensor(output), [embedded for embedded, *_ in probe.taps])
        slope = torch.stack([one.roll(-shift, 1) for one, (*_, shift) in zip(slopes, probe.taps, strict=True)]).sum(0)
        offset = probe.taps[0][1]
        return [
            Gradient(
                _token_spans(encoding), slope[row, kept].cpu(), offset[row, kept].cpu(), logits[row].detach().cpu()
            )
            for row, (encoding, kept) in enumerate(zip(encodings, content, strict=True))
        ]

    def _tap(self, module: nn.Module, arguments: tuple[Tensor, ...], embedded: Tensor) -> Tensor | None:
        probe = _PROBE.get()
        if probe is None:
            return None
        # An encoder-decoder classifier embeds the text twice, the second time moved right by one.
        shift = 0 if torch.equal(arguments[0], probe.ids) else 1
        offset = embedded - self._baseline(module)
        moved = (embedded - (1 - probe.shares.roll(shift, 1))[..., None] * offset).requires_grad_()
        probe.taps.append((moved, offset, shift))
        return moved

    def _baseline(self, embeddings: nn.Module) -> Tensor:
        return embeddings.forward(torch.tensor([self._reader.blank_id], device=compute.device()))

    @torch.inference_mode()
    def word_vectors(self, phrases: Sequence[str]) -> Tensor:
        rows = self._reader.tokenizer.encode_batch([f" {phrase}" for phrase in phrases], add_special_tokens=False)
        ids = compute.pad([row.ids or [self._reader.blank_id] for row in rows], self._reader.blank_id)
        return (self._embeddings(ids) - self._baseline(self._embeddings)).sum(1).cpu()


class Reader:
    """Turns texts into a classifier's inputs, as plain transformers would. Threads can share it."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.max_tokens = max_tokens(model, tokenizer)
        self.drops_start = tokenizer.truncation_side == "left"
        # Set once: calling the tokenizer itself would set its truncation anew, and race with other threads.
        self.tokenizer = tokenizer.backend_tokenizer
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(self.max_tokens, direction=tokenizer.truncation_side)
        self._with_types = "token_type_ids" in tokenizer.model_input_names
        if model.config.pad_token_id is None:  # GPT-2 classifiers find a text's end by it
            model.config.pad_token_id = _first(tokenizer.pad_token_id, tokenizer.eos_token_id)
        self._pad_id = model.config.pad_token_id
        self.blank_id = _first(tokenizer.mask_token_id, tokenizer.unk_token_id, self._pad_id)

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        return self.tokenizer.encode_batch(list(texts))

    def inputs(self, encodings: Sequence[Encoding]) -> dict[str, Tensor]:
        inputs = compute.model_inputs([encoding.ids or [self._pad_id] for encoding in encodings], self._pad_id)
        if self._with_types:
            inputs["token_type_ids"] = compute.pad([encoding.type_ids or [0] for encoding in encodings], 0)
        return inputs


def _first(*ids: int | None) -> int:
    return next((one for one in ids if one is not None), 0)


def _token_spans(encoding: Encoding) -> tuple[Span, ...]:
    pairs = zip(encoding.offsets, encoding.special_tokens_mask, strict=True)
    return tuple(Span(*offsets) for offsets, control in pairs if not control)


def _labels(checkpoint: Checkpoint, given: Sequence[str] | None) -> tuple[str, ...]:
    own = checkpoint.notes.get("labels") or [str(name) for _, name in sorted(checkpoint.config.id2label.items())]
    # An adapter's config does not count its labels, but its head's last layer is its narrowest.
    count = min((shape[0] for shape in checkpoint.adapter_shapes().values()), default=len(own))
    labels = tuple(given or (own if len(own) == count else [f"LABEL_{at}" for at in range(count)]))
    if len(labels) != count or len(set(labels)) != count:
        raise InputError(f"{checkpoint.name} has {count} labels. Give {count} different names, in the model's order.")
    return labels


def _is_multilabel(checkpoint: Checkpoint, count: int, given: bool | None) -> bool:
    problem = checkpoint.config.problem_type
    if problem == "regression" and not given:
        raise InputError(f"{checkpoint.name} predicts a number, not a label. Choose a classifier.")
    if count == 1:
        return True  # one logit is one label that is on or off
    stated = checkpoint.notes.get("multilabel") if given is None else given
    if stated is not None:
        return bool(stated)
    if problem or count == 2:
        return problem == "multi_label_classification"
    raise KindNeeded(
        f"{checkpoint.name} does not say whether a text has exactly one of its {count} labels or can have several. "
        "Say which with --multiclass or --multilabel (in Python, multilabel=False or True)."
    )
