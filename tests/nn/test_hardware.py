"""No test here needs a GPU: torch is told that it has one."""

import numpy as np
import pytest
import torch

from declab import DEC, InputError, Settings, Trainer, fit
from declab.cli import main
from declab.nn import hardware
from declab.nn.hardware import pick_device, steady_arithmetic
from declab.workers.pool import Worker


@pytest.fixture(autouse=True)
def fresh(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DECLAB_DEVICE", raising=False)
    monkeypatch.setattr(hardware._repeatable_cuda, "needed", False)


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(hardware, "_try_out", lambda name, trial=hardware._try_out: trial("cpu"))


def test_an_argument_beats_the_variable_which_beats_a_working_gpu(gpu, monkeypatch):
    assert pick_device("auto").type == "cuda"
    monkeypatch.setenv("DECLAB_DEVICE", "CPU ")
    assert (pick_device("auto").type, pick_device("cuda").type) == ("cpu", "cuda")
    monkeypatch.setenv("DECLAB_DEVICE", "tpu")
    assert pick_device("cpu").type == "cpu"


def test_a_gpu_that_fails_its_trial_is_passed_over_or_refused(gpu, monkeypatch):
    def fail(name):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with...")

    monkeypatch.setattr(hardware, "_try_out", fail)
    with pytest.warns(UserWarning, match="using the CPU.*no kernel image"):
        assert pick_device("auto").type == "cpu"
    with pytest.raises(InputError, match=r"'cuda' cannot be used \(CUDA error: no kernel image is available\)"):
        pick_device("cuda")


def test_a_mac_stays_on_the_cpu_unless_asked(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.mps, "device_count", lambda: 1)
    monkeypatch.setattr(hardware, "_try_out", lambda name: None)
    assert (pick_device("auto").type, pick_device("mps").type) == ("cpu", "mps")


@pytest.mark.parametrize("value", ["tpu", "cuda:01", "cuda:99"])
@pytest.mark.parametrize(
    "command", ["fit digits --out run", "sweep digits --out run", "judge run", "predict run digits --out out.csv"]
)
def test_every_command_names_a_bad_variable_before_it_starts(command, value, monkeypatch, capsys):
    monkeypatch.setenv("DECLAB_DEVICE", value)
    assert main(command.split()) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert message.startswith("declab: DECLAB_DEVICE")
    assert value in message


def test_the_dashboard_refuses_a_misspelt_variable_at_launch(monkeypatch, capsys):
    monkeypatch.setenv("DECLAB_DEVICE", "gpu")
    monkeypatch.setattr("declab.serving.launch.launch", lambda *address: pytest.fail("It was launched."))
    assert main([]) == 2
    assert "DECLAB_DEVICE must be" in capsys.readouterr().err


def test_workers_and_estimators_read_the_variable(blobs, monkeypatch):
    model, worker = DEC(3, schedule=0.03).fit(blobs.x), Worker()
    monkeypatch.setenv("DECLAB_DEVICE", "cuda:99")
    for use in (model.predict, model.fit, lambda x: worker.call(None, Trainer, x, Settings())):
        with pytest.raises(InputError, match="DECLAB_DEVICE=cuda:99 cannot be used"):
            use(blobs.x)
    worker.close()


def switches():
    return torch.are_deterministic_algorithms_enabled(), torch.backends.cudnn.benchmark


def test_only_cuda_turns_determinism_on_and_the_caller_gets_its_switches_back(gpu, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    pick_device("cpu")
    with steady_arithmetic():
        assert switches() == (False, True)
    pick_device("cuda")
    first, second = steady_arithmetic(), hardware._repeatable_cuda
    first.__enter__()
    with second:  # overlapping, as two threads would
        first.__exit__(None, None, None)
        assert switches() == (True, False)
    assert switches() == (False, True)
    assert torch.utils.deterministic.fill_uninitialized_memory


@pytest.mark.parametrize("method", ["dec", "dcec", "depict"])
def test_a_cpu_run_is_the_same_beside_a_cuda_one(gpu, digits, method):
    settings = Settings(method=method, n_clusters=4, schedule=0.03)
    alone = fit(digits, settings, device="cpu")
    pick_device("cuda")
    np.testing.assert_equal(
        fit(digits, settings, device="cpu").outcome.checkpoint.arrays, alone.outcome.checkpoint.arrays
    )
