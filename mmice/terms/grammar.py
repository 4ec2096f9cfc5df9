"""The little English and Spanish grammar that a swap needs: articles, and what follows a word."""

import regex

_FEMININE = {
    "el": "la", "los": "las", "un": "una", "unos": "unas", "del": "de la", "al": "a la",
    "este": "esta", "estos": "estas", "ese": "esa", "esos": "esas", "aquel": "aquella", "aquellos": "aquellas",
    "todo": "toda", "todos": "todas", "otro": "otra", "otros": "otras", "algún": "alguna", "algunos": "algunas",
    "ningún": "ninguna", "muchos": "muchas", "pocos": "pocas", "tantos": "tantas", "varios": "varias",
    "nuestro": "nuestra", "nuestros": "nuestras",
}  # fmt: skip
_MASCULINE = {feminine: masculine for masculine, feminine in _FEMININE.items()}
# English words that no possessive or adjective can describe.
_CLOSED = regex.compile(
    r"""a|an|the|this|that|these|those|some|any|no|all|my|your|his|her|its|our|their|i|you|he|she|it|we|they|me|him|us
    |them|and|or|but|so|nor|if|as|than|because|when|while|who|which|what|where|why|how|of|to|in|on|at|by|for|from|with
    |without|about|into|over|after|before|up|down|out|off|away|is|are|was|were|be|been|has|have|had|do|does|did|will
    |would|can|could|should|must|may|might|not|now|then|here|there|again|too|yet|today|yesterday|tomorrow|\w+n't""",
    regex.VERBOSE,
)
_TO_BE = regex.compile(r"am|is|are|was|were|be|being|not|i'm|\w+'re|s?he's|es|son|soy|eres|somos|era|eran|ser")
_VOWEL_SOUND = regex.compile(r"(?!eu|u[bkrst][aeiour]|uni|one)[aeiou]|hour|hon[eo]|heir|8|1[18](?!\d)")


def gender_of(determiner: str) -> bool | None:
    """True for a feminine Spanish determiner, False for a masculine one, and None for any other word."""
    return True if determiner in _MASCULINE else False if determiner in _FEMININE else None


def in_gender(determiner: str, feminine: bool) -> str:
    return (_FEMININE if feminine else _MASCULINE).get(determiner, determiner)


def can_be_described(word: str) -> bool:
    return word[:1].isalnum() and not _CLOSED.fullmatch(word)


def is_to_be(word: str) -> bool:
    return bool(_TO_BE.fullmatch(word))


def article_for(words: str) -> str:
    return "an" if _VOWEL_SOUND.match(words.lower()) else "a"
