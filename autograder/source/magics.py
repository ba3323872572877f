"""Translates IPython's syntax into plain Python, with IPython's own transformer."""

from IPython.core.inputtransformer2 import TransformerManager

# IPython reads the whole cell again after each magic. This bounds the characters that it reads.
_MOST_READ = 300_000


class _LineKeepingTransformer(TransformerManager):
    read = 0

    def do_one_token_transform(self, lines: list[str]) -> tuple[bool, list[str]]:
        self.read += sum(map(len, lines))
        if self.read > _MOST_READ:
            raise SyntaxError("too many magics")
        changed, new = super().do_one_token_transform(lines)  # type: ignore[no-untyped-call]
        # IPython joins the lines of a magic that is continued with a backslash.
        if joined := len(lines) - len(new):
            at = next(index for index, line in enumerate(new) if line != lines[index]) + 1
            new[at:at] = ["\n"] * joined
        return changed, new


def as_python(source: str) -> str:
    """The Python that IPython runs for this cell, with each line where it was in the cell."""
    # IPython drops blank lines at the top.
    blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
    transformer = _LineKeepingTransformer()  # type: ignore[no-untyped-call]
    try:
        return "\n" * blank_lines + str(transformer.transform_cell(source))
    except Exception as error:  # A cell that breaks the transformer doesn't run in IPython either.
        raise SyntaxError(str(error)) from error
