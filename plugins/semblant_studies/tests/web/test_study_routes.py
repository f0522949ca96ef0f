import io
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from PIL import ExifTags, Image, ImageStat

import pictures
import semblant

pytestmark = pytest.mark.usefixtures("few_shuffles")


class Participant:
    """A simulated one, who uses only what the link allows."""

    def __init__(self, client, link, class_of):
        self._client, self._class_of, self._moves = client, class_of, 0
        self.path = f"/api/sorting/{link}/sorts"
        self.path += "/" + client.post(self.path).json()["key"]

    def seen(self):
        return [self._client.get(f"{self.path}/pictures/{place}").content for place in range(12)]

    def by_class(self):
        means = (ImageStat.Stat(Image.open(io.BytesIO(jpeg))).mean for jpeg in self.seen())
        classes = list(map(self._class_of, means))
        return [(name, [p for p in range(12) if classes[p] == name]) for name in pictures.CLASSES]

    def save(self, groups, moves=None):
        self._moves += 1
        groups = [{"name": name, "pictures": places} for name, places in groups]
        return self._client.put(self.path, json={"moves": moves or self._moves, "groups": groups})

    def finish(self, groups=None):
        if groups:
            self.save(groups).raise_for_status()
        return self._client.post(f"{self.path}/finish")

    def saved(self):
        groups = self._client.get(self.path).json()["arrangement"]["groups"]
        return [(group["name"], group["pictures"]) for group in groups]


@pytest.fixture
def join(client, invitation, class_of):
    return lambda: Participant(client, invitation["link"], class_of)


def learned(client, study):
    status = client.post("/api/study/learning", params={"name": study}).json()
    while status["progress"]:
        time.sleep(0.02)
        status = client.get("/api/study/learning", params={"name": study}).json()
    return status


def test_a_varied_sample_covers_every_kind_of_picture(client):
    for _ in range(5):
        sample = client.post("/api/samples", json={"method": "varied", "count": 3}).json()
        assert sorted(item["id"][:5] for item in sample) == sorted(pictures.CLASSES)


@pytest.mark.parametrize("method", ["random", "varied"])
def test_a_sample_has_only_pictures_that_can_be_shown(client, collection, photos, method):
    collection.add([("grass/sku-1", pictures.picture("grass"))])
    (photos / "grass/0.png").unlink()
    sample = client.post("/api/samples", json={"method": method, "containing": "grass"}).json()
    assert sorted(item["id"] for item in sample) == ["grass/1.png", "grass/2.png", "grass/3.png"]


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"study": " pilot "}, 409),
        ({"study": "imported"}, 409),
        ({"study": " "}, 422),
        ({"items": [0, 1]}, 422),
        ({"items": [0, 1, 1]}, 400),
        ({"items": [0, 1, 99]}, 400),
        ({"max_groups": 1}, 422),
    ],
)
def test_a_study_that_cannot_work_is_refused(client, collection, invitation, changes, status):
    collection.studies.add(semblant.Study.of_sorts({"s": {"a": 1, "b": 2}}, "imported"))
    reply = client.post("/api/studies", json={"study": "new", "items": [0, 1, 2]} | changes)
    assert reply.status_code == status
    assert [study["name"] for study in client.get("/api/studies").json()] == ["imported", "pilot"]


def test_each_participant_has_their_own_order_and_sees_no_name(client, invitation, join, photos):
    first, second = join(), join()
    (photos / "brick/0.png").unlink()
    seen = first.seen()
    assert seen == first.seen() != second.seen()
    assert sorted(seen) == sorted(second.seen())
    first.save([("mine", [0, 1])])
    assert second.saved() == []
    shown = client.get(f"/api/sorting/{invitation['link']}").content + b"".join(seen)
    assert not any(name in shown for name in (b"brick", b".png", b"pilot"))


def test_people_who_join_at_once_are_different_subjects(client, join):
    with ThreadPoolExecutor(8) as pool:
        assert len({each.path for each in pool.map(lambda _: join(), range(16))}) == 16
    participants = client.get("/api/study?name=pilot").json()["participants"]
    assert [each["subject"] for each in participants] == [f"web-{n:02}" for n in range(1, 17)]


def test_a_repeated_move_does_no_harm_and_a_stale_one_overwrites_nothing(join):
    person = join()
    replies = [person.save([("", [0, 1])], moves=5) for _ in range(2)]
    replies += [person.save([("", [2])], moves=moves) for moves in (4, 5)]
    assert [reply.status_code for reply in replies] == [204, 204, 409, 409]
    assert person.saved() == [("", [0, 1])]


@pytest.mark.parametrize("groups", [[[0], [0]], [[12]], [[-1]], [[0], [1], [2], [3], [4]]])
def test_an_impossible_arrangement_is_refused(join, groups):
    person = join()
    assert person.save([("", places) for places in groups]).status_code == 400
    assert person.saved() == []


def test_only_a_whole_sort_joins_the_study_and_only_once(collection, join):
    person = join()
    assert "11 of the pictures are in no group" in person.finish([("", [0])]).text
    assert "make at least two" in person.finish([("", list(range(12)))]).text
    assert collection.studies.list() == []
    assert person.finish(person.by_class()).is_success
    assert person.finish().is_success
    assert person.save([]).status_code == 409
    assert sorted(collection.studies.get("pilot").records()) == [
        ("web-01", item, item[:5]) for item in collection.ids()
    ]


