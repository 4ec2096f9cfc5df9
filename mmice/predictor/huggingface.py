"""Any Hugging Face sequence classifier as a predictor."""

import copy
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import torch
import transformers
from tokenizers import Encoding
from torch import Tensor, nn

from mmice import compute, linear
from mmice.checkpoint import Checkpoint, max_tokens
from mmice.errors import InputError, KindNeeded
from mmice.predictor.base import Gradient, Predictor, log_odds
from mmice.predictor.choices import ChoicePredictor
from mmice.settings import Fixed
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
    has_gradients = True

    def __init__(
        self, checkpoint: Checkpoint, labels: Sequence[str] | None = None, multilabel: bool | None = None
    ) -> None:
        self._chooses = any(name.endswith("MultipleChoice") for name in checkpoint.config.architectures or ())
        self.labels = ("score",) if self._chooses else _labels(checkpoint, labels)
        self.multilabel = _is_multilabel(checkpoint, len(self.labels), multilabel)
        auto_class = "AutoModelForMultipleChoice" if self._chooses else "AutoModelForSequenceClassification"
        model, missing = checkpoint.model(getattr(transformers, auto_class), num_labels=len(self.labels))
        if missing:
            raise InputError(
                f"{checkpoint.name} is not a text classifier: it has no trained classification head. "
                "Choose a classifier, or make one with `mmice train-predictor`."
            )
        self.info = checkpoint.info()
        self._reader = Reader(model, checkpoint.tokenizer())
        self.max_tokens = self._reader.max_tokens
        self._model = compute.for_inference(model)
        self._embeddings = model.get_input_embeddings()
        for module in model.modules():
            if isinstance(module, nn.Embedding) and module.weight is self._embeddings.weight:
                module.register_forward_hook(self._tap)
        if not self._chooses:
            linear.calibrate(lambda text: self.logits([text]))

    def given(self, fixed: Fixed) -> Predictor:
        if not fixed.options:
            return self._beside(fixed.text, fixed.first)
        entailment = (at for at, name in enumerate(self.labels) if name.casefold().startswith("entail"))
        column = 0 if len(self.labels) == 1 else next(entailment, None)
        if column is None:
            raise InputError(
                f"{self.info.name} cannot choose among options. "
                "Use a multiple-choice model, or one with an entailment label, such as facebook/bart-large-mnli."
            )
        scorers = [self._beside(f"{fixed.text} {option}", fixed.first) for option in fixed.options]
        for scorer in scorers:
            scorer.multilabel = True
        return ChoicePredictor(fixed.options, scorers, column)

    def _beside(self, text: str, first: bool) -> HuggingFacePredictor:
        paired = copy.copy(self)
        paired._reader = self._reader.beside(text, first)
        return paired

    def read(self, text: str) -> Span:
        (encoding,) = self._reader.encode([text])
        if not encoding.overflowing:
            return Span(0, len(text))
        tokens = self._reader.spans(encoding)
        return Span(tokens[0].start, len(text)) if self._reader.drops_start else Span(0, tokens[-1].end)

    def _forward(self, inputs: dict[str, Tensor]) -> Tensor:
        if not self._chooses:
            return self._model(**inputs).logits
        if self._reader.fixed is None:
            raise InputError(f"{self.info.name} answers multiple-choice questions. Give it a question and its options.")
        return self._model(**{name: rows[:, None] for name, rows in inputs.items()}).logits

    @torch.inference_mode()
    def logits(self, texts: Sequence[str]) -> Tensor:
        encodings = self._reader.encode(texts)
        logits = torch.empty(len(texts), len(self.labels))
        for batch in self._reader.batches(encodings):
            logits[batch] = self._forward(self._reader.inputs([encodings[at] for at in batch])).cpu()
        return logits

    def gradients(
        self, texts: Sequence[str], labels: Sequence[int], shares: Sequence[float] | None = None
    ) -> list[Gradient]:
        encodings = self._reader.encode(texts)
        found: dict[int, Gradient] = {}
        for batch in self._reader.batches(encodings):
            rows = [(encodings[at], labels[at], shares[at] if shares else 1.0) for at in batch]
            found.update(zip(batch, self._gradients(*zip(*rows, strict=True)), strict=True))
        return [found[at] for at in range(len(texts))]

    def gradient_calls(self, text: str) -> int:
        return 1

    @torch.enable_grad()
    def _gradients(
        self, encodings: Sequence[Encoding], labels: Sequence[int], shares: Sequence[float]
    ) -> list[Gradient]:
        inputs = self._reader.inputs(encodings)
        content = compute.pad([self._reader.editable(encoding) or [False] for encoding in encodings], False)
        probe = _Probe(inputs["input_ids"], torch.where(content, torch.tensor(shares).to(content.device)[:, None], 1))
        previous = _PROBE.set(probe)
        try:
            logits = self._forward(inputs)
        finally:
            _PROBE.reset(previous)
        output = sum(log_odds(row, label, self.multilabel) for row, label in zip(logits, labels, strict=True))
        slopes = torch.autograd.grad(torch.as_tensor(output), [embedded for embedded, *_ in probe.taps])
        slope = torch.stack([one.roll(-shift, 1) for one, (*_, shift) in zip(slopes, probe.taps, strict=True)]).sum(0)
        offset = probe.taps[0][1]
        return [
            Gradient(
                self._reader.spans(encoding),
                *(rows.detach().cpu() for rows in (slope[at, kept], offset[at, kept], logits[at])),
            )
            for at, (encoding, kept) in enumerate(zip(encodings, content, strict=True))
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
        self._end_id = tokenizer.eos_token_id
        self.fixed: str | None = None
        self._place = 0  # of the editable text in a pair

    def beside(self, fixed: str, first: bool) -> Reader:
        # The longer text of a pair is cut first, so a fixed part of up to half the limit is always read whole.
        limit = (self.max_tokens - self.tokenizer.num_special_tokens_to_add(True)) // 2
        if len(self.tokenizer.encode(fixed, add_special_tokens=False)) > limit:
            raise InputError(f"The fixed part is longer than {limit} tokens, half of what the model reads. Shorten it.")
        paired = copy.copy(self)
        paired.fixed, paired._place = fixed, int(first)
        return paired

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        if self.fixed is None:
            return self.tokenizer.encode_batch(list(texts))
        return self.tokenizer.encode_batch(
            [(self.fixed, text) if self._place else (text, self.fixed) for text in texts]
        )

    def batches(self, encodings: Sequence[Encoding]) -> Iterator[list[int]]:
        """BART refuses a batch in which only some texts spell out its end token."""
        groups: dict[int, list[int]] = {}
        for at, encoding in enumerate(encodings):
            groups.setdefault(encoding.ids.count(self._end_id), []).append(at)
        for group in groups.values():
            yield from ([group[at] for at in batch] for batch in compute.batches([len(encodings[at]) for at in group]))

    def editable(self, encoding: Encoding) -> list[bool]:
        """Which tokens are the text's own, and neither control tokens nor the fixed part."""
        tokens = zip(encoding.sequence_ids, encoding.special_tokens_mask, strict=True)
        return [place == self._place and not control for place, control in tokens]

    def spans(self, encoding: Encoding) -> tuple[Span, ...]:
        return tuple(Span(*offsets) for offsets in compress(encoding.offsets, self.editable(encoding)))

    def inputs(self, encodings: Sequence[Encoding]) -> dict[str, Tensor]:
        inputs = compute.model_inputs([encoding.ids or [self._pad_id] for encoding in encodings], self._pad_id)
        if self._with_types:
            inputs["token_type_ids"] = compute.pad([encoding.type_ids or [0] for encoding in encodings], 0)
        return inputs


def _first(*ids: int | None) -> int:
    return next((one for one in ids if one is not None), 0)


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
