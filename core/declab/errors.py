"""The one error that users are meant to read."""


class InputError(ValueError):
    """Bad data, settings or files. Every interface shows the message alone, with no traceback."""
