"""A verdict is the one that a real kernel gives, however the engine gets there."""

import itertools
import random
from importlib.util import find_spec

import pytest
from differential_kit import Item, disagreements, homework, passed_in_jupyter, results_in_each_way

from autograder.model.assignment import SolutionUse

GIVEN = "import collections, fractions, os, warnings\nimport numpy as np\nimport pandas as pd"
IMPORTS = ("numpy", "pandas", "collections", "fractions", "os", "warnings", "pytest")
OPERATORS = SolutionUse(operators=True)


def two(*cells):
    return Item((*cells,), "assert a == 2", "a")


def called(code, test, **more):
    return Item((code,), test, "f", **more)


HABITS = {
    "underscore": two("1 + 1", "a = _"),
    "two underscores": two("2", "3", "a = __"),
    "numbered output": two("4 // 2", "a = Out[max(Out)] * (max(Out) == len(In) - 2)"),
    "first outputs": two("a = _3 + _7 - 2"),
    "store": two("a = 2\n%store a\ndel a", "%store -r a"),
    "timed cell": two("%%time\na = 2\n1 / 0"),
    "captured cell": two("%%capture out\nprint(2)", "a = int(out.stdout)"),
    "scratch file": two(
        "name = f'/tmp/as-in-jupyter-{os.getpid()}.npy'\nnp.save(name, 2)\na = np.load(name)\n"
        "os.remove(name)"
    ),
    "scratch folder": two(
        "import pathlib, shutil\nfolder = pathlib.Path(f'/tmp/as-in-jupyter-{os.getpid()}/in')\n"
        "folder.mkdir(parents=True)\npd.Series([2]).to_csv(folder / 'a.csv')\n"
        "copied = !cat {folder}/a.csv\n"
        "a = np.loadtxt(folder / 'a.csv', delimiter=',', skiprows=1)[1]\n"
        "a *= len(copied) == 2\nshutil.rmtree(folder.parent)"
    ),
    "moved file": two(
        "os.mkdir('out')\nopen('two', 'w').write('2')\nos.rename('two', 'out/two')\n"
        "a = int(open('out/two').read())"
    ),
    "shared memory": two(
        "import multiprocessing as mp\nfrom multiprocessing.shared_memory import SharedMemory\n"
        "block = SharedMemory(create=True, size=1)\n"
        "def fill(name): m = SharedMemory(name); m.buf[0] = 2\n"
        "p = mp.Process(target=fill, args=(block.name,)); p.start(); p.join()\n"
        "a = block.buf[0]\nblock.close(); block.unlink(); del p"
    ),
    "after chdir": called(
        "os.chdir('out')\ndef f(): return int(open('two').read())", "assert f() == 2"
    ),
    "open file": Item(
        ("os.chdir('..')\nfile = open('out/two')\ndef f(): return file.read()",),
        "assert f() == '2'",
        "f",
        hidden=False,
    ),
}

