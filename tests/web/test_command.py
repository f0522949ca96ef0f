import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx2
import pytest
import typer
import uvicorn
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from semblant_cli.app import Commands

HEAVY = {"fastapi", "starlette", "pydantic", "uvicorn", "numpy"}


def imported(code):
    command = [sys.executable, "-X", "importtime", "-c", code]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def test_help_loads_no_server():
    modules = imported("from semblant_cli.app import main; import sys; sys.argv += ['-h']; main()")
    assert "semblant_web" in modules
    assert not modules & HEAVY


def test_a_program_that_embeds_semblant_loads_no_command():
    modules = imported("import semblant, semblant_web; semblant.Registry()")
    assert not modules & {*HEAVY, "typer"}


@pytest.mark.slow
def test_serve_prints_a_link_that_works_and_stops_quietly(collection):
    command = [sys.executable, "-m", "semblant_cli", "serve", "--store", collection.path]
    command += ["--port", "0", "--token", "a-long-enough-token"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            link = server.stdout.readline().strip()
            page = httpx2.get(link, follow_redirects=True, timeout=60)
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.wait(), len(server.stderr.readlines())) == (0, 1)
    assert link.startswith("http://127.0.0.1:")
    assert "<title>Semblant</title>" in page.raise_for_status().text


@pytest.mark.parametrize(
    ("options", "remedy"), [([], "choose another --port"), (["--token", "short"], "12 or more")]
)
def test_a_server_that_cannot_start_says_why_in_one_line(empty, registry, options, remedy):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = ["serve", "--store", str(empty.path), "--port", str(taken.getsockname()[1])]
        result = CliRunner().invoke(Commands(registry).app, [*arguments, *options])
    [line] = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (1, "")
    assert remedy in line


@pytest.mark.slow
def test_serve_with_a_folder_makes_a_store_and_opens_the_page(photos, registry, monkeypatch):
    opened, seen = [], []

    def run(server, sockets):
        with TestClient(server.config.app, base_url="http://localhost") as client:
            assert opened == [f"http://127.0.0.1:{sockets[0].getsockname()[1]}/"]
            while (indexing := client.get("/api/status").json()["indexing"])["task"]:
                time.sleep(0.05)
            seen.extend([indexing, client.get("/api/collection").json()["images"]])

    monkeypatch.setattr(typer, "launch", opened.append)
    monkeypatch.setattr(uvicorn.Server, "run", run)
    (photos / "brick/broken.png").write_text("no picture")
    app = Commands(registry).app
    mistyped = CliRunner().invoke(app, ["serve", "photo", "--port", "0"])
    assert (mistyped.exit_code, Path(".semblant").exists()) == (1, False)
    assert "there is no file or folder photo;" in mistyped.stderr

    CliRunner().invoke(app, ["serve", "photos/brick", "--port", "0"], catch_exceptions=False)
    indexing, images = seen
    assert (indexing["error"], images, Path(".semblant").exists()) == (None, 4, True)
    assert "broken.png: not in a known image format" in indexing["notes"][0]
