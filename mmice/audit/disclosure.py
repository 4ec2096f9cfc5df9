"""Which words a report may show. A name, an ID or a rare word could point to a person, so it is withheld."""

from collections.abc import Iterable

import regex

from mmice import terms
from mmice.audit.phrases import folded, is_word
from mmice.audit.store import Store
from mmice.language import fold, lexicon
from mmice.text import word_list

MIN_TEXTS = 5
HIDDEN = "▒▒▒"
_LOOKED_AT = 200  # texts that hold a word
_EDITOR_ZIPF = 3.0


class Disclosure:
    """A word is shown if the language has it and at least five different texts write it in lower case.

    A word that the editor or the user wrote is also shown if it is common and no text has it only with a capital.
    The bundled term lists are public. `released` are the words that the user chose to show.
    """

    def __init__(self, store: Store, released: Iterable[str] = ()) -> None:
        language = store.subject.models.language
        self._store, self._lexicon = store, lexicon(language)
        self._released = {word for one in released for word in folded(one)}
        self._public = {term for name in terms.names(language) for term in terms.load(name, language).terms}
        self._lower_case: dict[str, int | None] = {}
        self.withheld: set[str] = set()

    def __call__(self, phrase: str, written: bool = False) -> str:
        """The phrase with each withheld word blanked."""
        shown = phrase
        for word in dict.fromkeys(word_list(phrase)):
            if not self._allows(fold(word), written):
                self.withheld.add(fold(word))
                shown = regex.sub(rf"(?<!\w){regex.escape(word)}(?!\w)", HIDDEN, shown)
        return shown

    def term(self, name: str) -> str:
        return name if name in self._public else self(name, written=True)

    def _allows(self, word: str, written: bool) -> bool:
        if word in self._released or not is_word(word) or not any(map(str.isalnum, word)):
            return True
        if word not in self._lexicon:
            return False
        if word not in self._lower_case:
            query = (
                "SELECT (SELECT text FROM texts WHERE row = rows.row) FROM rows JOIN words USING (row)"
                " WHERE NOT repeated AND instr(words, ?) LIMIT ?"
            )
            texts = [text for (text,) in self._store.all(query, [f" {word} ", _LOOKED_AT])]
            plain = (any(one.islower() and fold(one) == word for one in word_list(text)) for text in texts)
            self._lower_case[word] = sum(plain) if texts else None
        count = self._lower_case[word]
        return (count or 0) >= MIN_TEXTS or (written and count != 0 and self._lexicon[word] >= _EDITOR_ZIPF)
