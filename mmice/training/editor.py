"""Stage 1: teach an editor to restore masked words, given the label."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

import peft
import torch

from mmice.checkpoint import Checkpoint
from mmice.editor.base import PROMPTS, WINDOW_WORDS, Cloze, Editor, prompt_for
from mmice.editor.loading import default_editor, open_editor, unknown_language
from mmice.editor.t5 import T5Editor
from mmice.editor.usage import Usage
from mmice.errors import InputError
from mmice.hub import OnDownload
from mmice.labels import Examples
from mmice.language import check_language, usual_language
from mmice.predictor.base import Predictor, label_index
from mmice.predictor.loading import load_predictor
from mmice.presets import Preset, model_in
from mmice.settings import check_threshold, default_attribution
from mmice.text import Change, apply, passages, sentences, words
from mmice.training import lessons
from mmice.training.batches import hold_out, shuffled_batches
from mmice.training.lessons import Lesson, Marker, Passage, Teachable
from mmice.training.loop import Course, OnProgress, Trainer, add_lora
from mmice.training.output import Output, copy_model, identity, open_output, write_adapter
from mmice.training.settings import MIN_TEXTS, EditorTraining, SampleFill

_PREPARING_SHARE = 0.25
_ADAPTING_SHARE = 0.25
_MAX_VALIDATION = 256
_MAX_REPEATS = 4
_LAPTOP_WORDS = 24
_ADAPTED_DEPTH = 7  # the layers below need no backward pass, which leaves time for half as many steps again


@dataclass(frozen=True)
class _Teacher:
    editor: Editor
    labels: Sequence[str]
    settings: EditorTraining
    prompt_language: str

    @property
    def thesis(self) -> bool:
        return self.settings.recipe == "thesis"

    def cloze(self, lesson: Lesson, generator: random.Random) -> Cloze:
        if lesson.label is None:
            return lessons.plain(lesson, generator)
        prompt = prompt_for(self.labels[lesson.label], lesson.on, self.prompt_language)
        if self.thesis:
            return lessons.at_rate(lesson, prompt, generator.uniform(*lessons.THESIS_RATES))
        return lessons.varied(lesson, prompt, isinstance(self.editor, T5Editor), generator)

    def course(self, training: Sequence[Lesson], held_out: Sequence[Lesson], until: float, adapting: bool) -> Course:
        training, held_out = ([lesson for lesson in part if lesson.ranked] for part in (training, held_out))
        if not training or not held_out:
            raise InputError(
                "The texts have too few everyday words to learn from. Check the text column, or add texts."
            )
        multilingual = self.editor.vocabulary.multilingual
        size, rate = ((4, 1e-3) if multilingual else (6, 1e-4)) if self.thesis else (16, 2e-3 if self._is_t5 else 1e-3)
        fixed = random.Random(self.settings.seed)
        checks = [self.cloze(lesson, fixed) for lesson in fixed.sample(held_out, min(len(held_out), _MAX_VALIDATION))]
        noise = torch.Generator().manual_seed(self.settings.seed)

        def epoch(number: int) -> list[list[Cloze]]:
            generator = random.Random(f"{self.settings.seed} {number}")
            clozes = [self.cloze(lesson, generator) for lesson in training]
            return shuffled_batches(clozes, _length, size, generator)

        def validate() -> tuple[float, float]:
            same = torch.Generator().manual_seed(0)
            batches = shuffled_batches(checks, _length, 16, random.Random(0))
            loss = sum(float(self.editor.loss(batch, same)) * len(batch) for batch in batches) / len(checks)
            return loss, loss

        return Course(
            "adapting" if adapting else "training",
            epoch,
            lambda batch: self.editor.loss(batch, noise),
            validate,
            rate,
            until,
            max_epochs=60 if self.thesis else 12,
            patience=2 if self.thesis else 3,
            decay=not self.thesis,
            dropout=self.thesis,
            show=lambda: self._samples(checks),
        )

    @property
    def _is_t5(self) -> bool:
        return isinstance(self.editor, T5Editor)

    def _samples(self, checks: Sequence[Cloze]) -> tuple[SampleFill, ...]:
        shown = sorted(checks, key=lambda cloze: (not cloze.prompt, len(cloze.gaps)))[:3]
        fills = self.editor.sample(shown, 4, 10, 0.9, torch.Generator().manual_seed(0))
        return tuple(
            SampleFill(
                cloze.prompt.partition(": ")[2].rpartition(".")[0],
                apply(cloze.text, (Change(gap.start, gap.end, "____") for gap in cloze.gaps)),
                tuple(dict.fromkeys(" … ".join(fill) for fill in drawn)),
            )
            for cloze, drawn in zip(shown, fills, strict=True)
        )


def _length(cloze: Cloze) -> int:
    return len(cloze.prompt) + len(cloze.text) + 12 * len(cloze.gaps)


def _balanced(taught: Sequence[Lesson]) -> list[Lesson]:
    """Show the lessons of rare labels more often."""
    groups: dict[tuple[int | None, bool], list[Lesson]] = {}
    for lesson in taught:
        groups.setdefault((lesson.label, lesson.on), []).append(lesson)
    largest = max(map(len, groups.values()), default=0)
    return [lesson for group in groups.values() for lesson in group * min(_MAX_REPEATS, largest // len(group))]


def _gold(examples: Examples, predictor: Predictor) -> list[frozenset[int] | None]:
    columns = [label_index(predictor.labels, label) for label in examples.labels]
    return [frozenset(columns[label] for label in target) for target in examples.targets]


def train_editor(
    texts: Sequence[str] | Examples,
    out: str | Path,
    settings: EditorTraining | None = None,
    *,
    preset: str | Path | None = None,
    predictor: str | Path | None = None,
    editor: str | Path | None = None,
    language: str | None = None,
    labels: Sequence[str] | None = None,
    multilabel: bool | None = None,
    thresholds: Mapping[str, float | None] | None = None,
    adapt_on: Sequence[str] = (),
    on_progress: OnProgress | None = None,
    on_download: OnDownload | None = None,
    stop: Event | None = None,
) -> Preset:
    """Make the folder `out` a preset with that predictor and a new editor, or add the editor to the preset there.

    The models are named as for Explainer.load, and the preset keeps `thresholds`. Raises Stopped once `stop` is set.
    After that or a crash, the same call resumes.
    """
    settings = settings or EditorTraining()
    examples = texts if isinstance(texts, Examples) else None
    texts = texts.texts if isinstance(texts, Examples) else tuple(texts)
    if len(set(texts)) < MIN_TEXTS:
        raise InputError(f"Training needs at least {MIN_TEXTS} different texts; a few hundred work much better.")
    if settings.labels == "gold" and not examples:
        raise InputError("Gold labels need labelled texts. Choose a label column, or use the predictor's own labels.")
    language = language or usual_language(texts)
    if not language:
        raise InputError("The texts' language is not one that can be told by itself. State it, as in --language ru.")
    check_language(language)

    with open_output(out, "editor") as output:
        if output.existing and not (preset or predictor):
            preset = output.folder
        classifier, source, origin = load_predictor(preset, predictor, labels, multilabel, on_download)
        if output.existing and not (origin and origin.folder == output.folder):
            raise InputError(
                f"{output.folder.name} is already a preset, with its own predictor. Choose another folder."
            )
        deployed = _deployed(classifier.labels, origin, thresholds or {})
        inherited = origin.locate(origin.editor) if origin and origin.editor and origin.language == language else None
        name = model_in(editor, "editor") if editor else inherited or default_editor(language)
        base = Checkpoint.open(name, on_download).without_adapter()
        student = open_editor(base, language)
        if not student.vocabulary.fits_language():
            raise unknown_language(student)

        gold = _gold(examples, classifier) if examples and settings.labels == "gold" else [None] * len(texts)
        same = identity(texts, gold, adapt_on, settings, language, classifier.info, classifier.labels, student.info)
        trainer = Trainer(output.state_file, same, settings.minutes, on_progress, stop)
        prompt_language = settings.prompt_language or (language if language in PROMPTS else "en")
        teacher = _Teacher(student, classifier.labels, settings, prompt_language)
        teachable = Teachable([*texts, *adapt_on], language)
        model, count = _teach(teacher, trainer, classifier, teachable, dict(zip(texts, gold, strict=True)), adapt_on)

        trainer.tick("saving")
        card = _card(base, settings, trainer, len(texts), count)
        draft = output.draft("editor")
        write_adapter(model, base, draft, {"prompt_language": prompt_language}, card)
        if not teacher.thesis:
            Usage.of([*texts, *adapt_on], teachable, classifier).save(draft)
        made = replace(_describe(output, classifier, source, origin, language), thresholds=deployed)
        output.publish(made)
    return made


def _teach(
    teacher: _Teacher,
    trainer: Trainer,
    predictor: Predictor,
    teachable: Teachable,
    gold: dict[str, frozenset[int] | None],
    field_texts: Sequence[str],
) -> tuple[peft.PeftModel, int]:
    """Train the teacher's editor. Returns it wrapped for saving, and how many labelled passages it was shown."""
    settings, editor, texts = teacher.settings, teacher.editor, list(gold)
    generator = random.Random(settings.seed)
    cut: Callable[[str], list[str]] = (
        (lambda text: [span.of(text) for span in passages(text, WINDOW_WORDS)])
        if teacher.thesis
        else (lambda text: [span.of(text) for span in sentences(text, _LAPTOP_WORDS) if span.end - span.start > 8])
    )

    def split(whole: Sequence[str]) -> tuple[list[Passage], set[str]]:
        share = (0.25 if len(whole) >= 1000 else 0.15) if teacher.thesis else min(0.15, 150 / len(whole))
        held = hold_out(whole, share, settings.seed)
        parts = {part: Passage(part, gold.get(text)) for text in whole for part in cut(text)}
        return generator.sample(list(parts.values()), len(parts)), {part for text in sorted(held) for part in cut(text)}

    def unlabelled(parts: Sequence[Passage]) -> list[Lesson]:
        return [Lesson(part.text, teachable.of(part.text, words(part.text))) for part in parts]

    def course(taught: Sequence[Lesson], held: set[str], until: float, adapting: bool) -> Course:
        training, testing = ([one for one in taught if (one.text in held) == side] for side in (False, True))
        return teacher.course(training, testing, until, adapting)

    parts, held = split(texts)
    method = settings.masks or default_attribution(teacher.thesis, predictor.multilabel)
    marker = Marker(predictor, teachable, method, every_label=teacher.thesis, seed=settings.seed)
    taught = [
        lesson for chunk in trainer.prepare(len(parts), 256, _PREPARING_SHARE) for lesson in marker.mark(parts[chunk])
    ]
    count = len(taught)
    if not teacher.thesis:
        taught = _balanced(taught)
        # A masked model also judges fluency, with no label, and must not forget how.
        taught += [] if isinstance(editor, T5Editor) else unlabelled(parts[: len(taught) // 3])

    torch.manual_seed(settings.seed)
    lora = peft.LoraConfig(r=8, lora_alpha=16, lora_dropout=0.1 if teacher.thesis else 0.0, task_type=editor.lora_task)
    depth = editor.model.config.num_hidden_layers
    if not teacher.thesis and not isinstance(editor, T5Editor) and depth > _ADAPTED_DEPTH:
        lora.layers_to_transform = list(range(depth - _ADAPTED_DEPTH, depth))
    model = add_lora(editor.model, replace(lora, target_modules=_adapted_layers(editor)))
    if field_texts:
        field_parts, field_held = split(field_texts)
        until = trainer.state.began / trainer.budget if trainer.state.stage else trainer.state.seconds / trainer.budget
        trainer.fit(model, course(unlabelled(field_parts[:50_000]), field_held, until + _ADAPTING_SHARE, True))
    trainer.fit(model, course(taught, held, 1, False))
    return model, count


def _adapted_layers(editor: Editor) -> list[str]:
    """Every linear layer but the one that scores the vocabulary, by the shortest names that pick them out."""
    head = editor.model.get_output_embeddings()
    layers = editor.model.named_modules()
    return sorted({name.rpartition(".")[2] for name, one in layers if type(one) is torch.nn.Linear and one is not head})


def _deployed(labels: Sequence[str], origin: Preset | None, changed: Mapping[str, float | None]) -> dict[str, float]:
    renamed = dict(zip(origin.labels or (), labels, strict=False)) if origin else {}
    kept = {renamed.get(name, name): one for name, one in origin.thresholds.items()} if origin else {}
    by_label = {labels[label_index(labels, name)]: one for name, one in [*kept.items(), *changed.items()]}
    for threshold in by_label.values():
        if threshold is not None:
            check_threshold(threshold)
    return {label: threshold for label, threshold in by_label.items() if threshold is not None}


def _describe(output: Output, predictor: Predictor, source: Checkpoint, origin: Preset | None, language: str) -> Preset:
    if output.existing:
        return replace(output.existing, editor="editor", language=language, labels=predictor.labels)
    name = source.source
    if Path(name).expanduser().is_dir():
        copy_model(source, output.draft("predictor"))
        name = "predictor"
    made = Preset(output.folder, name, "editor", language, predictor.labels, predictor.multilabel)
    # What must be said of the predictor stays true with another editor.
    return replace(made, notice=origin.notice, sensitive=origin.sensitive) if origin else made


def _card(base: Checkpoint, settings: EditorTraining, trainer: Trainer, texts: int, count: int) -> str:
    return (
        f"## Editor\n\nA LoRA adapter on `{base.name}`, trained with the {settings.recipe} recipe and "
        f"{settings.labels} labels on {count:,} labelled passages from {texts:,} texts, for "
        f"{trainer.state.seconds / 60:.1f} minutes ({trainer.state.step:,} steps). Its best held-out loss was "
        f"{trainer.state.best:.2f} nats a token. It stores no text, and was never taught to write numbers, names or "
        "rare words.\n"
    )
