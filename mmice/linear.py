"""Faster frozen linear layers on x86 processors: exact for what is reported, and in 8 bits for a search's guesses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property
from os import environ
from typing import Any, Literal

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

# Any ordinary words will do: a model's few outsized channels are the same for every text.
_SAMPLE = "It was the first time that, after all of this, people said so. ¿Qué dice de eso la gente?"
_TINY = 1e-12
_MIDDLE = torch.tensor(128.5)  # of the unsigned bytes, and a half so that cutting off rounds
_MIN_WIDTH = 128  # narrower layers take longer to round than to multiply

# Threads share the models, so the precision is kept here and not on them.
_MODE: ContextVar[Literal["exact", "rough", "calibrating"]] = ContextVar("mode", default="exact")


@cache
def has_rough() -> bool:
    """Without these instructions, 8-bit products overflow and are hardly faster."""
    offered = torch.cpu.get_capabilities()
    return bool(offered.get("avx512_vnni") or offered.get("avx_vnni")) and not environ.get("MMICE_EXACT")


@contextmanager
def _mode(mode: Literal["rough", "calibrating"]) -> Iterator[None]:
    previous = _MODE.set(mode)
    try:
        yield
    finally:
        _MODE.reset(previous)


@contextmanager
def rough() -> Iterator[None]:
    """Models run about twice as fast, and their log-probabilities are off by about 0.2. Never report such a value."""
    with _mode("rough"):
        yield


def calibrate(read: Callable[[str], object]) -> None:
    """Prepare a model for `rough`. `read` runs it on a text."""
    if has_rough():
        with _mode("calibrating"):
            read(_SAMPLE)


def _stepped(rows: Tensor) -> Tensor:
    """oneDNN compiles a kernel for each new shape, which costs more than running it. So shapes come in steps."""
    count = rows.shape[0]
    spare = -count % (1 << max(0, count.bit_length() - 4))
    return nn.functional.pad(rows, (0, 0, 0, spare)) if spare else rows


def _product(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    outputs = torch.ops.mkldnn._linear_pointwise(_stepped(rows.to(weight.dtype)), weight, bias, "none", [], "")
    return outputs[: rows.shape[0]].to(rows.dtype)


class _Bytes:
    """A weight matrix in 8 bits. Each input row is rounded by itself, so no row's result depends on its batch."""

    def __init__(self, weight: Tensor, peaks: Tensor | None) -> None:
        # As in SmoothQuant (Xiao et al., 2023): outsized input channels shrink, and their weights grow to match.
        self._shrink = None
        if peaks is not None:
            self._shrink = (_peaks(weight, 0) / peaks.clamp(min=1.5 * peaks.mean())).sqrt()
            weight = weight / self._shrink
        steps = _peaks(weight, 1) / 127
        rounded = weight.div(steps[:, None]).round_().to(torch.int8).contiguous()
        self._packed = torch.ops.onednn.qlinear_prepack(rounded, [64, weight.shape[1]])
        self._steps, self._zeros = steps, torch.zeros(len(steps), dtype=torch.long)

    def product(self, rows: Tensor, bias: Tensor | None) -> Tensor:
        rows = rows if self._shrink is None else rows * self._shrink
        steps = _peaks(rows, 1).div_(127)[:, None]
        rounded = _stepped(torch.addcdiv(_MIDDLE, rows, steps).to(torch.uint8).contiguous())
        outputs = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, 128, self._packed, self._steps, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )[: rows.shape[0]]
        return outputs.mul_(steps) if bias is None else torch.addcmul(bias, outputs, steps, out=outputs)


def _peaks(matrix: Tensor, dimension: int) -> Tensor:
    return matrix.abs().amax(dimension).add_(_TINY)


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: FrozenLinear) -> Tensor:
        context.layer, context.rough = layer, layer.is_rough
        # A copy of the view would cost time, and autograd forbids changing a view of a function's own output.
        return layer.forwards(inputs).detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        return context.layer.backwards(gradient, context.rough), None


class FrozenLinear(nn.Module):
    """A linear layer on oneDNN, as torch's own compiler would run it.

    It gives nn.Linear's result up to rounding, in under half the time where torch's default kernels are a poor fit.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, self.bias = weight, bias
        self._input_peaks: Tensor | None = None

    @property
    def is_rough(self) -> bool:
        return _MODE.get() == "rough" and self._input_peaks is not None

    @cached_property
    def _bytes(self) -> _Bytes:
        return _Bytes(self.weight, self._input_peaks)

    @cached_property
    def _transposed_bytes(self) -> _Bytes:
        return _Bytes(self.weight.t(), None)

    def forward(self, inputs: Tensor) -> Tensor:
        return _Frozen.apply(inputs, self) if inputs.requires_grad else self.forwards(inputs)

    def forwards(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        if _MODE.get() == "calibrating" and min(self.weight.shape) >= _MIN_WIDTH:
            peaks = _peaks(rows, 0)
            self._input_peaks = peaks if self._input_peaks is None else peaks.maximum(self._input_peaks)
        outputs = self._bytes.product(rows, self.bias) if self.is_rough else _product(rows, self.weight, self.bias)
        return outputs.view(*inputs.shape[:-1], self.weight.shape[0])

    def backwards(self, gradient: Tensor, roughly: bool) -> Tensor:
        rows = gradient.reshape(-1, gradient.shape[-1])
        slopes = self._transposed_bytes.product(rows, None) if roughly else _product(rows, self.weight.t(), None)
        return slopes.view(*gradient.shape[:-1], self.weight.shape[1])


def accelerate(model: nn.Module, dtype: torch.dtype) -> None:
    """Replace the model's frozen linear layers, where oneDNN runs."""
    if not (torch.backends.cpu.get_cpu_capability().startswith("AVX") and torch.backends.mkldnn.is_available()):
        return
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            old: Any = layer
            if type(layer) in (nn.Linear, Conv1D) and not old.weight.requires_grad:
                weight = (old.weight.t() if type(layer) is Conv1D else old.weight).detach().to(dtype)
                setattr(parent, name, FrozenLinear(weight, None if old.bias is None else old.bias.detach().to(dtype)))
