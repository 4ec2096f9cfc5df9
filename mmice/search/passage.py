"""The few words around a place, which is all that the guided search's shortcuts look at."""

from bisect import bisect_left

from mmice.text import Span, sentences, words

_BEFORE, _AFTER = 8, 6
_SHORT_SENTENCE = 5
_LEAD_UP = 6
_CLAUSE_ENDS = tuple(",;.!?")
MAX_WORD = 60  # characters; a link or a run of letters is no context, and would be slow


class Passages:
    def __init__(self, text: str) -> None:
        self.text, self.words = text, words(text)
        self._starts = [word.start for word in self.words]
        self._firsts = [self.index(sentence.start) for sentence in sentences(text, len(self.words) or 1)]

    def index(self, offset: int) -> int:
        """Of the first word that starts at or after the offset."""
        return bisect_left(self._starts, offset)

    def word(self, index: int) -> str:
        return self.words[index].of(self.text) if 0 <= index < len(self.words) else ""

    def opens_sentence(self, index: int) -> bool:
        return index in self._firsts or (self.word(index - 1) in ("¿", "¡", '"', "“") and index - 1 in self._firsts)

    def sentence(self, index: int) -> range:
        """The indices of the words in that word's sentence."""
        at = bisect_left(self._firsts, index + 1)
        return range(self._firsts[at - 1], self._firsts[at] if at < len(self._firsts) else len(self.words))

    def lead_up(self, index: int) -> range:
        """The few words before that one in its clause, where a negation of it stands or would go."""
        start = max(self.sentence(index).start, index - _LEAD_UP)
        return range(max([start, *(at + 1 for at in range(start, index) if self.word(at) in _CLAUSE_ENDS)]), index)

    def closing(self, end: int) -> int:
        """Where the marks start that close the sentence that ends there."""
        while end and not self.word(end - 1)[:1].isalnum():
            end -= 1
        return end

    def around(self, span: Span) -> Span:
        first = min(self.index(span.start), len(self.words) - 1)
        end = max(self.index(span.end), first)
        sentence = self.sentence(first)
        limits = sentence if len(sentence) >= _SHORT_SENTENCE else range(len(self.words))
        low, high = max(limits.start, first - _BEFORE), max(min(limits.stop, end + _AFTER), first + 1)
        low = max([low, *(at + 1 for at in range(low, first) if len(self.word(at)) > MAX_WORD)])
        high = min([high, *(at for at in range(max(end, first + 1), high) if len(self.word(at)) > MAX_WORD)])
        return Span(min(self.words[low].start, span.start), max(self.words[high - 1].end, span.end))
