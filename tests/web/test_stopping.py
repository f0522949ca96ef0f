"""Work that nobody waits for is given up, and Ctrl-C waits only for what writes."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from playwright.sync_api import expect

import semblant

SERVER = """
import os, sys, threading, time
from pathlib import Path
from fastapi import APIRouter
import semblant, semblant_web
from semblant_web import server

router, forever = APIRouter(), threading.Event().wait

@router.get("/slow")
def read(site: semblant_web.SiteDep):
    site.start(lambda progress: forever())
    print("reading", flush=True)
    forever()

@router.post("/slow")
def write():
    print("writing", flush=True)
    Path("written").write_text(sys.stdin.readline())

class Plugin:
    @semblant.hookimpl
    def register_pages(self, pages):
        pages.add_routes(router)

collection = semblant.open(":memory:", registry=semblant.Registry([Plugin()]))
listener = server.listen("127.0.0.1", 0)
print(listener.getsockname()[1], flush=True)
server.run(semblant_web.create_app(collection), listener)
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="it sends a signal")
def test_ctrl_c_waits_for_a_write_and_for_no_job_or_reading():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    process = subprocess.Popen([sys.executable, "-c", SERVER], text=True, **pipes)
    with process, ThreadPoolExecutor() as pool:
        try:
            address = f"http://127.0.0.1:{process.stdout.readline().strip()}/api/slow"
            for method, said in [("GET", "reading\n"), ("POST", "writing\n")]:
                last = pool.submit(httpx2.request, method, address, timeout=120)
                assert process.stdout.readline() == said
            process.send_signal(signal.SIGINT)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(3)
            assert process.communicate("whole", timeout=60) == ("", "")
            assert last.result().is_success
        finally:
            process.kill()
    assert (process.returncode, Path("written").read_text()) == (0, "whole")


def test_a_map_is_cancelled_once_every_page_has_left_it(collection, new_page, monkeypatch):
    starts, ended = [], threading.Event()

    def endless(progress, **_):
        starts.append(progress)
        try:
            for _ in range(2400):
                progress("Comparing", 1, 2)
                time.sleep(0.05)
        finally:
            ended.set()

    slow = lambda self, study, **options: endless(**options)  # noqa: E731
    monkeypatch.setattr(semblant.Collection, "map", slow, raising=False)
    first, second = new_page("/#/map"), new_page("/#/map")
    for page in (first, second):
        expect(page.get_by_text("Comparing: 1 of 2")).to_be_visible()
    first.get_by_role("link", name="Search", exact=True).click()
    assert not ended.wait(3)
    second.close()
    assert (ended.wait(60), len(starts)) == (True, 1)

    ended.clear()
    first.go_back()
    expect(first.get_by_text("Comparing: 1 of 2")).to_be_visible()
    first.get_by_role("link", name="Search", exact=True).click()
    assert (ended.wait(60), len(starts)) == (True, 2)
