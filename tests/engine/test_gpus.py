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
    import pickle, torch
    print(torch.cuda.get_device_name(0))
    device = torch.device("cuda:0")
    layer = torch.nn.Linear(1, 1, device="cuda").cuda().to(device)
    x = torch.ones(4, device=device).cuda() + torch.zeros_like(layer.bias, device="cuda").to("cuda")
    torch.cuda.synchronize()
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream), torch.cuda.device(0), torch.device("cuda"):
        rows = torch.randn(4, 1, pin_memory=True).pin_memory().to(torch.cuda.current_device())
    generator = torch.Generator(device="cuda").manual_seed(0)
    assert isinstance(generator, torch.Generator) and torch.Generator("cuda").device.type == "cpu"
    torch.set_default_device("cuda")
    loader = torch.utils.data.DataLoader(rows, 2, True, generator=generator, pin_memory=True)
    optimizer = torch.optim.Adam(layer.parameters(), fused=True)
    scaler = torch.cuda.amp.GradScaler()
    for batch in loader:
        with torch.autocast("cuda"), torch.cuda.amp.autocast():
            loss = layer.to(0)(batch.type("torch.cuda.FloatTensor")).sum()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
    torch.set_default_device(None)
    end.record()
    end.synchronize()
    assert start.elapsed_time(end) > 0
    torch.save(torch.cuda.FloatTensor([1]), "saved.pt")
    assert torch.load("saved.pt", map_location="cuda") == torch.load("saved.pt", {"cpu": "cuda:0"})
    assert torch.hann_window(2, device="cuda").new_ones(2, device=0).sum() == 2
    torch.normal(0, 1, (2,), device="cuda"), torch.tensor(1, device="mps"), torch.mps.empty_cache()
    assert torch.as_tensor(1, device="cuda") == torch.asarray(1, device="cuda")
    assert pickle.loads(pickle.dumps(generator)).initial_seed() == 0
    free, whole = torch.cuda.mem_get_info()
    assert free / whole and torch.cuda.get_device_properties(0).total_memory
    assert torch.cuda.get_device_capability()[0] < 8 and not torch.cuda.is_available()
    assert torch.cuda.memory_allocated() == torch.cuda.memory_stats()["allocated_bytes.all.peak"]
    assert isinstance(torch.cuda.memory_summary(), str) and torch.cuda.utilization() == 0
    torch.cuda.set_rng_state(torch.cuda.get_rng_state()), torch.cuda.reset_peak_memory_stats()
    total = 2.5 * x.sum().item()
    def halve(x): return (torch.tensor(x).to(device="cuda") / 2).item()
"""


@pytest.mark.skipif(not find_spec("torch"), reason="torch is not installed")
def test_cuda_means_the_processor_and_the_feedback_says_so():
    asks_first = """
        import torch
        torch.manual_seed(0), torch.cuda.manual_seed_all(0), torch.cuda.empty_cache()
        layer = torch.nn.Linear(1, 1).to("cuda" if torch.cuda.is_available() else "cpu")
        torch.optim.Adam(layer.parameters()).step()
    """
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
