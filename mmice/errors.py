"""The errors that users can act on."""


class InputError(ValueError):
    """Bad input. The message says what is wrong and what to do, and never quotes the text being explained."""


class KindNeeded(InputError):
    """The model's files do not say whether a text has one label or several, so the user must."""
