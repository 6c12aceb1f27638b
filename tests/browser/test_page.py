"""The example page, played in Chromium, saves a log that `meu score` judges as the page did."""

import base64
import csv
import functools
import http.server
import shlex
import shutil
import threading
from pathlib import Path

import chromium
import pytest

from meu.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "browser"
SUBJECT = '=1+1, "é"'
TRIALS = [  # the boxes drawn from, and the one chosen
    (["left", "right", "right"], "right"),
    ([], "left"),
    (["left", "right"] * 15, "left"),
    (["right"], "left"),
    (["left"] * 4, "right"),
]


@pytest.fixture
def address(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "site"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=Path.cwd())
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def command(name):
    """As the page's own comment gives it."""
    lines = map(str.strip, Path("index.html").read_text(encoding="utf-8").splitlines())
    return shlex.split(next(x for x in lines if x.startswith(f"meu {name}")))[1:]


def read(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def play(page):
    """Returns the outcomes that the page showed."""
    shown = []
    page.read("#subject", "select()")
    page.call("Input.insertText", text=SUBJECT)
    for draws, choice in TRIALS:
        for box in draws:
            page.click(f"#{box} .draw")
            shown.append(page.read(f"#{box} output", "textContent"))
        assert page.read("#left .draw", "disabled") == (len(draws) == 30)
        if len(draws) == 30:
            picture = page.call("Page.captureScreenshot")["data"]
            Path("page.png").write_bytes(base64.b64decode(picture))
        page.click(f"#{choice} .choose")
    assert "last trial" in page.read("#status", "textContent")
    return shown


@pytest.mark.skipif(not chromium.PROGRAM, reason="needs Chromium")
def test_the_saved_log_is_scored_as_the_page_judged_it(address, tmp_path):
    pytest.importorskip("pandas")
    assert main(command("solve")) == 0
    with chromium.new_page(tmp_path / "profile") as page:
        saving = {"behavior": "allow", "downloadPath": str(Path.cwd()), "eventsEnabled": True}
        page.call("Browser.setDownloadBehavior", **saving)
        page.open(address)
        shown = play(page)
        page.click("#save")
        page.wait_for(lambda event: event.get("params", {}).get("state") == "completed")
        assert not [x for x in page.events if x.get("method") == "Runtime.exceptionThrown"]

    rows = read("draws.csv")
    assert [row["outcome"] for row in rows if row["option"]] == shown
    assert {row["subject"] for row in rows} == {f"'{SUBJECT}"}
    assert main([*command("score"), "--output", "scores.csv"]) == 0
    scores = read("scores.csv")
    assert [int(row["sample_size"]) for row in scores] == [len(draws) for draws, _ in TRIALS]
    lost = [sum(float(x["points_lost"]) for x in rows if x["trial"] == n) for n in "12345"]
    assert [float(row["loss"]) for row in scores] == pytest.approx(lost, abs=1e-4)
    assert max(lost) > 1
