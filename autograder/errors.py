"""Errors that a user can act on. Each message names the file, the cause and the remedy."""


class AutograderError(Exception):
    """The base of our errors. The command line shows only the message, and exits with code 1."""


class BuildError(AutograderError):
    """A source notebook can't be compiled, would leak, or doesn't earn full marks."""


class InputError(AutograderError):
    """A file or option can't be used as it is."""


class SandboxError(AutograderError):
    """This system can't confine student code."""


class EngineError(AutograderError):
    """The grading machine failed, through no fault of a submission."""
