"""Grades a labelled class, and prints what each tool finds in it as a Markdown table."""

import argparse
import csv
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import autograder
from benchmarks.copied_work import handing_in
from benchmarks.copied_work.labelled_class import KINDS, LabelledClass, Pair, labelled_class
from benchmarks.copied_work.peers import Scores, copydetect_scores, dolos_scores


def our_pairs(made: LabelledClass, folder: Path) -> tuple[set[Pair], float]:
    """The pairs that `autograder similar` lists, and its time with nothing stored."""
    assignment, handout = handing_in.build_homework(folder / "source")
    handing_in.write_notebooks(made.answers, handout, folder / "handed-in")
    autograder.grade(assignment, folder / "handed-in", folder / "graded")
    shutil.rmtree(folder / "graded" / "similar")
    command = [sys.executable, "-m", "autograder", "similar", folder / "graded"]
    _, seconds = timed(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
    with (folder / "graded" / "similar.csv").open() as table:
        return {frozenset(row[:2]) for row in list(csv.reader(table))[1:]}, seconds


def peer_scores(
    made: LabelledClass, folder: Path, dolos: Path | None
) -> dict[str, tuple[Scores, float]]:
    scripts = handing_in.write_scripts(made.answers, folder / "scripts")
    template = folder / "template.py"
    template.write_text(handing_in.SIGNATURES)
    peers: dict[str, Callable[..., Scores]] = {"copydetect": copydetect_scores}
    if dolos:
        peers["Dolos"] = partial(dolos_scores, installed=dolos)
        peers["Dolos, `-M 0.1`"] = partial(peers["Dolos"], maxFingerprintPercentage=0.1)
    return {name: timed(partial(peer, scripts, template)) for name, peer in peers.items()}


def timed(work: Callable):
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def false_pairs_to_find(count: int, ranking: list[Pair], copies: set[Pair], honest) -> int:
    """How many honest pairs a peer ranks above the last of its first `count` copies."""
    last = [at for at, pair in enumerate(ranking) if pair in copies][count - 1] if count else 0
    return sum(map(honest, ranking[:last]))


def print_table(made: LabelledClass, ours: tuple[set[Pair], float], peers: dict) -> None:
    """Each peer lists as many pairs as we do, or as there are copies if that is more."""
    rankings = {
        name: sorted(scores, key=scores.get, reverse=True) for name, (scores, _) in peers.items()
    }
    length = max(len(ours[0]), len(made.copies))
    lists = [ours[0], *(set(ranking[:length]) for ranking in rankings.values())]

    def row(*cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|")

    def honest(pair: Pair) -> bool:
        return pair not in made.copies

    row("What was copied", "Pairs", "autograder", *peers)
    row(*["---"] * (3 + len(peers)))
    for kind in KINDS:
        if pairs := {pair for pair, name in made.copies.items() if name == kind.name}:
            row(kind.name, len(pairs), *(len(pairs & listed) for listed in lists))
    size = len(made.answers)
    others = size * (size - 1) // 2 - len(made.copies)
    row("Nothing: false pairs", f"{others:,}", *(sum(map(honest, listed)) for listed in lists))
    whole = {pair for pair, name in made.copies.items() if name.startswith(("All", "Everything"))}
    found = len(whole & ours[0])
    false = (f"{false_pairs_to_find(found, r, whole, honest):,}" for r in rankings.values())
    title = f"False pairs listed to find {found} of the {len(whole)} copies of all the code"
    row(title, "", sum(map(honest, ours[0])), *false)
    row("Seconds", "", *(f"{seconds:.1f}" for _, seconds in (ours, *peers.values())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--conformity", type=float, default=0, help="try 3 for a very alike class")
    parser.add_argument("--dolos", type=Path, help="a folder with npm's @dodona/dolos-lib in it")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--keep", type=Path, help="a new folder for the files")
    options = parser.parse_args()
    made = labelled_class(options.size, options.seed, conformity=options.conformity)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        ours = our_pairs(made, folder)
        print_table(
            made, ours, {} if options.no_peers else peer_scores(made, folder, options.dolos)
        )


if __name__ == "__main__":
    main()
