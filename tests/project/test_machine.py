import json

import pytest
from asv.machine import Machine

from pairbench.project.machine import describe_machine


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def test_an_empty_home_gives_asvs_defaults_and_stays_empty(home):
    assert describe_machine() == Machine.get_defaults()
    assert describe_machine("runner")["machine"] == "runner"
    assert not list(home.iterdir())


def test_a_lone_stored_machine_is_this_one_whatever_the_host_name(home):
    stored = {"version": 1, "lab": {"machine": "lab", "ram": "4GB"}}
    (home / ".asv-machine.json").write_text(json.dumps(stored))
    assert describe_machine().items() >= {"machine": "lab", "ram": "4GB"}.items()
    assert describe_machine("other")["ram"] != "4GB"
