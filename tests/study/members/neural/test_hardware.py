import pytest
import torch

from study.engine.slots import gpus
from study.members.neural import hardware
from study.spec.model import LauncherSettings


@pytest.fixture
def listed_cards(monkeypatch):
    """torch lists one CUDA device, which a new process is not given."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    hardware._computes.cache_clear()
    yield
    hardware._computes.cache_clear()


def test_auto_passes_over_a_gpu_that_cannot_be_used_and_says_why(listed_cards):
    with pytest.warns(UserWarning, match="cuda:0 is left out.*Error"):
        assert hardware.pick_device("auto") == torch.device("cpu")
    assert gpus(LauncherSettings(), needs_torch=True) == []


def test_the_probe_passes_on_a_device_that_works():
    assert hardware._computes("cpu")


@pytest.mark.parametrize(("usable", "expected"), [(["cuda:0", "cuda:1"], "cuda"), (["cuda:1"], "cuda:1")])
def test_auto_takes_the_first_usable_gpu(monkeypatch, usable, expected):
    monkeypatch.setattr(hardware, "usable_gpus", lambda: usable)
    assert hardware.pick_device("auto") == torch.device(expected)


def test_a_macs_gpu_is_used_only_when_it_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(hardware, "_computes", lambda device: True)
    assert [hardware.pick_device(name).type for name in ("auto", "mps")] == ["cpu", "mps"]
    assert gpus(LauncherSettings(), needs_torch=True) == []


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        (["avx2", "sse4a"], []),  # AMD before Zen 4
        (["avx512_f", "avx512_bf16", "sse4a"], [torch.float32, torch.bfloat16]),
        (["avx512_f"], []),  # Intel
        (["avx512_f", "avx512_bf16", "amx_bf16"], [torch.bfloat16]),
    ],
)
def test_the_processors_features_choose_the_product(monkeypatch, features, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(features, True))
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    dtypes = [torch.float32, torch.bfloat16, torch.float16]
    assert list(filter(hardware.prefers_onednn.__wrapped__, dtypes)) == expected
