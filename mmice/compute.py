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
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class _FrozenLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: "PackedLinear") -> Tensor:
        context.layer = layer
        return _onednn_linear(inputs, layer.packed, layer.bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        return _onednn_linear(gradient.contiguous(), context.layer.weight.t(), None), None


class PackedLinear(nn.Module):
    """A frozen float32 linear layer in oneDNN's layout, as torch's own compiler would run it.

    It gives nn.Linear's result up to rounding, in under half the time where torch's default kernels are a poor fit.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, gradients: bool) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), 64)
        self.bias = None if bias is None else bias.detach().clone()
        # Some models look at their weights' type, so a layer without gradients keeps an empty one.
        self.weight = weight.detach() if gradients else weight.new_empty(0)

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.requires_grad:
            return _FrozenLinear.apply(inputs, self)
        return _onednn_linear(inputs, self.packed, self.bias)


def _can_pack() -> bool:
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return device().type == "cpu" and x86 and torch.backends.mkldnn.is_available()


def for_inference(model: nn.Module, gradients: bool = False) -> Any:
    """Move a frozen model to the device, and speed it up in place. `gradients` keeps those of its inputs."""
    if _can_pack():
        for parent in list(model.modules()):
            for name, layer in parent.named_children():
                if type(layer) in (nn.Linear, Conv1D):
                    weight: Any = layer.weight
                    bias: Any = layer.bias
                    setattr(
                        parent, name, PackedLinear(weight.t() if type(layer) is Conv1D else weight, bias, gradients)
                    )
    return model.to(device())