BEHAVIOURS = {
    "sorts in place": called("def f(v): v.sort()", "v = [2, 1]\nf(v)\nassert v == [1, 2]"),
    "spoils its list": called("def f(v): v.sort()", "v = [2, 1]\nf(v)\nassert v == [2, 1]"),
    "spoils its array": called("def f(v): v -= 1", "v = np.ones(2)\nf(v)\nassert v.sum() == 2"),
    "spoils its frame": called(
        "def f(t): t['b'] = 1",
        "import pandas as pd\nt = pd.DataFrame({'a': [1]})\nf(t)\nassert list(t) == ['a']",
    ),
    "spoils a global": Item(
        ("rows = np.ones(2)\ndef f(): rows[0] = 5",), "f()\nassert rows[0] == 1", "f, rows"
    ),
    "reads a changed global": Item(
        ("rows = [1]\ndef f(): return len(rows)",), "rows.append(2)\nassert f() == 2", "f, rows"
    ),
    "keeps its argument": called(
        "class f:\n  def __init__(s, v): s.v = v\n  def add(s): s.v.append(1)",
        "v = []\nf(v).add()\nassert v == []",
    ),
    "returns its argument": called("def f(v): return v", "v = [1]\nassert f(v) is not v"),
    "returns a view": called(
        "def f(v): return v[:2]", "v = np.ones(3)\nf(v)[0] = 9\nassert v[0] == 1"
    ),
    "aliased rows": called(
        "def f(): return [[0]] * 2", "g = f()\ng[0][0] = 1\nassert g[1][0] == 0"
    ),
    "shares a class's list": called(
        "class f: c = []", "a, b = f(), f()\na.c.append(1)\nassert b.c == []"
    ),
    "hands out its list": called(
        "kept = [1]\ndef f(): return kept", "f().append(2)\nassert f() == [1]"
    ),
    "reseeds": called(
        "def f(): np.random.seed(0)",
        "np.random.seed(1); a = np.random.rand(); np.random.seed(1); f()\n"
        "assert np.random.rand() == a",
    ),
    "takes a class's setting": called(
        "class f:\n  rate = 1\n  def get(s): return s.rate", "f.rate = 2\nassert f().get() == 2"
    ),
    "raises with a property": Item(
        ("class Low(Exception): code = property(lambda s: 3)\ndef f(): raise Low",),
        "try: f()\nexcept Low as e: assert e.code == 3",
        "f, Low",
    ),
    "is a named tuple": Item(
        ("P = collections.namedtuple('P', 'x')\ndef f(): return P(1)",),
        "assert isinstance(f(), P) and type(f()) is P and f() == P(1) == (1,)",
        "f, P",
    ),
    "has a frequency": Item(
        ("days = pd.date_range('2020-01-01', periods=3)",), "assert days.freqstr == 'D'", "days"
    ),
    "counted calls": called(
        "def f(g): return g(1) + g(2)",
        "seen = []\nassert f(lambda x: seen.append(x) or x) == 3 and seen == [1, 2]",
    ),
    "fits what it is given": called(
        "def f(model): model.fit([[0], [1]], [0, 2])",
        "from sklearn.linear_model import LinearRegression\nm = LinearRegression()\nf(m)\n"
        "assert np.isclose(m.predict([[2]])[0], 4)",
    ),
    "raises": called(
        "def f(): raise np.linalg.LinAlgError('flat')",
        "import pytest\nwith pytest.raises(np.linalg.LinAlgError, match='flat'): f()",
    ),
    "raises another": called(
        "def f(): raise KeyError('k')", "import pytest\nwith pytest.raises(ValueError): f()"
    ),
    "raises its own": Item(
        ("class Bad(ValueError):\n  def __init__(s, n): s.n = n\ndef f(): raise Bad(3)",),
        "try: f()\nexcept Bad as e: assert e.n == 3 and isinstance(e, ValueError)\nelse: assert 0",
        "f, Bad",
    ),
    "shows its error": called(
        "def f(): return {}['k']", ">>> f()\nTraceback (most recent call last):\nKeyError: 'k'"
    ),
    "prints": called("def f(): print('hi')", ">>> f()\nhi"),
    "prints for a test": called(
        "def f(): print('hi')",
        "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as o: f()\n"
        "assert o.getvalue() == 'hi\\n'",
    ),
    "warns": called(
        "def f(): warnings.warn('old', FutureWarning)",
        "import pytest\nwith pytest.warns(FutureWarning, match='old'): f()",
    ),
    "overflows": called("def f(): return np.exp(1e3)", "with np.errstate(all='raise'): f()"),
    "overflows aloud": called(
        "def f(): return np.exp(1e3)",
        "import warnings\nwith warnings.catch_warnings(action='error'): f()",
    ),
    "follows a seed": called(
        "def f(): return np.random.rand()",
        "np.random.seed(1); a = f(); b = f(); np.random.seed(1)\n"
        "assert a == f() != b and round(a, 3) == 0.417",
    ),
    "is of its class": Item(
        ("class A: pass\nclass B(A, collections.abc.Sized): __len__ = lambda s: 0\nb = B()",),
        "import collections.abc as c\n"
        "assert isinstance(b, A) and type(b) is B and issubclass(B, A)\n"
        "assert isinstance(b, c.Sized) and not isinstance(b, c.Iterable)\n"
        "assert not isinstance(A(), B)\n"
        "assert type(b).__name__ == 'B' and isinstance(B, type)",
        "A, B, b",
    ),
    "has operators": called(
        "import dataclasses\n@dataclasses.dataclass\nclass f:\n  x: int\n"
        "  def __mul__(s, k): return f(s.x * k)\n  def __sub__(s, k): return f(s.x - k)",
        ">>> f(2) * 3 == f(6) != f(5)\nTrue\n>>> f(2) - 1\nf(x=1)",
        use=OPERATORS,
    ),
    "changes between looks": called(
        "class f:\n  n = 0\n  def up(s): s.n += 1\n  def __eq__(s, k): return s.n == k\n"
        "  def __int__(s): return s.n\n  __index__ = __int__",
        "c = f()\nassert c == 0\nc.up()\nassert c == 1 and int(c) == 1",
    ),
    "is a generator": called(
        "def f():\n  n = 0\n  while True: yield (n := n + 1)",
        "import types\ng = f()\n"
        "assert isinstance(g, types.GeneratorType) and next(g) + next(g) == 3",
    ),
    "has a source": called(
        "def f(x, k=3):\n  'Text.'\n  for _ in x: pass",
        "import inspect\nassert 'for ' in inspect.getsource(f) and f.__doc__ == 'Text.'\n"
        "assert inspect.signature(f).parameters['k'].default == 3",
    ),
    "is a module": Item(
        ("open('mine.py', 'w').write('def g(): return 2')",),
        "from mine import g\nassert g() == 2",
    ),
    "is defined": Item(("here = 1",), ">>> 'here' in globals(), 'absent' in dir()\n(True, False)"),
    "assigns a global": Item(
        ("G = 9\ndef f():\n  global G\n  G = 1",), "f()\nassert env['G'] == 9", "f, env"
    ),
    "is in env": Item(("n1 = 1",), "assert env['n' + str(1)] == 1 and 'n9' not in env", "env"),
    "keeps the config": Item(
        (
            "import sklearn.preprocessing\nsklearn.set_config(transform_output='pandas')\n"
            "t = pd.DataFrame({'a': [1.0, 3.0]})\n"
            "s = sklearn.preprocessing.StandardScaler().fit(t)",
        ),
        "assert list(s.transform(t)['a']) == [-1, 1]",
        "s, t",
    ),
}

