"""Describes text by its runs of words, and code by its runs of tokens, as they were typed."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

# A feature, and the line that it is on, from 1.
Found = Iterator[tuple[int, int]]

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_TOKEN = re.compile(r"""\w+|[^\w\s'"]""")
_COMMENT = re.compile(r"""(?s)("{3}|'{3}).*?(?:\1|\Z)|"[^"\n]*"|'[^'\n]*'|#[^\n]*""")
# Shorter words are mostly grammar, and this much of a longer one is mostly its stem.
SHORTEST_TERM, STEM = 4, 5


def phrases(text: str) -> Found:
    """Each run of three words."""
    return _runs(_words(text), 3)


def terms(text: str) -> Found:
    """The stems of the longer words, alone and in pairs, which outlast light rewording."""
    stems = [(word[:STEM], line) for word, line in _words(text) if len(word) >= SHORTEST_TERM]
    yield from _runs(stems, 1)
    yield from _runs(stems, 2)


def comments(code: str) -> Found:
    """The phrases of the comments, docstrings and strings."""
    line, position = 0, 0
    for comment in _COMMENT.finditer(code):
        line += code.count("\n", position, comment.start())
        position = comment.start()
        yield from ((feature, line + at) for feature, at in phrases(comment[0]))


def tokens(code: str) -> Found:
    """Each run of four tokens within a line, without comments, strings and imports."""
    bare = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), code)
    for number, line in enumerate(bare.split("\n"), 1):
        found = _TOKEN.findall(line)
        if found and found[0] not in ("import", "from"):
            runs = zip(["", *found], found, found[1:], [*found[2:], ""], strict=False)
            yield from ((hash(run), number) for run in runs)


def _words(text: str) -> list[tuple[str, int]]:
    lines = unicodedata.normalize("NFKC", text).casefold().split("\n")
    return [(word, at) for at, line in enumerate(lines, 1) for word in _WORD.findall(line)]


def _runs(words: Sequence[tuple[str, int]], length: int) -> Found:
    spelt = [word for word, _ in words]
    runs = zip(*(spelt[start:] for start in range(length)), strict=False)
    return zip(map(hash, runs), (line for _, line in words[length // 2 :]), strict=False)
