"""Annotators: who runs them, on which pictures, and how they catch up."""

from dataclasses import dataclass

import pytest

import pictures
import semblant
from semblant import InputError, PluginError

VIEW = "yuv/histogram"
seen = []


@dataclass(frozen=True)
class Colour(semblant.Annotator):
    factor: int = 1

    fields = {"red": "number", "hue": "text"}  # noqa: RUF012

    def annotate(self, picture):
        seen.append(picture.pixels.size)
        means = picture.pixels.rgb.mean(axis=(0, 1))
        return {"red": self.factor * round(means[0]), "hue": "rgb"[means.argmax()]}


def variant(**members):
    return type("Variant", (Colour,), members)


@pytest.fixture
def opened():
    """Opens the one store again, with just these annotators."""
    collections = []

    def reopen(disabled=(), **annotators):
        class Plugin:
            @semblant.hookimpl
            def register_annotators(self, annotators, given=annotators):
                for name, annotator in given.items():
                    annotators.add(name, annotator)

        seen.clear()
        registry = semblant.Registry([Plugin()], disabled=disabled)
        collections.append(semblant.open("store", create=True, registry=registry))
        return collections[-1]

    yield reopen
    for collection in collections:
        collection.close()


def index(collection, *paths, **options):
    return collection.index(paths, **{"views": VIEW, "jobs": 1} | options)


def test_a_new_annotator_fills_in_every_old_file_and_fits_no_model(opened, photos, monkeypatch):
    index(opened(), photos)
    monkeypatch.setattr(semblant.View, "fit", None)
    report = index(collection := opened(colour=Colour), photos / "brick")
    assert (report.fields_read, report.updated, report.unchanged, report.failed) == (12, 0, 12, [])
    assert collection.ids(where="hue == g") == collection.ids("grass")
    assert (index(collection).fields_read, len(seen)) == (0, 12)
    assert collection.upkeep.check().faults == []


@pytest.mark.slow
def test_it_runs_in_the_workers(opened, photos):
    index(collection := opened(colour=Colour), photos, jobs=2)
    assert (seen, collection.ids(where="hue == g")) == ([], collection.ids("grass"))


def test_a_raised_version_renews_its_fields_and_leaves_the_users(opened, photos):
    index(collection := opened(colour=Colour), photos)
    collection.fields.set({"brick/0.png": {"red": -1, "hue": "mine"}})
    newer = variant(version=2, fields={"red": "number"}, annotate=lambda *_: {"red": 7})
    collection = opened(colour=newer)
    assert index(collection).fields_read == 12
    assert collection.fields.counts("red") == {7: 11, -1: 1}
    assert collection.fields.counts("hue") == {"mine": 1}


def test_a_users_field_of_another_type_hides_the_annotators(opened, photos):
    index(collection := opened(), photos)
    collection.fields.set({"brick/0.png": {"Red": "very"}})
    index(collection := opened(colour=Colour))
    assert collection.fields.counts("red") == {"very": 1}
    collection.fields.remove("red")
    assert len(collection.ids(where="red >= 0")) == 12


def test_a_stopped_run_resumes_and_filters_warn_meanwhile(opened, photos, caplog):
    def stop(task, done, total):
        if done == 5:
            raise KeyboardInterrupt

    index(opened(), photos)
    with pytest.raises(KeyboardInterrupt):
        index(collection := opened(colour=Colour), progress=stop)
    assert len(collection.ids(where="red >= 0")) == 5
    assert "colour has not read some files yet" in caplog.text
    caplog.clear()
    assert index(collection).fields_read == 7
    assert (len(collection.ids(where="red >= 0")), caplog.text) == (12, "")


def test_an_absent_annotator_keeps_its_fields_and_catches_up(opened, photos):
    index(opened(colour=Colour), photos)
    (photos / "grass/0.png").rename(photos / "moved.png")
    pictures.picture("water", 9).save(photos / "grass/1.png")
    pictures.picture("grass", 9).save(photos / "new.png")
    index(collection := opened())
    assert collection.ids(where="hue == g") == ["grass/2.png", "grass/3.png", "moved.png"]
    assert collection.ids(where="hue is missing") == ["grass/1.png", "new.png"]
    assert collection.upkeep.check().sound
    assert index(collection := opened(colour=Colour)).fields_read == len(seen) == 2
    assert collection.fields.counts("hue") == {"b": 5, "g": 4, "r": 4}


