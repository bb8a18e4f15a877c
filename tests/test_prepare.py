"""What `make run` installs, with pip replaced by a record of its calls."""

import importlib.util
from pathlib import Path
from types import SimpleNamespace

import pytest

SPEC = importlib.util.spec_from_file_location("prepare", Path(__file__).parents[1] / "packaging/prepare.py")
prepare = importlib.util.module_from_spec(SPEC)
SPEC.loader.exec_module(prepare)


@pytest.mark.parametrize(
    ("python", "cause"), [(((3, 10), "Linux", "x86_64"), "this is 3.10"), (((3, 12), "Darwin", "x86_64"), "Intel Macs")]
)
def test_a_python_that_cannot_work_is_named(python, cause):
    assert cause in prepare.problem(*python)
    assert prepare.problem((3, 11), "Darwin", "arm64") is None


@pytest.mark.parametrize(
    ("has_gpu", "index_answers", "builds"),
    [(False, True, ["cpu"]), (False, False, ["cpu", "usual"]), (True, True, ["usual"])],
)
def test_running_takes_the_cpu_build_where_it_can_and_no_tools(monkeypatch, has_gpu, index_answers, builds):
    calls = []

    def run(command, **_):
        calls.append(command)
        return SimpleNamespace(returncode=int(prepare.CPU_INDEX in command and not index_answers))

    monkeypatch.setattr(prepare, "subprocess", SimpleNamespace(run=run))
    monkeypatch.setattr(prepare, "platform", SimpleNamespace(system=lambda: "Linux", machine=lambda: "x86_64"))
    monkeypatch.setattr(prepare, "has_nvidia_gpu", lambda: has_gpu)
    for name in ("TORCH", "TORCH_INDEX"):
        monkeypatch.delenv(name, raising=False)
    prepare.main(for_development=False)
    assert ["cpu" if prepare.CPU_INDEX in call else "usual" for call in calls if prepare.TORCH in call] == builds
    assert calls[-1][-2:] == ["--editable", "."]
