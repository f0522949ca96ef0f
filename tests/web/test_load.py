import importlib


def test_twenty_clients_get_no_error_and_lose_no_move_while_index_runs(
    tmp_path, monkeypatch, pytestconfig
):
    monkeypatch.syspath_prepend(pytestconfig.rootpath)
    benchmark = importlib.import_module("benchmarks.web")
    outcome = benchmark.load(tmp_path, clients=20, duration=2, pictures=30, batch=30)
    assert (outcome.errors, outcome.lost) == ([], 0)
    assert len(outcome.times["Move"]) >= 20
    assert outcome.indexed >= 30