SEQUENCES = [
    "[1, 2, 3]", "[1, 2, 4]", "(1, 2, 3)", "np.array([1, 2, 3])", "pd.Series([1, 2, 3])",
    "range(1, 4)", "{1, 2, 3}", "{1: 0, 2: 0, 3: 0}.keys()", "collections.deque([1, 2, 3])",
    "collections.UserList([1, 2, 3])", "type('L', (list,), {})([1, 2, 3])", "map(abs, [1, 2, 3])",
    "np.ma.array([1, 2, 3])", "np.ma.array([1, 2, 4])", "__import__('array').array('i', [1, 2, 3])",
    "collections.namedtuple('P', 'a b c')(1, 2, 3)", "pd.Index([1, 2, 3])", "None",
]  # fmt: skip
ON_SEQUENCES = [
    "x == [1, 2, 3]", "[1, 2, 3] == x", "list(x) == [1, 2, 3]", "len(x) == 3", "sum(x) == 6",
    "3 in x", "np.allclose(x, [1, 2, 3])", "isinstance(x, list)", "type(x) is list", "x[2] == 3",
    "sorted(x, reverse=True)[0] == 3", "x == {1, 2, 3}", "np.array_equal(x, [1, 2, 3])",
    "(x == np.array([1, 2, 3])).all()", "x == __import__('pytest').approx([1, 2, 3])",
    "np.mean(x) == 2", "x.count(3) == 1", "x != (1, 2, 3)",
]  # fmt: skip
NUMBERS = [
    "2", "2.5", "np.float32(2)", "np.array(2)", "np.array([2.0])", "fractions.Fraction(4, 2)",
    "__import__('decimal').Decimal(2)", "type('F', (float,), {})(2)", "'2'", "np.ma.array(2.0)",
    "__import__('enum').IntEnum('E', 'a b').b", "2 + 0j", "object()", "np.matrix(2)",
]  # fmt: skip
ON_NUMBERS = [
    "x == 2", "abs(x - 2) < 1e-9", "np.isclose(x, 2)", "__import__('math').isclose(x, 2)",
    "round(x, 2) == 2", "1 < x < 2.2", "isinstance(x, (int, float))", "f'{x:.1f}' == '2.0'",
    "x == __import__('pytest').approx(2)", "3 * x == 6", "x in (1, 2)", "float(x) == 2",
]  # fmt: skip
MAPPINGS = [
    "{'a': 1}", "{'a': 2}", "collections.Counter('a')", "collections.defaultdict(lambda: 0, a=1)",
    "collections.UserDict(a=1)", "collections.ChainMap({'a': 1})", "pd.Series({'a': 1})",
    "__import__('types').MappingProxyType({'a': 1})",
]  # fmt: skip
ON_MAPPINGS = [
    "x == {'a': 1}", "x['a'] == 1", "x.get('a') == 1", "dict(x) == {'a': 1}", "'a' in x",
    "set(x.keys()) == {'a'}", "isinstance(x, dict)", "x['b'] == 0", "list(x.items()) == [('a', 1)]",
]  # fmt: skip
PAIRS = [
    pair
    for kind in ((SEQUENCES, ON_SEQUENCES), (NUMBERS, ON_NUMBERS), (MAPPINGS, ON_MAPPINGS))
    for pair in itertools.product(*kind)
    # pytest can't compare a masked array with a list. Here the right numbers pass.
    if not (pair[0].startswith("np.ma.array([") and "approx" in pair[1])
]


