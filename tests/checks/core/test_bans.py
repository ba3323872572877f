import cProfile
import functools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.spatial
import scipy.special
import scipy.stats
from scipy.spatial import cKDTree as Tree
from scipy.spatial.distance import cdist
from scipy.special import expit as squash
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, pairwise_distances
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import BallTree, KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from autograder.checks import knn
from autograder.checks.algorithms.neighbor_problems import Problem
from autograder.checks.core import bans
from autograder.checks.core.failure import Wrong

X, Y = np.random.default_rng(0).normal(size=(10, 2)), np.arange(10) % 2
SEARCHES = ["sklearn.neighbors", "scipy.spatial.cKDTree", "scipy.spatial.KDTree"]
BUILT_EARLIER = Tree(X)
PIPELINE = make_pipeline(KNeighborsClassifier(3))


class Renamed(GaussianNB):
    pass


class Own(BaseEstimator):
    pass


def in_a_thread():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: KNeighborsClassifier()).result()


def only_imports():
    from sklearn.neighbors import KDTree

    return KDTree if X is None else "scipy.spatial.cKDTree(X).query(X)"


def used(work, banned, allowed=()):
    with bans.watch(bans.dotted(banned), bans.dotted(allowed)) as found:
        work()
    return found


@pytest.mark.parametrize(
    ("work", "banned"),
    [
        (lambda: Tree(X).query(X), SEARCHES),
        (lambda: getattr(scipy.spatial, "cKD" + "Tree")(X).query(X), SEARCHES),
        (lambda: BUILT_EARLIER.query(X), SEARCHES),
        (lambda: scipy.spatial.KDTree(X).query(X), SEARCHES),
        (lambda: BallTree(X).query(X), SEARCHES),
        (lambda: PIPELINE.fit(X, Y), SEARCHES),
        (in_a_thread, SEARCHES),
        (lambda: Tree(X).query(X), "scipy"),
        (lambda: Renamed().fit(X, Y), "sklearn.naive_bayes.GaussianNB"),
        (lambda: accuracy_score(Y, Y), "sklearn.metrics.accuracy_score"),
        (lambda: squash(X), "scipy.special.expit"),
        (lambda: squash(X), "scipy.special"),
        (lambda: scipy.special.expit(X), "scipy.special.expit"),
        (lambda f=squash: f(X), "scipy.special.expit"),
        (lambda: scipy.stats.norm.logpdf(1), "scipy.stats.norm"),
        (lambda: np.dot(X, X.T), "numpy.dot"),
        (lambda: functools.partial(np.mean, axis=0)(X), "numpy.mean"),
        (lambda: np.linalg.lstsq(X, Y), "numpy.linalg"),
        (lambda: X.argsort(), "numpy.ndarray.argsort"),
        (lambda: sorted(Y), "sorted"),
    ],
)
def test_use_is_found_under_any_name(work, banned):
    assert used(work, banned)


@pytest.mark.parametrize(
    ("work", "banned", "allowed"),
    [
        (lambda: cdist(X, X), SEARCHES, ()),
        (lambda: pairwise_distances(X), SEARCHES, ()),
        (only_imports, SEARCHES, ()),
        (lambda: cdist(X, X), "scipy", "scipy.spatial.distance"),
        (lambda: pairwise_distances(X), "sklearn", "sklearn.metrics.pairwise_distances"),
        (lambda: pairwise_distances(X, metric="cityblock"), "scipy", ()),
        (lambda: pairwise_distances(X), "sklearn.metrics.accuracy_score", ()),
        (lambda: repr(Own()), "sklearn", "sklearn.base"),
        (lambda: np.median(X), "numpy.mean", ()),
        (lambda: scipy.stats.logistic.cdf(1), "scipy.special.expit", ()),
        (lambda: scipy.stats.expon.pdf(1), "scipy.stats.norm", ()),
        (lambda: np.add.reduce(X), "numpy.dot", ()),
        (lambda: X.sum(), "library_that_is_not_installed", ()),
    ],
)
def test_no_false_alarm(work, banned, allowed):
    assert used(work, banned, allowed) == []


def test_nothing_is_left_behind_even_after_an_error():
    before = (vars(Tree)["query"], scipy.special.expit, squash, sys.getprofile())
    with pytest.raises(ZeroDivisionError):
        used(lambda: squash(X).size / 0, "scipy")
    assert (vars(Tree)["query"], scipy.special.expit, squash, sys.getprofile()) == before


def test_a_profiler_goes_on_working():
    with cProfile.Profile() as profiler:
        assert used(lambda: sorted(Y), "sorted")
        only_imports()
    assert only_imports.__code__ in [entry.code for entry in profiler.getstats()]


def test_a_library_first_imported_inside_the_function_is_watched():
    script = """
from autograder.checks.core.bans import watch
def importing():
    import scipy.spatial
def searching():
    from scipy.spatial import cKDTree
    cKDTree([[0.0]]).query([0.0])
with watch(["scipy.spatial.cKDTree", "scipy.linalg"]) as used:
    importing()
    print(used)
    searching()
print(used)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["[]", "['scipy.spatial.cKDTree']"], done.stderr


def test_a_misspelt_ban_is_the_tests_fault():
    with pytest.raises(ValueError, match="neighbours"):
        bans.dotted("sklearn.neighbours")


def test_the_failure_names_what_was_used():
    bans.refuse([], "knn")
    with pytest.raises(Wrong, match=r"knn uses sklearn\.neighbors"):
        bans.refuse(["sklearn.neighbors"], "knn")


def test_a_function_that_is_handed_to_a_library_is_used():
    assert used(lambda: np.apply_along_axis(np.median, 0, X), "numpy.median")


def test_any_ban_covers_our_own_references():
    def borrowed(X_train, y_train, x_new, k=3):
        return min(Problem(X_train, y_train, x_new, k).answers)

    with pytest.raises(Wrong, match="the grader's own code"):
        knn(borrowed)
