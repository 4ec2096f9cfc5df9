"""Where and how the models run: the device, batches, and faster linear layers on x86 processors."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

_BATCH_TOKENS = {"cpu": 768, "cuda": 16_384}
_PADDING_ALLOWED = {"cpu": 48, "cuda": 8_192}  # tokens; about what one more call costs


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Indices grouped by similar length, so that memory is bounded and little work goes on padding."""
    batch: list[int] = []
    real = 0
    for at in sorted(range(len(lengths)), key=lambda at: lengths[at]):
        padded = (len(batch) + 1) * lengths[at]
        too_ragged = padded - real - lengths[at] > _PADDING_ALLOWED[device().type]
        if batch and (padded > _BATCH_TOKENS[device().type] or too_ragged):
            yield batch
            batch, real = [], 0
        batch.append(at)
        real += lengths[at]
    if batch:
        yield batch


def pad(rows: Sequence[Sequence[int]], value: int) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows], device=device())


def model_inputs(rows: Sequence[Sequence[int]], pad_id: int) -> dict[str, Tensor]:
    return {"input_ids": pad(rows, pad_id), "attention_mask": pad([[1] * len(row) for row in rows], 0)}


def _onednn_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    rows = inputs.reshape(-1, inputs.shape[-1])
    count = len(rows)
    # oneDNN compiles a kernel for each new shape, which costs more than running it. So shapes come in steps.
    spare = -count % (1 << max(0, count.bit_length() - 4))
    rows = nn.functional.pad(rows.to(weight.dtype), (0, 0, 0, spare)) if spare else rows.to(weight.dtype)
    outputs = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return outputs[:count].view(*inputs.shape[:-1], outputs.shape[-1]).to(inputs.dtype)


def _pack(weight: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight.detach().to(dtype).contiguous(), 64)


class _FrozenLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: "PackedLinear") -> Tensor:
        context.layer = layer
        # A copy of the view would cost time, and autograd forbids changing a view of a function's own output.
        return _onednn_linear(inputs, layer.packed, layer.bias).detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        return _onednn_linear(gradient, context.layer.transposed, None), None


class PackedLinear(nn.Module):
    """A frozen linear layer in oneDNN's layout, as torch's own compiler would run it.

    It gives nn.Linear's result up to rounding, in under half the time where torch's default kernels are a poor fit.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, gradients: bool, dtype: torch.dtype) -> None:
        super().__init__()
        self.packed = _pack(weight, dtype)
        self.transposed = _pack(weight.t(), dtype) if gradients else None
        self.bias = None if bias is None else bias.detach().to(dtype, copy=True)
        self.weight = weight.new_empty(0)  # some models look at their weights' type

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.requires_grad:
            return _FrozenLinear.apply(inputs, self)
        return _onednn_linear(inputs, self.packed, self.bias)


def _can_pack() -> bool:
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return device().type == "cpu" and x86 and torch.backends.mkldnn.is_available()


def _accelerate(model: nn.Module, gradients: bool, dtype: torch.dtype) -> Any:
    if _can_pack():
        for parent in list(model.modules()):
            for name, layer in parent.named_children():
                weight: Any = getattr(layer, "weight", None)
                if type(layer) in (nn.Linear, Conv1D) and not weight.requires_grad:
                    weight, bias = weight.t() if type(layer) is Conv1D else weight, getattr(layer, "bias", None)
                    setattr(parent, name, PackedLinear(weight, bias, gradients, dtype))
    return model.to(device())


def for_inference(model: nn.Module, gradients: bool = False) -> Any:
    """Move a frozen model to the device, and speed it up in place. `gradients` keeps those of its inputs."""
    return _accelerate(model, gradients, torch.float32)


def for_training(model: nn.Module) -> Any:
    """The same for a model with an adapter. Its frozen layers run in bfloat16 where that is twice as fast."""
    halved = torch.cpu.get_capabilities().get("avx512_bf16")
    return _accelerate(model, True, torch.bfloat16 if halved else torch.float32)