def generated(pairs, rng):
    """Each value as a variable or a function's result, where the solution had plain data."""
    items = {}
    for value, claim in pairs:
        use, hidden = SolutionUse(("x", "f()")), rng.random() < 0.5
        items[f"{claim} of {value}"] = rng.choice(
            [
                Item((f"x = {value}",), f"assert {claim}", "x", use, hidden),
                Item((f"f = lambda: {value}",), f"x = f()\nassert {claim}", "f", use, hidden),
            ]
        )
    return items


def check(items, folder, *ways, given=GIVEN, imports=IMPORTS):
    assignment, submission = homework(given, items, imports)
    expected = passed_in_jupyter(assignment, submission, folder)
    wrong = disagreements(expected, results_in_each_way(assignment, submission, *ways))
    assert not wrong, "\n".join(f"{key}: {why!r}" for key, why in wrong.items())
    return expected


def test_a_notebooks_habits(tmp_path):
    assert all(check(HABITS, tmp_path).values())


def test_what_a_test_sees_of_a_function(tmp_path):
    passed = check(BEHAVIOURS, tmp_path, ("alone", "class", "no shortcuts"))
    assert sum(passed.values()) == len(BEHAVIOURS) - 15


def test_every_type_of_answer_under_every_kind_of_claim(tmp_path):
    passed = check(generated(PAIRS, random.Random(0)), tmp_path, ("class",))
    assert 0.3 < sum(passed.values()) / len(passed) < 0.7


@pytest.mark.parametrize("seed", [1, 2])
def test_a_generated_notebook_in_every_way(tmp_path, seed):
    rng = random.Random(seed)
    items = [*generated(rng.sample(PAIRS, 6), rng).items(), *rng.sample([*BEHAVIOURS.items()], 4)]
    assert len(check(dict(rng.sample(items, len(items))), tmp_path)) == 10


THREADED = {
    "polars": (
        "import polars as pl\nbig = pl.DataFrame({'g': [1, 2] * 50_000})\nbig.group_by('g').len()",
        "def f(): return big.group_by('g').len().sort('g')",
        "import polars as pl\nassert isinstance(f(), pl.DataFrame) and f()['len'].sum() == 10**5",
    ),
    "jax": (
        "import jax, jax.numpy as jnp\njnp.ones(3).sum()",
        "f = jax.grad(lambda v: v * v)",
        "import jax.numpy as jnp\nassert jnp.allclose(f(jnp.array(3.0)), 6)",
    ),
    "numba": (
        "import numba",
        "@numba.njit(parallel=True, cache=True)\ndef f(n):\n  s = 0\n"
        "  for i in numba.prange(n): s += i\n  return s\nf(10)",
        "assert f(1000) == 499500",
    ),
    "torch": (
        "import torch\nfrom torch.utils.data import DataLoader",
        "torch.set_num_threads(2)\n"
        "n = sum(len(b) for b in DataLoader(torch.ones(27, 2), batch_size=4, num_workers=2))\n"
        "def f(x): return (x @ torch.ones(300, 300)).sum() * n\nf(torch.ones(300, 300))",
        "import torch\nx = torch.ones(300, 300, requires_grad=True)\nf(2 * x).backward()\n"
        "assert torch.allclose(x.grad, torch.tensor(2 * 300 * 27.0))",
    ),
}


@pytest.mark.parametrize("library", THREADED)
def test_a_library_with_threads_of_its_own(tmp_path, library):
    if not find_spec(library):
        pytest.skip(f"{library} is not installed")
    given, answer, test = THREADED[library]
    ways = ("class", "no fork") if library == "torch" else ("class",)
    items = {"f": called(answer, test)}
    assert check(items, tmp_path, ways, given=given, imports=(library,)) == {"f": True}