def test_groups_with_one_name_stay_apart(collection, join):
    names = ["group 2", "", "Sky  blue", "sky blue"]
    join().finish([(name, list(range(n, 12, 4))) for n, name in enumerate(names)])
    sizes = Counter(group for *_, group in collection.studies.get("pilot").records())
    assert sizes == {"group 2": 3, "group 2 (2)": 3, "Sky blue": 3, "sky blue (4)": 3}


def test_a_sort_follows_files_that_move_and_leaves_out_those_that_go(collection, join, photos):
    person = join()
    person.save(person.by_class())
    (photos / "brick").rename(photos / "wall")
    (photos / "water/0.png").unlink()
    collection.index(jobs=1)
    assert person.finish().is_success
    groups = {item: group for _, item, group in collection.studies.get("pilot").records()}
    assert (sorted(groups), groups["wall/0.png"]) == (collection.ids(), "brick")


def test_a_closed_study_takes_nothing_until_it_is_opened_again(client, invitation, join):
    person = join()
    person.save(person.by_class())
    client.patch("/api/study?name=pilot", json={"open": False})
    start = client.post(f"/api/sorting/{invitation['link']}/sorts")
    assert [reply.status_code for reply in (start, person.save([]), person.finish())] == [409] * 3
    client.patch("/api/study?name=pilot", json={"open": True})
    assert person.finish().is_success


def test_removing_a_study_takes_its_link_and_sorts(client, collection, invitation, join):
    person = join()
    person.finish(person.by_class())
    exported = client.get("/api/study/judgements?name=pilot").text
    assert exported == collection.studies.get("pilot").to_csv()
    assert client.delete("/api/study?name=pilot").is_success
    assert client.get(person.path).status_code == 404
    assert client.get("/api/studies").json() == []
    assert collection.records.list(f"web/sorts/{invitation['link']}") == {}


def test_a_result_is_worked_out_once_while_the_study_stays_the_same(
    client, collection, monkeypatch
):
    sorts = {name: {"a": 1, "b": 1, "c": 2} for name in ("al", "bo")}
    collection.studies.add(semblant.Study.of_sorts(sorts, "words"))
    monkeypatch.setattr(semblant, "agreement", counted := Mock(wraps=semblant.agreement))
    assert [client.get("/api/study/agreement?name=words").json()["mean"] for _ in "ab"] == [1, 1]
    assert counted.call_count == 1


@pytest.mark.slow
def test_results_are_the_librarys(client, collection, join):
    for person in (join(), join()):
        person.finish(person.by_class())
    join().finish([("", list(range(n, 12, 3))) for n in range(3)])

    agreement = client.get("/api/study/agreement?name=pilot").json()
    first, second = map(agreement["subjects"].index, ["web-01", "web-02"])
    assert (agreement["kappa"][first][first], agreement["kappa"][first][second]) == (None, 1)
    assert agreement["mean"] == semblant.agreement(collection.studies.get("pilot")).mean
    groups = client.get("/api/study/consensus?name=pilot").json()["groups"]
    assert {group["name"]: sorted(item["id"] for item in group["items"]) for group in groups} == {
        name: collection.ids(name) for name in pictures.CLASSES
    }
    ranked = client.get("/api/study/views?name=pilot").json()
    assert [(row["view"], row["kappa"]) for row in ranked] == [
        (row["view"], row["kappa"]) for row in collection.evaluate_study("pilot").rows()
    ]


@pytest.mark.slow
def test_learning_again_replaces_its_own_view_and_no_other(client, collection, join):
    person = join()
    person.finish(person.by_class())
    collection.learn("pilot", "learned-pilot")
    views = [learned(client, "pilot")["outcome"]["view"] for _ in range(2)]
    assert views == ["learned-pilot-2"] * 2
    collection.remove(views="learned-pilot-2")
    assert client.get("/api/study/learning?name=pilot").json()["outcome"] is None


def test_learning_that_fails_says_why(client, collection):
    collection.studies.add(semblant.Study.of_sorts({"s": {"a": 1, "b": 1, "c": 2}}, "words"))
    status = learned(client, "words")
    assert (status["outcome"], "have a usable image" in status["error"]) == (None, True)


@pytest.mark.parametrize("is_away", [False, True])
def test_no_field_reaches_a_participant(client, collection, photos, class_of, is_away):
    tags = Image.Exif()
    tags[ExifTags.Base.Model] = "Secret camera"
    tags.get_ifd(ExifTags.IFD.GPSInfo).update({1: "S", 2: (33, 51, 36), 3: "E", 4: (151, 12, 0)})
    noted = {"exif": tags, "xmp": b"<a>Secret</a>", "comment": "Secret"}
    file = pictures.save(pictures.scene(0), photos / "noted.jpg", **noted)
    collection.index(jobs=1)
    collection.fields.set({item: {"price": "Secret"} for item in collection.ids()})
    assert collection.fields.get("noted.jpg")["latitude"] == -33.86
    plan = {"study": "pilot", "max_groups": 4, "items": collection.gallery.numbers()[1:]}
    link = client.post("/api/studies", json=plan).json()["link"]
    if is_away:
        file.unlink()
    person = Participant(client, link, class_of)
    answers = [client.get(path).content for path in (f"/api/sorting/{link}", person.path)]
    assert not any(word in b"".join(answers + person.seen()) for word in (b"Secret", b"33.86"))
    assert not any(Image.open(io.BytesIO(jpeg)).getexif() for jpeg in person.seen())
