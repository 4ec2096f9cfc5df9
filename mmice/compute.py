"""Where and how the models run: the device, and batches that suit it."""

import ctypes
import platform
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from mmice.linear import accelerate

_BATCH_TOKENS = {"cpu": 768, "cuda": 16_384}
_PADDING_ALLOWED = {"cpu": 48, "cuda": 8_192}  # tokens; about what one more call costs


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def release_memory() -> None:
    """glibc keeps what tensors have freed, in gaps too small for later ones, so a long search would keep growing."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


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


def _placed(model: nn.Module, dtype: torch.dtype) -> Any:
    if device().type == "cpu":
        accelerate(model, dtype)
    return model.to(device())


def for_inference(model: nn.Module) -> Any:
    """Move a frozen model to the device, and speed it up in place."""
    return _placed(model, torch.float32)


def for_training(model: nn.Module) -> Any:
    """The same for a model with an adapter. Its frozen layers run in bfloat16 where that is twice as fast."""
    halved = torch.cpu.get_capabilities().get("avx512_bf16")
    return _placed(model, torch.bfloat16 if halved else torch.float32)
