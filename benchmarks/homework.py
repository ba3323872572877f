"""The assignments that are timed, as Otter source notebooks, and classes that answer them."""

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

ROOT = Path(__file__).parents[1]
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


@dataclass(frozen=True)
class Homework:
    name: str
    setup: str
    # By question: its solution, and its tests, which are expressions that are True on it.
    questions: dict[str, tuple[str, list[str]]]
    files: dict[str, bytes] = field(default_factory=dict)


LIGHT = Homework(
    "light",
    "import numpy as np\nimport pandas as pd\npima = pd.read_csv('pima.csv')",
    {
        "split": (
            "from sklearn.model_selection import train_test_split\n"
            "X_train, X_test, y_train, y_test = train_test_split(\n"
            "    pima.drop(columns='Outcome'), pima['Outcome'], random_state=1)",
            ["X_train.shape == (576, 8)", "not set(X_train.index) & set(X_test.index)"],
        ),
        "model": (
            "from sklearn.naive_bayes import GaussianNB\n"
            "model = GaussianNB().fit(X_train, y_train)",
            ["type(model).__name__ == 'GaussianNB'", "bool(model.class_count_.sum() == 576)"],
        ),
        "accuracy": (
            "from sklearn.metrics import accuracy_score\n"
            "accuracy = accuracy_score(y_test, model.predict(X_test))",
            ["bool(0 < accuracy < 1)", "bool(np.isclose(accuracy, model.score(X_test, y_test)))"],
        ),
        "knn": (
            "def knn(X, y, x, k=3):\n"
            "    nearest = np.argsort(np.linalg.norm(X - x, axis=1))[:k]\n"
            "    return int(np.bincount(y[nearest]).argmax())",
            ["knn(np.eye(3), np.arange(3), np.eye(3)[2], 1) == 2", "callable(knn)"],
        ),
    },
    {"pima.csv": (ROOT / "solutions/supervised-learning/pima.csv").read_bytes()},
)

SLOW_ANSWER = replace(
    LIGHT,
    name="slow-answer",
    questions=LIGHT.questions
    | {
        "search": (
            "from sklearn.model_selection import GridSearchCV\n"
            "from sklearn.neighbors import KNeighborsClassifier\n"
            "grid = {'n_neighbors': range(1, 51)}\n"
            "search = GridSearchCV(KNeighborsClassifier(), grid).fit(X_train, y_train)",
            ["len(search.cv_results_['params']) == 50"],
        )
    },
)

TORCH = Homework(
    "small-network",
    "import torch\nfrom sklearn.datasets import load_digits\nfrom torch import nn\n"
    "digits = load_digits()\n"
    "X, y = torch.tensor(digits.data / 16, dtype=torch.float32), torch.tensor(digits.target)",
    {
        "softmax": (
            "def softmax(z):\n    e = (z - z.max(-1, keepdim=True).values).exp()\n"
            "    return e / e.sum(-1, keepdim=True)",
            ["torch.allclose(softmax(X[:5]), X[:5].softmax(-1))"],
        ),
        "network": (
            "model = nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10))",
            ["tuple(model(X[:5]).shape) == (5, 10)"],
        ),
        "training": (
            "optimizer = torch.optim.Adam(model.parameters(), lr=0.01)\n"
            "for epoch in range(10):\n"
            "    for xb, yb in zip(X[:1500].split(50), y[:1500].split(50)):\n"
            "        optimizer.zero_grad()\n"
            "        nn.functional.cross_entropy(model(xb), yb).backward()\n"
            "        optimizer.step()\n"
            "accuracy = (model(X[1500:]).argmax(1) == y[1500:]).float().mean().item()",
            ["0.8 < accuracy < 1"],
        ),
    },
)

MANY_QUESTIONS = Homework(
    "many-questions",
    LIGHT.setup,
    {
        f"q{n}": (f"mean_{n} = pima['Age'].iloc[:{n + 1}].mean()", [f"bool(20 < mean_{n} < 80)"])
        for n in range(100)
    },
    LIGHT.files,
)

_ROWS = "rows = np.random.default_rng(0).normal(size=(1_000_000, 5))"
MILLION_ROWS = Homework(
    "million-rows",
    f"import numpy as np\n{_ROWS}\nX, y = rows[:, 1:], rows[:, 0]",
    {
        "split": (
            "from sklearn.model_selection import train_test_split\n"
            "X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=1)",
            [
                "len(X_test) == 250_000",
                f"from autograder import checks\n{_ROWS}\ndata = rows[:, 1:], rows[:, 0]\n"
                "checks.split(X_train, X_test, y_train, y_test, of=data, test=0.25) is None",
            ],
        )
    },
)


def slow_setup(megabytes: int) -> Homework:
    rows = np.random.default_rng(0).normal(size=(megabytes * 12_000, 10))
    table = pd.DataFrame(rows).to_csv(index=False, float_format="%.5f").encode()
    setup = f"{LIGHT.setup}\nreadings = pd.read_csv('readings.csv')"
    return Homework("slow-setup", setup, LIGHT.questions, LIGHT.files | {"readings.csv": table})


def write_source(homework: Homework, folder: Path) -> Path:
    config = {"files": list(homework.files), "generate": True, "export_cell": False}
    cells = [new_raw_cell(f"# ASSIGNMENT CONFIG\n{json.dumps(config)}")]
    cells.append(new_code_cell(homework.setup))
    true = [nbformat.v4.new_output("execute_result", {"text/plain": "True"})]
    for name, (solution, (public, *hidden)) in homework.questions.items():
        cells += [
            new_raw_cell(f"# BEGIN QUESTION\nname: {name}"),
            new_markdown_cell(f"Answer the question about {name}."),
            new_raw_cell("# BEGIN SOLUTION"),
            new_code_cell(f"# BEGIN SOLUTION\n{solution}\n# END SOLUTION", id=f"{name}-answer"),
            new_raw_cell("# END SOLUTION"),
            new_raw_cell("# BEGIN TESTS"),
            new_code_cell(public, outputs=true),
            *(new_code_cell(f"# HIDDEN\n{test}", outputs=true) for test in hidden),
            new_raw_cell("# END TESTS"),
            new_raw_cell("# END QUESTION"),
        ]
    write_files(folder, homework.files)
    source = folder / f"{homework.name}.ipynb"
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), source)
    return source


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def own_version(code: str, student: int) -> str:
    """Each student's code has its own seeds and its own text, so that nothing can be reused."""
    code = re.sub(r"random_state=\d+", f"random_state={student}", code)
    return f"{code}\n# student {student}"


def write_class(source: Path, handout: Path, folder: Path, size: int) -> list[Path]:
    """Otter needs the handout's file name, so each notebook lies in a folder of its own."""
    solved = {cell.get("id"): cell["source"] for cell in json.loads(source.read_bytes())["cells"]}
    paths = []
    for student in range(size):
        # Otter's grader lacks the module through which our handout imports it.
        notebook = json.loads(handout.read_bytes().replace(b"from autograder_handout ", b""))
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code" and cell.get("id", "").endswith("-answer"):
                cell["source"] = own_version("".join(solved[cell["id"]]), student)
        own = folder / f"student-{student:04}"
        write_files(own, {handout.name: json.dumps(notebook).encode()})
        paths.append(own / handout.name)
    return paths
