"""The one training loop: LoRA within a time budget, with early stopping, the best weights kept, and resuming."""

import io
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import astuple, dataclass, field
from pathlib import Path
from threading import Event
from typing import Any, Literal

import peft
import torch
from torch import Tensor, nn

from mmice.compute import device, for_training
from mmice.errors import InputError
from mmice.storage import write_whole
from mmice.training.settings import Point, Progress, SampleFill, Stopped

OnProgress = Callable[[Progress], None]
_SAVE_SECONDS = 20
_REPORT_SECONDS = 2
_WARM_UP_STEPS = 20


def precision() -> AbstractContextManager[Any]:
    """bfloat16 on a GPU that has it."""
    enabled = device().type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device().type, torch.bfloat16, enabled=enabled)


def add_lora(model: Any, config: peft.LoraConfig) -> Any:
    """The model wrapped for training. Its layers are changed in place."""
    return for_training(peft.get_peft_model(model, config))


@dataclass(frozen=True)
class Course:
    """One stretch of training."""

    stage: Literal["adapting", "training"]
    epoch: Callable[[int], Sequence[Any]]  # that epoch's batches, the same each time that it is asked
    loss: Callable[[Any], Tensor]
    validate: Callable[[], tuple[float, float]]  # the held-out loss, and the figure to make small
    learning_rate: float
    until: float  # the share of the whole budget at which it ends
    max_epochs: int
    patience: int
    decay: bool = True  # let the learning rate fall to nothing by the end, and validate within long epochs too
    dropout: bool = True
    show: Callable[[], tuple[SampleFill, ...]] = tuple


@dataclass
class _State:
    identity: str
    seconds: float = 0.0
    prepared: int | None = None
    stage: str = ""
    finished: list[str] = field(default_factory=list)
    began: float = 0.0
    epoch: int = 0
    batch: int = 0
    step: int = 0
    curve: list[tuple[int, float, float | None]] = field(default_factory=list)
    best: float = torch.inf
    misses: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    weights: dict[str, Tensor] = field(default_factory=dict)
    optimizer: dict[str, Any] = field(default_factory=dict)


def _load(file: Path) -> _State:
    try:
        return _State(**torch.load(file, "cpu", weights_only=True))
    except Exception as error:  # torch passes on whatever its zip and pickle readers raise
        raise InputError(
            f"The unfinished training in {file.parent.parent.name} is damaged, or from another version. "
            f"Discard it, or delete its {file.parent.name} folder, and start again."
        ) from error


