class Error(RuntimeError):
    """A failure, with the message that the command would print."""


class InputError(Error, ValueError):
    """Wrong arguments, settings or data: the command's exit code 2."""


class DataWarning(UserWarning):
    """Data that may spoil a result, such as a column that has changed since training."""
