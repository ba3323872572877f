"""How a check fails."""


class Wrong(AssertionError):
    """The work is wrong. The message is a sentence for the student.

    `mistake` is a short label with no figures in it, so that a class report can count it.
    """

    def __init__(self, message: str, mistake: str = "") -> None:
        super().__init__(message)
        self.mistake = mistake
