"""Errors that a user can act on. Each message names the file, the cause and the way out."""


class AutograderError(Exception):
    """Shown on the command line as its message alone, with exit code 1."""


class BuildError(AutograderError):
    """A source notebook can't be compiled, would leak, or doesn't earn full marks."""


class InputError(AutograderError):
    """A file or option can't be used as it is."""


class SandboxError(AutograderError):
    """This system can't confine student code."""


class EngineError(AutograderError):
    """The grading machine failed, through no fault of a submission."""
