from typing import ClassVar

import pytest
from typer.testing import CliRunner

import semblant
from semblant_cli.app import Commands


class Width(semblant.Annotator):
    fields: ClassVar = {"across": "number"}
    is_optional = True

    def annotate(self, picture):
        return {"across": picture.pixels.full_size[0]}


class Plugin:
    @semblant.hookimpl
    def register_defaults(self, defaults):
        defaults.switches += (semblant.Switch("widths", "Note the widths."),)

    @semblant.hookimpl
    def register_annotators(self, annotators):
        annotators.add("widths", Width)

    @semblant.hookimpl
    def switched_annotators(self, given):
        return {"widths": "widths" if given["widths"] else None} if "widths" in given else {}


@pytest.fixture
def registry():
    return semblant.Registry([Plugin()])


def state(collection):
    with collection.snapshot() as snapshot:
        return snapshot.manifest.switches, "widths" in [
            a.name for a in snapshot.manifest.annotators
        ]


def test_a_switch_reaches_old_items_and_is_remembered_until_it_is_turned_off(collection, photos):
    collection.index(next(photos.iterdir()), widths=True, jobs=1)
    assert len(collection.ids(where="across > 0")) == len(collection)
    collection.index(widths=None, jobs=1)
    assert state(collection) == (["widths"], True)
    for _ in range(2):
        collection.index(widths=False, jobs=1)
        assert state(collection) == ([], False)


def test_a_switch_is_an_option_of_the_command(collection, registry):
    app = Commands(registry, "index").app
    for option, expected in (("--widths", (["widths"], True)), ("--no-widths", ([], False))):
        words = ["index", option, "--jobs", "1", "--store", str(collection.path)]
        assert CliRunner().invoke(app, words).exit_code == 0
        assert state(collection) == expected


@pytest.mark.parametrize(
    ("given", "message"), [({"width": True}, "no option 'width'"), ({"widths": "no"}, "True or")]
)
def test_a_wrong_switch_is_refused(empty, photos, given, message):
    with pytest.raises(semblant.InputError, match=message):
        empty.index(photos, **given)
