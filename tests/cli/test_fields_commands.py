import base64
import io
import re
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

from semblant_cli import graphics


@pytest.fixture
def priced(indexed):
    Path("prices.csv").write_text("file,price,sizes\nbrick/1.png,12.5,S|M\ngrass/1.png,30,L\n")
    assert indexed.json("fields", "import", "prices.csv", "--type", "sizes=tags")["fields"] == [
        {"field": "price", "type": "number", "values": 2},
        {"field": "sizes", "type": "tags", "values": 2},
    ]
    return indexed


def test_list_and_search_show_and_filter_by_fields(priced, photos):
    [row] = priced.json("list", "--where", "price < 20 and 'm' in sizes", "--sheet", "list.png")
    expected = {
        "id": "brick/1.png",
        "path": str(photos / "brick/1.png"),
        "width": 64,
        "taken": None,
    }
    assert row.items() >= (expected | {"price": 12.5, "sizes": ["S", "M"]}).items()
    assert priced.json("list", "--where", "price > 99") == []
    table = priced(
        "search", "brick/0.png", "--where", "price > 1", "--field", "price", "--offset", 1
    )
    assert table.stdout.split()[-4::2] == ["2", "grass/1.png"]
    assert "did you mean 'price'" in priced.error("search", "brick/0.png", "--where", "prize > 1")
    assert "price" not in priced("fields", "remove", "price").stdout


def test_every_command_that_takes_within_takes_where(program):
    from test_docs import REFERENCE

    options = [{o for p in c.params for o in p.opts} for c in REFERENCE["commands"]().values()]
    assert all("--where" in own for own in options if "--within" in own)


def test_a_query_from_standard_input(indexed, photos):
    arguments = ["search", "-", "-k", "1", "--format", "paths", "--copy-to", "out"]
    result = CliRunner().invoke(indexed.app, arguments, input=(photos / "water/2.png").read_bytes())
    assert result.stdout == f"{photos / 'water/2.png'}\n"
    assert Path("out/1 2.png").read_bytes() == (photos / "water/2.png").read_bytes()


def test_outliers_and_doubts(indexed):
    assert len(indexed.json("outliers", "-k", 3, "--sheet", "odd.png")) == 3
    assert indexed("classify", "--doubts").stdout.startswith("No label is in doubt.")
    indexed("classify", "--doubts", "brick/0.png", status=2)


@pytest.mark.parametrize(
    ("spoken", "pattern"),
    [("kitty", r"\x1b_G[^;]*;([^\x1b]*)"), ("iterm", r"1337;File=[^:]*:([^\a]*)")],
)
def test_a_terminal_that_can_show_pictures_gets_the_sheet(indexed, monkeypatch, spoken, pattern):
    assert "\x1b" not in indexed("search", "brick/0.png").stdout
    monkeypatch.setattr(graphics, "protocol", lambda: spoken)
    chunks = re.findall(pattern, indexed("search", "brick/0.png", "--sheet", "hits.png").stdout)
    drawn = Image.open(io.BytesIO(base64.b64decode("".join(chunks))))
    with Image.open("hits.png") as saved:
        assert drawn.tobytes() == saved.tobytes()
    assert "\x1b" not in indexed("search", "brick/0.png", "--format", "csv").stdout
