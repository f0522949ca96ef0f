from datetime import datetime

import numpy as np
import pytest
from matplotlib.colors import to_hex

from semblant import InputError, Study


def coloured(collection, values, name="own"):
    ids = [f"{n:03}" for n in range(len(values))]
    collection.add_vectors("v", ids, np.random.default_rng(0).normal(size=(len(ids), 2)))
    collection.fields.set({item: {name: value} for item, value in zip(ids, values, strict=True)})
    return collection.map(views="v", mapper="mds(level=ratio)", colour_by=name)


@pytest.mark.parametrize(
    ("values", "legend"),
    [
        (["b", "Sea", "sea", "", None], {"Sea": [1, 2], "b": [0], "(none)": [3, 4]}),
        ([False, True, True], {"true": [1, 2], "false": [0]}),
        ([10, 0, 2.5, 10], {"0": [1], "2.5": [2], "10": [0, 3]}),
        (
            [0] * 20 + [*range(1, 14)],
            {"0 to 1": [*range(21)]}
            | {f"{n} to {n + 1}": [n + 19, n + 20] for n in range(2, 14, 2)},
        ),
        (
            [datetime(2020, 1, 2, 9), datetime(2019, 5, 6), datetime(2020, 1, 2, 17)],
            {"2019-05-06": [1], "2020-01-02": [0, 2]},
        ),
        (
            [datetime(2020, 1, 2, 9), datetime(2020, 1, 2, 17), None],
            {"2020-01-02 09:00:00": [0], "2020-01-02 17:00:00": [1], "(none)": [2]},
        ),
    ],
)
def test_each_kind_of_field_has_its_legend(empty, values, legend):
    found = coloured(empty, values).colouring
    assert [(name, places) for name, _, places in found.legend] == [*legend.items()]
    assert len({entry.colour for entry in found.legend}) == len(legend)
    assert all(found.colours[n] == colour for _, colour, places in found.legend for n in places)


def test_an_item_is_under_each_of_its_tags_and_has_the_colour_of_the_rarest(empty):
    found = coloured(empty, [["all", "rare"], ["all"], ["all"]], name="x")
    common, rare = found.colouring.legend
    assert (common.places, rare.places) == ([0, 1, 2], [0])
    assert found.colouring.colours == [rare.colour, common.colour, common.colour]
    assert found.to_json()["items"][0]["field x"] == ["all", "rare"]
    assert found.to_csv().splitlines()[1].endswith(",all; rare")


def test_rare_values_share_a_colour_and_the_legend_has_an_end(empty):
    legend = coloured(empty, ["z", "z", *map(str, range(204))]).colouring.legend
    assert (legend[0].name, legend[-1].name, len(legend[-1].places)) == ("z", "(5 others)", 5)
    assert len({e.colour for e in legend}) == 10 == 9 + len({e.colour for e in legend[9:]})


def test_labels_are_the_folders_unless_they_are_set_and_the_plot_shows_them(collection):
    collection.fields.set({"brick/0.png": {"labels": ["_$wall$"]}})
    study = Study.of_sorts({"ann": {item: item[0] for item in [*collection.ids(), "word"]}})
    collection.studies.add(study)
    found = collection.map("study", colour_by="label")
    [axes] = found.plot().axes
    names = [text.get_text() for text in axes.get_legend().texts]
    assert names == ["grass", "water", "brick", r"_\$wall\$", "(none)"]
    frames = sorted(to_hex(patch.get_edgecolor()) for patch in axes.patches)
    assert frames == sorted(filter(None, found.colouring.colours))
    with pytest.raises(InputError, match="did you mean 'folder'"):
        found.coloured("foldr")


@pytest.mark.slow
def test_the_command_gives_the_column_and_the_legend(indexed):
    found = indexed.json("map", "--colour-by", "folder")
    assert all(item["folder"] == item["id"].split("/")[0] for item in found["items"])
    assert [entry["items"] for entry in found["legend"]] == [4, 4, 4]
