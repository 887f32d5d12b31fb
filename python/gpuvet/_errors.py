"""The one family of exceptions."""


class Error(Exception):
    """Every exception of gpuvet's is one of these. Its message names the file and the cause."""


class UsageError(Error):
    """An argument makes no sense, such as an unknown GPU."""


class UnreadableError(Error):
    """A path is missing, or the system will not read it."""


class DamagedError(Error):
    """A file is empty, cut short or malformed."""


class UnsupportedError(Error):
    """A file is not of a kind that gpuvet reads."""


class LimitError(Error):
    """A file is past a stated limit."""


class IncompatibleError(Error, ImportError):
    """From `guard`: the package cannot use any GPU of this machine."""