def test_an_optional_one_is_asked_for_remembered_with_its_settings_and_forgotten(opened, photos):
    index(collection := opened(colour=variant(is_optional=True)), photos)
    assert seen == []
    assert index(collection, annotators="colour").fields_read == 12
    assert index(collection, annotators="colour(factor=0)").fields_read == 12
    collection.add({"added": pictures.picture()})
    assert (index(collection).fields_read, collection.fields.counts("red")) == (0, {0: 13})
    collection.remove(annotators="colour")
    assert (index(collection).fields_read, "red" in collection.fields.get("added")) == (0, False)
    with pytest.raises(InputError, match="no annotator 'colour'"):
        collection.remove(annotators="colour")
    with pytest.raises(semblant.SpecError, match="did you mean 'colour'"):
        index(collection, annotators="color")


def test_a_slow_one_runs_once_the_pictures_can_be_searched(opened, photos):
    def annotate(self, picture):
        return {"red": len(collection.search("brick/0.png", k=99))}

    report = index(collection := opened(colour=variant(is_slow=True, annotate=annotate)), photos)
    assert (report.added, report.updated, report.fields_read) == (12, 0, 0)
    assert collection.fields.counts("red") == {11: 12}


def test_it_sees_more_pixels_the_file_and_its_companions(opened, tmp_path):
    def annotate(self, picture):
        sizes = picture.pixels.size, picture.pixels_at(80).size, picture.pixels_at(None).size
        companions = {name: read() for name, read in picture.companions.items()}
        seen.append((sizes, picture.image.format, picture.read(), companions))
        return {}

    file = pictures.save(pictures.scene(0), tmp_path / "p/a.png")
    (tmp_path / "p/a.xmp").write_text("<a/>")
    index(collection := opened(colour=variant(annotate=annotate)), "p", max_side=40)
    sizes = (40, 30), (80, 60), (160, 120)
    assert seen == [(sizes, "PNG", file.read_bytes(), {"a.xmp": b"<a/>"})]
    (tmp_path / "p/a.xmp").unlink()
    assert (index(collection).fields_read, len(seen)) == (1, 1)  # Only `metadata` runs again.


@pytest.mark.parametrize(
    ("annotate", "said"),
    [
        (lambda *_: 1 / 0, "ZeroDivisionError"),
        (lambda *_: {"red": "much"}, "its red is 'much'"),
        (lambda *_: {"blue": 1}, "'blue', which is not among its fields"),
    ],
)
def test_a_failure_is_listed_spoils_nothing_and_is_tried_again(opened, photos, annotate, said):
    report = index(collection := opened(colour=variant(annotate=annotate)), photos / "brick")
    assert (report.added, len(collection.ids(where="format == PNG"))) == (4, 4)
    assert [said in failure.reason for failure in report.failed] == [True] * 4
    assert index(opened(colour=Colour)).fields_read == 4


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"Rating": "number"}, "metadata and colour both give"),
        ({"width": "number"}, "cannot give a number field called 'width'"),
        ({"red": "float"}, "cannot give a float field"),
    ],
)
def test_one_with_unfit_fields_is_left_out_or_refused(opened, photos, caplog, fields, said):
    report = index(collection := opened(colour=variant(fields=fields)), photos / "brick")
    assert (report.added, seen, said in caplog.text) == (4, [], True)
    with pytest.raises(PluginError, match=said):
        index(collection, annotators="colour")


def test_old_items_with_no_file_are_named(opened, caplog):
    opened().add({"old": pictures.picture()}, views=VIEW)
    (collection := opened(colour=Colour)).add({"new": pictures.picture()})
    assert collection.ids(where="red >= 0") == ["new"]
    assert "colour has no fields of 1 item ('old')" in caplog.text


def test_without_the_folders_plugin_only_index_is_refused(opened, photos):
    index(opened(), photos)
    collection = opened(disabled="folders")
    collection.add({"added": pictures.picture("grass", 9)})
    assert collection.search("added", where="format == PNG")[0].id.startswith("grass")
    with pytest.raises(PluginError, match="no plugin reads folders"):
        index(collection)
    assert (index(opened()).unchanged, len(collection)) == (12, 13)
