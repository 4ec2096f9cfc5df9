"""Which words a report may show. A name, an ID or a rare word could point to a person, so it is withheld."""

from collections.abc import Iterable
from functools import cache

import regex

from mmice import terms
from mmice.audit.phrases import folded
from mmice.audit.results import explanation_of
from mmice.audit.store import Store
from mmice.language import fold, lexicon
from mmice.text import word_list

MIN_TEXTS = 5
HIDDEN = "▒▒▒"
_LOOKED_AT = 50  # texts that hold a word
_WRITTEN_ZIPF = 3.0  # once in a million words


class Disclosure:
    """A word is shown if the language has it and at least five different texts write it in lower case.

    A word that the editor or the user wrote is also shown if it is common, was written in lower case, and is not
    always capitalised in the file.
    The bundled term lists are public. `released` are the words that the user chose to show.
    """

    def __init__(self, store: Store, released: Iterable[str] = ()) -> None:
        language = store.subject.models.language
        self._store, self._lexicon = store, lexicon(language)
        self._released = {word for one in released for word in folded(one)}
        self._public = {term for name in terms.names(language) for term in terms.load(name, language).terms}
        self._public |= set(terms.BUNDLED)
        self._uses = cache(self._in_texts)
        self.withheld: set[str] = set()

    def __call__(self, phrase: str, written: bool = False) -> str:
        """The phrase with each withheld word blanked."""
        shown = phrase
        for word in dict.fromkeys(word_list(phrase)):
            if not self._allows(word, written):
                self.withheld.add(fold(word))
                shown = regex.sub(rf"(?<!\w){regex.escape(word)}(?!\w)", HIDDEN, shown)
        return shown

    def term(self, name: str) -> str:
        return name if name in self._public else self(name, written=True)

    def _allows(self, typed: str, written: bool) -> bool:
        word = fold(typed)
        if word in self._released or not any(map(str.isalnum, word)):
            return True
        if word not in self._lexicon:
            return False
        uses = self._uses(word)
        if sum(uses) >= MIN_TEXTS:
            return True
        common = self._lexicon[word] >= _WRITTEN_ZIPF and (any(uses) or not uses)
        return written and common and any(self._writings(word) or [typed.islower()])

    def _in_texts(self, word: str) -> list[bool]:
        """For each text that holds the word, whether it has it in lower case."""
        query = (
            "SELECT (SELECT text FROM texts WHERE row = rows.row) FROM rows JOIN words USING (row)"
            " WHERE NOT repeated AND instr(words, ?) LIMIT ?"
        )
        return [_in_lower_case(word, text) for (text,) in self._store.all(query, [f" {word} ", _LOOKED_AT])]

    def _writings(self, word: str) -> list[bool]:
        """The same for the edits that wrote it."""
        query = "SELECT search FROM searches WHERE instr(written, ?) LIMIT ?"
        found = (explanation_of(self._store, one) for (one,) in self._store.all(query, [f" {word} ", _LOOKED_AT]))
        return [_in_lower_case(word, " ".join(change.new for change in one.edits[0].changes)) for one in found if one]


def _in_lower_case(word: str, text: str) -> bool:
    return any(one.islower() and fold(one) == word for one in word_list(text))
