"""Each peer's score for every pair of scripts, from 0 to 1."""

import json
import subprocess
from itertools import combinations
from pathlib import Path

Scores = dict[frozenset[str], float]

DOLOS = """
import { Dolos } from "@dodona/dolos-lib";
const [options, template, ...paths] = process.argv.slice(1);
const dolos = new Dolos({ language: "python", ...JSON.parse(options) });
const pairs = (await dolos.analyzePaths(paths, template)).allPairs();
console.log(JSON.stringify(pairs.map(p => [p.leftFile.path, p.rightFile.path, p.similarity])));
"""


def copydetect_scores(scripts: list[Path], template: Path) -> Scores:
    """The larger of the two files' shares, which is what copydetect's report goes by."""
    from copydetect import CodeFingerprint, compare_files
    from copydetect.defaults import NOISE_THRESHOLD

    given = list(CodeFingerprint(str(template), NOISE_THRESHOLD, 1).hashes)
    prints = {path.stem: CodeFingerprint(str(path), NOISE_THRESHOLD, 1, given) for path in scripts}
    return {
        frozenset((a, b)): float(max(compare_files(prints[a], prints[b])[1]))
        for a, b in combinations(prints, 2)
    }


def dolos_scores(scripts: list[Path], template: Path, installed: Path, **options: float) -> Scores:
    """`installed` is a folder in which `npm install @dodona/dolos-lib` was run."""
    command = ["node", "--input-type=module", "-e", DOLOS, json.dumps(options), template, *scripts]
    done = subprocess.run(command, cwd=installed, stdout=subprocess.PIPE, check=True)
    return {
        frozenset((Path(a).stem, Path(b).stem)): score for a, b, score in json.loads(done.stdout)
    }
