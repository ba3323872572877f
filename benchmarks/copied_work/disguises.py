"""The disguises of a copy. Never use those in `HELD_OUT` to set the method or its constants."""

import ast
import random
import re

from benchmarks.copied_work import rewrites as r
from benchmarks.copied_work.honest import WAYS, Answers

SYNONYMS = dict(
    pair.split(":")
    for pair in """uses:employs large:big larger:greater features:attributes small:little
    because:since model:method dominate:outweigh data:dataset every:each gives:yields
    distances:separations should:ought choose:select training:train only:just reliable:dependable
    estimate:approximation values:numbers feature:attribute would:might equally:evenly""".split()  # noqa: SIM905
)


TUNED = {
    "new comments and layout": (),
    "renamed, reordered, dead lines": (r.rename, r.reorder, r.dead_lines),
    "temporaries, other NumPy spellings": (r.respell, r.temporaries, r.rename),
    "while loops": (r.while_loops, r.rename),
    "wrapped in a helper": (r.wrappers, r.rename),
}
HELD_OUT = {
    "variables inlined": (r.inlined, r.rename),
    "padding that runs": (r.padding, r.rename),
    "`map`, `enumerate`, swapped branches": (r.other_control, r.rename),
    "cut into small helpers": (r.small_helpers, r.rename),
}


def disguised_code(source: str, steps, rng: random.Random) -> str:
    """Take the steps, and put in new comments, layout and seeds for the old."""
    source = re.sub(r"random_state=\d+", f"random_state={rng.randrange(99)}", source)
    for step in (*steps, lambda *_: None):
        tree = ast.parse(source)
        step(tree, rng)
        source = ast.unparse(ast.fix_missing_locations(tree))
    remark = lambda: f"  # {' '.join(rng.sample(r.NEW_NAMES, 3))}" * (rng.random() < 0.2)  # noqa: E731
    return "\n".join(line + remark() for line in source.split("\n"))


def reworded(text: str, rng: random.Random) -> str:
    """Shuffle the sentences, swap in synonyms, and drop a word in ten."""
    sentences = re.split(r"(?<=\.) ", text)
    rng.shuffle(sentences)
    words = " ".join(sentences).split()
    return " ".join(SYNONYMS.get(word, word) for word in words if rng.random() > 0.1)


def disguised(answers: Answers, steps, rng: random.Random) -> Answers:
    return {
        question: disguised_code(answer, steps, rng)
        if question in WAYS["code"]
        else reworded(answer, rng)
        for question, answer in answers.items()
    }
