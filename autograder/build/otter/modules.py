"""Takes the solutions out of a module, as Otter takes them out of a cell."""

from otter.assign.solutions import remove_ignored_lines, replace_solutions


def without_solutions(text: str) -> str:
    """Raises ValueError if the markers don't pair up."""
    try:
        return "\n".join(replace_solutions(remove_ignored_lines(text.split("\n")), "python"))
    except AssertionError as error:
        problem = str(error).partition(" in [")[0]
        fix = "Write each marker exactly, as in `# BEGIN SOLUTION`, on a line of its own."
        raise ValueError(f"{problem}. {fix}") from None
