import importlib

import pytest


@pytest.mark.slow
def test_twenty_clients_get_no_error_and_lose_no_move_while_index_runs(
    tmp_path, monkeypatch, pytestconfig
):
    monkeypatch.syspath_prepend(pytestconfig.rootpath)
    benchmark = importlib.import_module("benchmarks.web")
    outcome = benchmark.load(tmp_path, clients=20, duration=2, pictures=30, batch=30)
    assert (outcome.errors, outcome.lost) == ([], 0)
    assert len(outcome.times["Move"]) >= 20
    assert outcome.indexed >= 30


@pytest.mark.slow
def test_a_server_that_is_killed_loses_no_answer_and_gives_none_to_another(
    tmp_path, monkeypatch, pytestconfig
):
    monkeypatch.syspath_prepend(pytestconfig.rootpath)
    benchmark = importlib.import_module("benchmarks.participants")
    outcome = benchmark.simulate(tmp_path, people=12, pictures=10, each=4)
    assert (outcome.answers, outcome.lost, outcome.misplaced) == (48, 0, 0)
    assert outcome.retries > 0
