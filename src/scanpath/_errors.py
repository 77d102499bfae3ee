"""The error and the warning that users can catch or filter."""


class InputError(ValueError):
    """An argument or a file cannot be used. The message names the cause."""


class ScanpathWarning(UserWarning):
    """A result rests on an assumption, or leaves something out."""
