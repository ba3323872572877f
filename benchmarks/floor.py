"""The floor: import once, then a bare fork per notebook that runs its cells and tests nothing.

It draws each figure as Jupyter does, since that is part of running a cell.
"""

import gc
import io
import json
import os
import re
import sys
from pathlib import Path


def code_of(notebook: str) -> str:
    cells = json.loads(Path(notebook).read_bytes())["cells"]
    sources = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    return "\n".join(source for source in sources if not re.search(r"\botter\b|\bgrader\.", source))


def draw_figures() -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for number in pyplot.get_fignums():
            pyplot.figure(number).savefig(io.BytesIO(), format="png", bbox_inches="tight")


def main(notebooks: list[str]) -> None:
    exec("\n".join(re.findall(r"^(?:from|import) .*", code_of(notebooks[0]), re.MULTILINE)), {})
    gc.freeze()
    cores = len(os.sched_getaffinity(0))
    for started, notebook in enumerate(notebooks):
        if started >= cores:
            assert os.wait()[1] == 0
        if os.fork() == 0:
            exec(code_of(notebook), {"__name__": "__main__"})
            draw_figures()
            os._exit(0)
    for _ in notebooks[:cores]:
        assert os.wait()[1] == 0


if __name__ == "__main__":
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MPLBACKEND="Agg")
    sys.path.append(os.curdir)
    main(sys.argv[1:])
