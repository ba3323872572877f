import numpy as np
import pytest
from ml_samples import mistake, penguins
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import davies_bouldin_score, silhouette_score

from autograder import checks

X = penguins()[0].select_dtypes("number").dropna()
Z = (X - X.mean()) / X.std()
LABELS = KMeans(3, random_state=0).fit_predict(Z)
PROJECTED = PCA(2).fit_transform(Z)


def test_k_means_passes_from_any_start():
    for seed in range(60):
        model = KMeans(3, init=("random", "k-means++")[seed % 2], n_init=1, random_state=seed)
        checks.kmeans(model.fit_predict(Z), X, 3, standardise=True)


@pytest.mark.parametrize(
    ("labels", "label"),
    [
        (KMeans(3, random_state=0).fit_predict(X), "the features were not standardised"),
        (KMeans(4, random_state=0).fit_predict(Z), "wrong number of clusters"),
        (AgglomerativeClustering(3, linkage="single").fit_predict(Z), "not k-means clusters"),
        (np.sort(LABELS), "not k-means clusters"),
        (LABELS[1:], "wrong shape"),
    ],
)
def test_other_clusters_fail(labels, label):
    assert mistake(checks.kmeans, labels, X, 3, standardise=True) == label


def test_clusters_may_be_renamed_but_noise_may_not():
    checks.clusters(list("bbac"), [0, 0, 1, 2])
    checks.clusters([1, 1, 0, -1], [0, 0, 1, -1], noise=-1)
    checks.clusters([1, 1, 1, 0], [0, 0, 1, 1], agreement=0.75)
    assert mistake(checks.clusters, [1, 1, -1, 0], [0, 0, 1, -1], noise=-1) == ""
    assert mistake(checks.clusters, [0, 1, 0], [0, 0, 1], mistakes={"odd": [5, 6, 5]}) == "odd"


def test_silhouette():
    asked = LABELS, X
    checks.silhouette(round(silhouette_score(Z, LABELS), 2), *asked, standardise=True)
    for score, label in [
        (silhouette_score(X, LABELS), "not st"),
        (davies_bouldin_score(Z, LABELS), "Davies"),
    ]:
        assert label in mistake(checks.silhouette, score, *asked, standardise=True)


def test_components_with_either_sign():
    for signs in ([1, -1], [-1, -1]):
        checks.components((PROJECTED * signs).astype("float32"), X, 2, standardise=True)
    checks.components(-PCA(2).fit(X).components_, X, 2, directions=True)
    checks.components(PCA(1).fit(X).components_[0], X, 1, directions=True)


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        (PCA(2).fit_transform(X), "not standardised"),
        (PROJECTED[:, ::-1], "wrong order"),
        (PCA().fit_transform(Z)[:, 2:], "last components"),
        (PROJECTED.T, "wrong shape"),
    ],
)
def test_other_components_are_named(answer, label):
    assert label in mistake(checks.components, answer, X, 2, standardise=True)
    assert mistake(checks.components, abs(PROJECTED), X, 2, standardise=True) == ""
