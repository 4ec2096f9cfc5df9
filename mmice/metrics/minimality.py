"""How far an edit lies from the original. Each metric is 0 for the original itself."""

from collections import defaultdict
from collections.abc import Sequence

import Levenshtein
import torch
from torch import Tensor
lazy import mauve  # its faiss is reported to crash beside torch on macOS

from mmice.editor.base import WINDOW_WORDS
from mmice.metrics.embedding import Embedder
from mmice.text import sentences, word_list

MAUVE_MIN_TOKENS = 8
REFERENCE_TOKENS = 512
_MAUVE_WIDTH = 48
_MAX_BUCKETS = 48


def levenshtein(original: str, edited: str) -> float:
    return Levenshtein.distance(original, edited, score_hint=32) / len(original)


def word_levenshtein(original: str, edited: str) -> float:
    old = word_list(original)
    return Levenshtein.distance(old, word_list(edited), score_hint=32) / len(old)


def mauve_distance(first: Tensor, second: Tensor, buckets: int | None = None) -> float | None:
    """1 - MAUVE between two samples of vectors, or None where one is too small to tell."""
    if min(len(first), len(second)) < MAUVE_MIN_TOKENS:
        return None

    # MAUVE's own PCA at full width would take most of a search's time. A fixed projection keeps distances.
    projection = torch.randn(first.shape[1], _MAUVE_WIDTH, generator=torch.Generator().manual_seed(0))
    # An edit moves a few tokens, which MAUVE's usual ten tokens a bucket would mostly hide.
    buckets = buckets or min(len(first) // 2, _MAX_BUCKETS)
    # Below 39 points a bucket, faiss prints a warning that cannot be turned off. Copies change no histogram.
    copies = -(-39 * buckets // (len(first) + len(second)))
    result = mauve.compute_mauve(
        p_features=(first @ projection).repeat(copies, 1).numpy(),
        q_features=(second @ projection).repeat(copies, 1).numpy(),
        num_buckets=buckets,
        kmeans_num_redo=1,
        kmeans_max_iter=10,
        seed=25,
    )
    # Equal histograms give a curve of tied points, whose area the library can get wrong.
    return 0.0 if (result.p_hist == result.q_hist).all() else max(0.0, 1 - float(result.mauve))


def reference_sample(embedder: Embedder, texts: Sequence[str]) -> Tensor:
    """A fixed sample of a domain corpus's token vectors, drawn from all over it."""
    generator = torch.Generator().manual_seed(0)
    chosen = [texts[at] for at in torch.randperm(len(texts), generator=generator)[:200].tolist()]
    passages = [span.of(text) for text in chosen for span in sentences(text, WINDOW_WORDS)]
    passages = [passages[at] for at in torch.randperm(len(passages), generator=generator)[:200].tolist()]
    vectors = torch.cat(embedder.vectors(passages))
    return vectors[torch.randperm(len(vectors), generator=generator)[:REFERENCE_TOKENS]]


class Ruler:
    """Measures edits against one original. It embeds sentence by sentence, so unchanged ones are embedded once."""

    def __init__(self, original: str, read_end: int, embedder: Embedder, reference: Tensor | None = None) -> None:
        self._original, self._embedder, self._reference = original, embedder, reference
        self._unread = len(original) - read_end
        self._vectors: dict[str, Tensor] = {}
        self._mauves: defaultdict[str, dict[str, float | None]] = defaultdict(dict)  # by original, then edit

    def of(self, passage: str) -> Ruler:
        """A ruler for edits of one passage, which shares what this one has measured."""
        ruler = Ruler(passage, len(passage), self._embedder, self._reference)
        ruler._vectors, ruler._mauves = self._vectors, self._mauves
        return ruler

    def _embed(self, texts: Sequence[str]) -> list[Tensor]:
        """Token vectors of the original and then of each text, as far as the predictor reads."""
        parts = [text[: len(text) - self._unread] for text in (self._original, *texts)]
        cut = [[span.of(part) for span in sentences(part, 2 * WINDOW_WORDS)] or [" "] for part in parts]
        new = list(dict.fromkeys(one for passages in cut for one in passages if one not in self._vectors))
        self._vectors.update(zip(new, self._embedder.vectors(new), strict=True))
        return [torch.cat([self._vectors[one] for one in passages]) for passages in cut]

    def cosine(self, texts: Sequence[str]) -> list[float]:
        original, *edited = (vectors.double().sum(0) for vectors in self._embed(texts))
        return [max(0.0, 1 - float(torch.cosine_similarity(original, one, dim=0))) for one in edited]

    def mauve(self, texts: Sequence[str]) -> list[float | None]:
        known = self._mauves[self._original]
        new = [text for text in dict.fromkeys(texts) if text not in known]
        original, *edited = self._embed(new)
        against = original if self._reference is None else self._reference
        known.update((text, mauve_distance(against, one)) for text, one in zip(new, edited, strict=True))
        return [known[text] for text in texts]

    def distances(self, metric: str, texts: Sequence[str]) -> list[float]:
        """What a search ranks by. Where MAUVE cannot tell, all texts tie at 1, and characters break the tie."""
        if metric == "cosine":
            return self.cosine(texts)
        if metric == "mauve":
            return [1.0 if distance is None else distance for distance in self.mauve(texts)]
        return [levenshtein(self._original, text) for text in texts]
