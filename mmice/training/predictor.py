"""Train a classifier: LoRA on an encoder, multiclass or multilabel."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event

import peft
import torch
import transformers
from sklearn import metrics
from torch import Tensor
from torch.nn import functional

from mmice.checkpoint import Checkpoint
from mmice.errors import InputError
from mmice.hub import OnDownload
from mmice.labels import Examples
from mmice.language import usual_language
from mmice.predictor.base import Predictor, label_index, prediction
from mmice.predictor.huggingface import HuggingFacePredictor, Reader
from mmice.presets import CARD_FILE, Preset
from mmice.training.batches import hold_out, shuffled_batches
from mmice.training.loop import Course, OnProgress, Trainer, add_lora
from mmice.training.output import identity, open_output, write_adapter
from mmice.training.settings import MIN_TEXTS, LabelScore, PredictorTraining, Report

_BATCH = 16
_RATE_BY_WIDTH = 0.384  # a wider encoder needs smaller steps
_MAX_RATE = 3e-3
_MIN_EPOCH = 720  # texts; a small file is gone through several times between validations
_RARE = 0.12  # a label on fewer rows than this share is shown more often
_MAX_REPEATS = 6


def evaluate(predictor: Predictor, examples: Examples, thresholds: tuple[float | None, ...] = ()) -> Report:
    """Score a predictor on labelled texts, at the thresholds at which it is deployed."""
    columns = [label_index(predictor.labels, label) for label in examples.labels]
    truth = torch.zeros(len(examples.texts), len(predictor.labels), dtype=torch.bool)
    truth[:, columns] = _table(examples)
    rows = zip(examples.texts, predictor.logits(examples.texts), strict=True)
    answers = (prediction(predictor, text, logits, thresholds).given() for text, logits in rows)
    said = torch.tensor([[label in given for label in predictor.labels] for given in answers])
    return _report(said, truth, predictor.labels)


def _table(examples: Examples) -> Tensor:
    """[texts, labels]: whether the text has the label."""
    return torch.tensor([[label in target for label in range(len(examples.labels))] for target in examples.targets])


def _report(said: Tensor, truth: Tensor, labels: Sequence[str]) -> Report:
    scores = []
    for label, has, says in zip(labels, truth.T, said.T, strict=True):
        *figures, _ = metrics.precision_recall_fscore_support(has, says, average="binary", zero_division=0)
        scores.append(LabelScore(label, int(has.sum()), *map(float, figures)))
    micro = float(metrics.f1_score(truth.flatten(), said.flatten(), zero_division=0))
    return Report(len(truth), float((said == truth).all(-1).double().mean()), micro, tuple(scores))


def _check(examples: Examples, truth: Tensor) -> None:
    if len(set(examples.texts)) < MIN_TEXTS:
        raise InputError(f"Training needs at least {MIN_TEXTS} different texts; a few hundred work much better.")
    for label, rows in zip(examples.labels, truth.sum(0).tolist(), strict=True):
        if min(rows, len(truth) - rows) < 2:
            raise InputError(
                f"{rows} of {len(truth)} rows have the label {label!r}. Training needs at least two rows with a "
                "label and two without it. Check its spelling, or add rows."
            )


def train_predictor(
    examples: Examples,
    out: str | Path,
    settings: PredictorTraining | None = None,
    *,
    on_progress: OnProgress | None = None,
    on_download: OnDownload | None = None,
    stop: Event | None = None,
) -> Report:
    """Make the folder `out` a preset with a new predictor, and return its scores on the texts held out.

    Raises Stopped once `stop` is set. After that or a crash, the same call resumes.
    """
    settings = settings or PredictorTraining()
    texts, labels, truth = examples.texts, examples.labels, _table(examples)
    _check(examples, truth)
    with open_output(out, "predictor") as output:
        base = Checkpoint.open(settings.base, on_download).without_adapter()
        trainer = Trainer(output.state_file, identity(examples, settings), settings.minutes, on_progress, stop)
        torch.manual_seed(settings.seed)
        model, untrained = base.model(transformers.AutoModelForSequenceClassification, num_labels=len(labels))
        reader = Reader(model, base.tokenizer())
        encodings = reader.encode(texts)
        head = {name for name, _ in model.named_children() if name != model.base_model_prefix and "dropout" not in name}
        head |= {name.rpartition(".")[0] for name in untrained if name.partition(".")[0] not in head}
        lora = peft.LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="SEQ_CLS")
        lora.modules_to_save = sorted(head)
        model = add_lora(model, lora)

        shares = truth.float().mean(0)
        rarest = [min(target, key=lambda label: shares[label], default=None) for target in examples.targets]
        held = hold_out(texts, 0.2 if len(texts) < 1000 else min(0.1, 1000 / len(texts)), settings.seed, rarest)
        testing = sorted((at for at, text in enumerate(texts) if text in held), key=lambda at: len(encodings[at]))
        # With a plain pass over the file, a model learns to say "no" to a rare label every time.
        common = min(_RARE, 1 / len(labels))
        repeats = [
            1 if label is None else min(_MAX_REPEATS, max(1, round(common / float(shares[label])))) for label in rarest
        ]
        training = [at for at, text in enumerate(texts) if text not in held for _ in range(repeats[at])]
        training *= -(-_MIN_EPOCH // len(training))

        def logits(rows: Sequence[int]) -> Tensor:
            return model(**reader.inputs([encodings[row] for row in rows])).logits.float().cpu()

        def loss(scored: Tensor, rows: Sequence[int]) -> Tensor:
            if examples.multilabel:
                return functional.binary_cross_entropy_with_logits(
                    scored, truth[rows].float(), pos_weight=torch.tensor(2.0)
                )
            return functional.cross_entropy(scored, truth[rows].float(), label_smoothing=0.02)

        def validate() -> tuple[float, float]:
            scored = torch.cat([logits(testing[at : at + _BATCH]) for at in range(0, len(testing), _BATCH)])
            said = scored > 0 if examples.multilabel else functional.one_hot(scored.argmax(-1), len(labels)).bool()
            report = _report(said, truth[testing], labels)
            held_out_loss = float(loss(scored, testing))
            return held_out_loss, held_out_loss / 20 - sum(score.f1 for score in report.labels) / len(labels)

        def epoch(number: int) -> list[list[int]]:
            generator = random.Random(f"{settings.seed} {number}")
            return shuffled_batches(training, lambda row: len(encodings[row]), _BATCH, generator)

        rate = min(_RATE_BY_WIDTH / model.config.hidden_size, _MAX_RATE)
        course = Course(
            "training", epoch, lambda rows: loss(logits(rows), rows), validate, rate, 1, 4, 4, dropout=False
        )
        trainer.fit(model, course)
        trainer.tick("saving")
        draft = output.draft("predictor")
        write_adapter(model, base, draft, {"labels": labels, "multilabel": examples.multilabel}, "")
        # Scored as saved, so that the report is true of the model that users get.
        unseen = replace(
            examples, texts=tuple(texts[at] for at in testing), targets=tuple(examples.targets[at] for at in testing)
        )
        report = evaluate(HuggingFacePredictor(Checkpoint.open(draft)), unseen)
        (draft / CARD_FILE).write_text(_card(base, len(texts) - len(testing), trainer, report), encoding="utf-8")
        output.publish(Preset(output.folder, "predictor", language=usual_language(texts)))
    return report


def _card(base: Checkpoint, rows: int, trainer: Trainer, report: Report) -> str:
    return (
        f"## Predictor\n\nA LoRA adapter on `{base.name}`, trained on {rows:,} texts for "
        f"{trainer.state.seconds / 60:.1f} minutes ({trainer.state.step:,} steps).\n\n"
        "The scores are on texts held out from the same file. They also chose the best epoch, so expect a little "
        f"less on new texts.\n\n{report.table()}\n"
    )
