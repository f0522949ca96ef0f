from pathlib import Path

import pytest
from PIL import Image


@pytest.mark.slow
def test_a_view_gives_its_stress_and_coordinates(indexed):
    found = indexed.json("map", "--view", "yuv/histogram", "--plot", "map.png")
    assert (len(found["items"]), [*found["items"][0]]) == (12, ["id", "x", "y"])
    assert (found["view"][:3], 0 <= found["stress"] <= found["metric_stress"]) == ("yuv", True)
    with Image.open("map.png") as plot:
        assert len(plot.getcolors(plot.width * plot.height)) > 1000


def test_a_study_is_mapped_by_the_chosen_subjects(indexed):
    sorts = {"ann": "xxyy", "bo": "xyxy"}
    rows = [f"{s},{item},{sorts[s][n]}" for s in sorts for n, item in enumerate("abcd")]
    Path("sorts.csv").write_text("\n".join(["subject,item,group", *rows]))
    indexed("sorts", "import", "sorts.csv", "--study", "words")
    found = indexed.json("map", "--study", "words", "--without", "bo")
    x = {item["id"]: round(abs(item["x"] - found["items"][0]["x"]), 1) for item in found["items"]}
    assert x == {"a": 0, "b": 0, "c": 1, "d": 1}
    assert "did you mean 'tsne'" in indexed.error("map", "--mapper", "t-sne")
    assert "goes with --study" in indexed("map", "--without", "bo", status=2).output
