"""A real scheduler and real workers, on loopback."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest
from distributed import Client, LocalCluster
from engine_kit import ANSWERS, IMPORTS, SETUP, assignment, grade, submission

import autograder
from autograder.engine.coordinator.cluster import ClusterEngine
from autograder.errors import EngineError, InputError
from autograder.model.settings import Limits, Settings

CLASS = [
    *(submission(f"slow-{n}", {"total": f"import time\ntime.sleep(0.3)\n{n}"}) for n in range(8)),
    submission("wrong", mean="mean = np.random.rand()"),
    submission("crash", {"total": "import os\nos._exit(1)"}),
]


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and a function that adds a worker process and waits for it."""
    workers = []
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with LocalCluster(n_workers=0, **options) as scheduler, Client(scheduler) as client:

        def add_worker(**variables):
            command = [sys.executable, "-m", "dask", "worker", scheduler.scheduler_address]
            command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
            environment = os.environ | variables | {"TMPDIR": str(tmp_path)}
            workers.append(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
            client.wait_for_workers(len(workers), timeout=120)
            return workers[-1]

        yield scheduler.scheduler_address, add_worker
        for worker in workers:
            worker.kill()
            worker.wait()


def test_a_cluster_that_scales_from_zero_starts_a_worker(engine):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=0, **options) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="200ms")
        remote = ClusterEngine(cluster.scheduler_address, IMPORTS)
        with remote, remote.pool(assignment(), 1) as pool:
            assert pool.grade(CLASS[-1]) == grade(engine, CLASS[-1:])["crash"]


def test_a_killed_worker_costs_no_result(engine, cluster):
    address, add_worker = cluster
    doomed, _ = add_worker(), add_worker()
    results = {}
    with ClusterEngine(address, IMPORTS) as remote, remote.pool(assignment(), len(CLASS)) as pool:
        for result in pool.map(pool.grade, CLASS):
            assert result.student not in results
            results[result.student] = result
            doomed.kill()
    assert results == grade(engine, CLASS)


def test_a_worker_hides_classmates_files_that_lie_among_its_libraries(cluster, tmp_path):
    address, add_worker = cluster
    libraries = tmp_path / "lib"
    work = libraries / "handed-in" / "student-01.py"
    work.parent.mkdir(parents=True)
    work.write_text("\n".join([SETUP, *ANSWERS.values(), f"open({str(work)!r})"]))
    add_worker(LD_LIBRARY_PATH=f"{libraries}:{os.environ.get('LD_LIBRARY_PATH', '')}")
    run = autograder.grade(assignment(), work.parent, tmp_path / "out", scheduler=address)
    with autograder.Gradebook(run.folder) as book:
        cells = book.result("student-01").cells
    assert [cell.error.kind for cell in cells if cell.error] == ["FileNotFoundError"]


def test_a_worker_with_other_versions_is_refused(cluster, tmp_path):
    address, add_worker = cluster
    older = tmp_path / "site" / "scikit_learn-0.1.dist-info"
    older.mkdir(parents=True)
    (older / "METADATA").write_text("Name: scikit-learn\nVersion: 0.1\n")
    add_worker(PYTHONPATH=str(older.parent))
    with ClusterEngine(address, IMPORTS) as remote:
        with pytest.raises(EngineError, match=r"scikit-learn 0\.1 instead of"):
            remote.pool(assignment(), 1).grade(CLASS[0])
        with pytest.raises(InputError, match="tls://"):
            remote.pool(replace(assignment(), settings=Settings(Limits(network=True))), 1)
