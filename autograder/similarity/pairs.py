"""The pairs that deserve a look, and what each has in common."""

import math
from typing import Literal, NamedTuple

from msgspec import Struct

Kind = Literal["code", "text", "output"]
# The folder of the side-by-side pages, within the gradebook's.
PAGES = "similar"


def largest_ring(size: int) -> int:
    """How many of a class may share something before it is just one of the usual answers."""
    return max(2, min((size - 1) // 2, round(1.5 * math.sqrt(size))))


class Part(NamedTuple):
    """What is compared as one answer."""

    # A question, or a file that students write. "" is all that belongs to neither.
    name: str
    kind: Kind

    @property
    def title(self) -> str:
        outside = {"code": "other code", "text": "other text", "output": "saved outputs"}
        return self.name or outside[self.kind]


class Excerpt(Struct, frozen=True):
    """One student's answer. Its lines count from 1."""

    text: str
    # The lines that the other student has too, and that few or many classmates have.
    rare_lines: tuple[int, ...]
    common_lines: tuple[int, ...]


class Match(Struct, frozen=True):
    """Two students' answers to one part."""

    part: Part
    a: Excerpt
    b: Excerpt

    @property
    def rare_lines(self) -> int:
        return min(len(self.a.rare_lines), len(self.b.rare_lines))


class SimilarPair(Struct, frozen=True):
    """Two submissions that are more alike than the rest of the class explains."""

    student_a: str
    student_b: str
    # The evidence beyond what it takes to be listed. It ranks pairs, and is not a probability.
    strength: float
    # The titles of the parts in which they share lines that few others have.
    alike_in: tuple[str, ...]
    # Their side-by-side page, by its path from the gradebook's folder.
    page: str
