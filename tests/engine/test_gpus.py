"""A notebook from Colab runs without a GPU, and a real one is lent to one submission at a time."""

import os
import stat
from importlib.util import find_spec
from itertools import pairwise

import pytest
from engine_kit import IMPORTS, assignment, grade, lost, printed, submission
from kernel_kit import engine_without

from autograder.engine import Engine
from autograder.engine.system import gpus
from autograder.model.settings import Limits

COLAB = """
    import torch
    print(torch.cuda.get_device_name(0))
    device = torch.device("cuda:0")
    layer = torch.nn.Linear(1, 1, device="cuda").cuda().to(device)
    x = torch.ones(4, device=device).cuda() + torch.zeros_like(layer.bias, device="cuda").to("cuda")
    torch.cuda.synchronize()
    total = 2.5 * x.sum().item()
    def halve(x): return (torch.tensor(x).to(device="cuda") / 2).item()
"""


@pytest.mark.skipif(not find_spec("torch"), reason="torch is not installed")
def test_cuda_means_the_processor_and_the_feedback_says_so():
    asks_first = "import torch\ntorch.ones(1).to('cuda' if torch.cuda.is_available() else 'cpu')"
    work = [
        submission("colab", total=COLAB, halve="pass"),
        submission("asks", {"mean": asks_first}),
    ]
    with Engine((*IMPORTS, "torch"), jobs=1) as engine:
        results = grade(engine, work, assignment(Limits(gpu=True)))
    assert [lost(result) for result in results.values()] == [set(), set()]
    assert "no GPU" in results["colab"].notes[0]
    assert results["asks"].notes == ()


@pytest.fixture
def two_gpus(monkeypatch, tmp_path):
    """Any device will do for the sandbox, so these are links to /dev/full."""
    assert stat.S_ISCHR(os.stat("/dev/full").st_mode)
    for name in ("nvidia0", "nvidia1", "nvidiactl"):
        (tmp_path / name).symlink_to("/dev/full")
    monkeypatch.setattr(gpus, "DEVICES", tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


USES_IT = """
    import os, time
    began = time.time()
    os.close(os.open('/dev/full', os.O_RDWR))
    open(f'/proc/self/task/{os.getpid()}/comm', 'w').write('cuda')
    time.sleep(0.3)
    print(os.environ['CUDA_VISIBLE_DEVICES'], began, time.time())
"""


@pytest.mark.parametrize("lacking", [(), ("Landlock",), ("namespaces",)], ids=str)
def test_each_gpu_serves_one_submission_at_a_time(two_gpus, lacking):
    work = [submission(str(n), {"mean": USES_IT}) for n in range(5)]
    with engine_without(lacking, ("numpy", "pandas"), jobs=4) as engine:
        results = grade(engine, work, assignment(Limits(gpu=True)))
        refused = grade(engine, work[:1], assignment(Limits()))["0"]
    turns = sorted(
        (int(g), float(a), float(b)) for g, a, b in (printed(r).split() for r in results.values())
    )
    assert {gpu for gpu, _, _ in turns} == {0, 1}
    assert all(a[2] <= b[1] for a, b in pairwise(turns) if a[0] == b[0])
    assert printed(refused) == ""


def test_a_batch_systems_choice_is_kept(two_gpus, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert gpus.usable_gpus() == ["1"]