class Trainer:
    """Keeps one training's clock and its state on disk. The state holds weights and counts, and no text."""

    def __init__(
        self, file: Path, identity: str, minutes: float, on_progress: OnProgress | None, stop: Event | None
    ) -> None:
        self._file, self._on_progress, self._stop = file, on_progress, stop
        self.budget = minutes * 60
        self.state = _load(file) if file.is_file() else _State(identity)
        if self.state.identity != identity:
            raise InputError(
                f"{file.parent.parent.name} holds an unfinished training with other texts, models or settings. "
                "Give the same ones to resume it, or choose another folder."
            )
        self._samples: tuple[SampleFill, ...] = ()
        self._ticked = time.monotonic()
        self._reported = -torch.inf

    def tick(self, stage: Literal["preparing", "adapting", "training", "saving"]) -> bool:
        """Move the clock and report progress. Returns whether the user wants to stop."""
        now = time.monotonic()
        # A laptop that slept did not train meanwhile, and preparing again after a stop is not charged twice.
        if stage != "preparing" or self.state.prepared is None:
            self.state.seconds += min(now - self._ticked, 120)
        self._ticked = now
        if self._on_progress and (now - self._reported >= _REPORT_SECONDS or stage == "saving"):
            self._reported, seconds = now, self.state.seconds
            curve = tuple(Point(*point) for point in self.state.curve)
            left = 0 if stage == "saving" else max(0, self.budget - seconds)
            self._on_progress(Progress(stage, seconds, left, curve, self._samples))
        return bool(self._stop and self._stop.is_set())

    def prepare(self, count: int, step: int, share: float) -> Iterator[slice]:
        """Slices of `count` items, for as long as that share of the budget lasts; on resuming, the same ones."""
        done = 0
        while done < (count if self.state.prepared is None else self.state.prepared):
            yield slice(done, done + step)
            done += step
            if self.tick("preparing"):
                raise Stopped
            if self.state.prepared is None and self.state.seconds > share * self.budget:
                break
        self.state.prepared = done

    def fit(self, model: nn.Module, course: Course) -> None:
        """Train the model's unfrozen weights, and leave it with those that validated best."""
        state = self.state
        trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        model.load_state_dict(state.weights, strict=False)
        if course.stage in state.finished:
            return
        optimizer = torch.optim.Adam(trained.values(), course.learning_rate, fused=True)
        if state.stage == course.stage:
            optimizer.load_state_dict(state.optimizer)
        else:
            state.stage, state.began, state.epoch, state.batch = course.stage, state.seconds, 0, 0
            state.best, state.misses = torch.inf, 0

        def save() -> None:
            state.weights, state.optimizer = _copy(trained), optimizer.state_dict()
            torch.save(vars(state), content := io.BytesIO())
            write_whole(self._file, content.getvalue())

        saved = state.seconds
        for _ in self._steps(model, course, optimizer, trained):
            stopping = self.tick(course.stage)
            if stopping or state.seconds - saved > _SAVE_SECONDS:
                save()
                saved = state.seconds
            if stopping:
                raise Stopped
        model.load_state_dict(state.best_weights, strict=False)
        model.eval()
        state.finished.append(course.stage)
        save()

    def _steps(
        self, model: nn.Module, course: Course, optimizer: torch.optim.Optimizer, trained: dict[str, nn.Parameter]
    ) -> Iterator[None]:
        state, losses = self.state, []
        allowed = max(course.until * self.budget - state.began, 1e-6)
        validated = state.seconds
        batches = course.epoch(state.epoch)
        while True:
            spent = max(
                (state.seconds - state.began) / allowed, (state.epoch + state.batch / len(batches)) / course.max_epochs
            )
            warmth = min(1, (state.epoch * len(batches) + state.batch + 1) / _WARM_UP_STEPS)
            optimizer.param_groups[0]["lr"] = course.learning_rate * (warmth * max(1 - spent, 0) if course.decay else 1)
            model.train(course.dropout)
            with torch.enable_grad(), precision():
                loss = course.loss(batches[state.batch])
            loss.backward()
            nn.utils.clip_grad_norm_(trained.values(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.item())
            state.step, state.batch = state.step + 1, (state.batch + 1) % len(batches)
            state.epoch += state.batch == 0
            last = spent >= 1 or state.epoch == course.max_epochs
            due = last or state.batch == 0 or (course.decay and state.seconds - validated > allowed / 4)
            if due or len(losses) == 10:
                held_out = self._validate(model, course, trained) if due else None
                state.curve.append(astuple(Point(state.step, sum(losses) / len(losses), held_out)))
                losses, validated = [], state.seconds if due else validated
            if last or state.misses >= course.patience:
                return
            batches = course.epoch(state.epoch) if state.batch == 0 else batches
            yield

    def _validate(self, model: nn.Module, course: Course, trained: dict[str, nn.Parameter]) -> float:
        model.eval()
        with torch.no_grad(), precision():
            loss, badness = course.validate()
            self._samples = course.show()
        if badness < self.state.best:
            self.state.best, self.state.misses, self.state.best_weights = badness, 0, _copy(trained)
        else:
            self.state.misses += 1
        return loss


def _copy(weights: dict[str, nn.Parameter]) -> dict[str, Tensor]:
    return {name: weight.detach().cpu().clone() for name, weight in weights.items()}
