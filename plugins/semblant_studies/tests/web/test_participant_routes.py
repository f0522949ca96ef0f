import itertools
from collections import Counter
from datetime import timedelta

import pytest

import semblant
from semblant_studies.web import assignments

pytestmark = pytest.mark.usefixtures("few_shuffles")

QUESTIONS = [
    {"name": "consent", "text": "I agree", "consent": True},
    {"name": "age", "text": "Age?", "choices": ["young", "old"]},
]


class Study:
    """One that is started on the page, with simulated participants who go by a picture's class."""

    def __init__(self, client, collection, **plan):
        self.client, self.collection = client, collection
        plan = {"study": "pilot", "items": collection.gallery.numbers()} | plan
        self.link = client.post("/api/studies", json=plan).raise_for_status().json()["link"]
        self.path, self.task = f"/api/sorting/{self.link}", plan.get("task", "sort")

    def start(self, code=None, **answers):
        return self.client.post(f"{self.path}/sorts", json={"code": code, "answers": answers})

    def join(self, code=None, **answers):
        return self.start(code, **answers).raise_for_status().json()["key"]

    def own(self, key):
        return self.client.get(f"{self.path}/sorts/{key}").json()

    def ids(self, key):
        order = self.collection.records.get(f"web/sorts/{self.link}", key)["order"]
        return [entry.id for entry in self.collection.gallery.entries(order)]

    def trials(self, key):
        ids = self.ids(key)
        return [[ids[place] for place in trial] for trial in self.own(key)["trials"]]

    def answer(self, key, given):
        body = {"moves": self.own(key)["answers"]["moves"] + 1, "given": given}
        return self.client.put(f"{self.path}/sorts/{key}/answers", json=body)

    def work(self, key):
        if self.task != "sort":
            return self.answer(key, [1] * len(self.trials(key))).raise_for_status()
        classes = [item[:5] for item in self.ids(key)]
        groups = [[p for p, name in enumerate(classes) if name == each] for each in {*classes}]
        body = {"moves": 1, "groups": [{"pictures": places} for places in groups]}
        return self.client.put(f"{self.path}/sorts/{key}", json=body).raise_for_status()

    def finish(self, key):
        return self.client.post(f"{self.path}/sorts/{key}/finish")

    def take_part(self, code=None, **answers):
        self.work(key := self.join(code, **answers))
        self.finish(key).raise_for_status()
        return key

    def get(self, path="", **query):
        return self.client.get(f"/api/study{path}", params={"name": "pilot", **query})

    def people(self):
        return {person["subject"]: person for person in self.get().json()["participants"]}

    def states(self):
        return {name: person["state"] for name, person in self.people().items()}

    def person(self, method, subject, **body):
        query = {"name": "pilot", "id": self.people()[subject]["id"]}
        return self.client.request(method, "/api/study/person", params=query, json=body or None)


@pytest.fixture
def new_study(client, collection):
    return lambda **plan: Study(client, collection, **plan)


def test_a_code_leads_to_its_own_work_until_that_is_finished(client, new_study):
    study = new_study(ask_code=True, completion_url="https://example.org/?who={code}")

    def resume(code):
        return client.post(f"{study.path}/resume", json={"code": code})

    keys = [study.join(code) for code in ("Åsa 1", "bo")]
    assert [resume(code).json()["key"] for code in (" åSA1", "BO")] == keys
    refused = [study.start(code) for code in (None, "{{%PROLIFIC_PID%}}", "åsa 1")] + [resume("cy")]
    assert [reply.status_code for reply in refused] == [400, 400, 409, 404]
    assert "example.org" not in client.get(study.path).text + str(study.own(keys[0]))

    study.work(keys[0])
    study.finish(keys[0])
    ending = {"code": "Åsa 1", "completion_url": "https://example.org/?who=%C3%85sa%201"}
    assert resume("åsa 1").json() == ending | {"key": None}
    assert study.states() == {"Åsa 1": "included", "bo": "working"}


def test_codes_times_and_answers_become_attributes(collection, new_study):
    study = new_study(questions=QUESTIONS)
    refused = [study.start(age="old"), study.start(consent="yes", age="ancient")]
    refused.append(study.start(consent="yes", unasked="x"))
    assert [reply.status_code for reply in refused] == [400, 400, 422]
    key = study.take_part(consent="yes", age="old")
    kept = collection.studies.get("pilot").attributes["web-01"]
    assert "2025" < kept.pop("started") <= kept.pop("finished")
    assert kept == {"code": study.own(key)["code"], "consent": "yes", "age": "old"}
    assert kept["code"] not in study.get("/judgements", anonymous=True).text


@pytest.mark.parametrize(
    "plan",
    [
        {"completion_url": "javascript:alert(1)"},
        {"questions": [{"name": "Group", "text": "Which?"}]},
        {"questions": [QUESTIONS[1], QUESTIONS[1]]},
        {"items": list(range(501))},
        {"trials": 5},
        {"adaptive": True},
        {"task": "rating", "batch": 3},
        {"questions": [QUESTIONS[0] | {"choices": ["no"]}]},
    ],
)
def test_a_plan_that_cannot_work_is_refused(client, collection, plan):
    reply = client.post("/api/studies", json={"study": "new", "items": [0, 1, 2]} | plan)
    assert reply.is_client_error
    assert "no file at hand" not in reply.text


def test_a_window_overwrites_and_hands_in_only_what_it_has_seen(client, new_study):
    study = new_study(task="rating", trials=2)
    path = f"{study.path}/sorts/{study.join()}"

    def save(window, after, moves, given):
        origin, body = {"window": window, "after": after}, {"moves": moves, "given": given}
        return client.put(f"{path}/answers", params=origin, json=body).status_code

    assert [save("a", 0, 1, [1]), save("a", 0, 2, [1, 1]), save("b", 0, 9, [7])] == [204, 204, 409]
    assert [save("b", 2, 3, [7, 7]), save("a", 0, 4, [2, 2])] == [204, 409]
    replies = [client.post(f"{path}/finish?moves={moves}") for moves in (2, 3, 3, 2)]
    assert [reply.status_code for reply in replies] == [409, 204, 204, 409]
    assert client.get(path).json()["answers"]["given"] == [7, 7]


def test_a_preview_counts_for_nothing_and_works_in_a_closed_study(client, collection, new_study):
    study = new_study()
    client.patch("/api/study?name=pilot", json={"open": False})
    keys = [client.post(f"/api/previews/{study.link}").json()["key"] for _ in range(2)]
    study.work(keys[1])
    assert study.finish(keys[1]).is_success
    assert (study.people(), collection.studies.list()) == ({}, [])
    assert study.get().json()["invitation"]["joined"] == 0
    assert list(collection.records.list(f"web/sorts/{study.link}")) == keys[1:]


def test_a_participant_never_takes_the_place_of_an_imported_subject(collection, new_study):
    study = new_study()
    key = study.join()
    imported = {"brick/0.png": "a", "grass/0.png": "a", "water/0.png": "b"}
    collection.studies.add(semblant.Study.of_sorts({"web-01": imported}, "pilot"))
    study.work(key)
    study.finish(key)
    assert Counter(record[0] for record in collection.studies.get("pilot").records()) == {
        "web-01": 3,
        "web-01 (2)": 12,
    }
    assert study.states() == {"web-01 (2)": "included"}
    assert [person["subject"] for person in study.get().json()["imported"]] == ["web-01"]


def test_a_picture_that_could_not_be_shown_is_no_judgement(client, collection, new_study):
    study = new_study()
    study.work(key := study.join())
    place = study.ids(key).index("brick/0.png")

    def unreadable(*arguments):
        raise semblant.ImageError("it is damaged")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(semblant.Gallery, "picture", unreadable)
        assert client.get(f"{study.path}/sorts/{key}/pictures/{place}").status_code == 404
    assert study.own(key)["missing"] == [place]
    study.finish(key)
    assert sorted(collection.studies.get("pilot").items) == collection.ids()[1:]


def test_the_page_and_the_library_agree_on_who_counts(collection, new_study):
    study = new_study()
    for code in ("al", "bo", "cy", "di"):
        study.take_part(code)
    study.person("PATCH", "al", left_out=True)
    collection.studies.remove("pilot", subjects=["bo"])
    assert study.states() == {"al": "left out", "bo": "removed", "cy": "included", "di": "included"}
    assert not study.people()["bo"]["finished"]
    assert collection.studies.get("pilot").subjects == ["cy", "di"]
    assert sorted(study.get("/agreement").json()["subjects"]) == ["cy", "di"]
    assert "\nal," not in study.get("/judgements").text
    assert study.person("GET", "al").json()["total"] == 12
    assert study.person("GET", "bo").status_code == 404

    study.person("PATCH", "al", left_out=False)
    for code in ("bo", "cy", "di"):
        study.person("DELETE", code)
    assert collection.studies.get("pilot").subjects == ["al"]
    study.person("DELETE", "al")
    assert study.people() == {}
    assert study.start("al").is_success


def test_one_who_finished_under_an_earlier_release_still_counts(collection, new_study):
    study = new_study()
    record = {"subject": "web-01", "order": [0, 1, 2], "finished": True}
    collection.records.put(f"web/sorts/{study.link}", "key", record)
    collection.studies.add(semblant.Study.of_sorts({"web-01": {"a": 1, "b": 2}}, "pilot"))
    assert (study.states(), study.get().json()["imported"]) == ({"web-01": "included"}, [])


@pytest.mark.parametrize(
    ("task", "answer", "meaning"),
    [
        ("triplet", 2, lambda a, b, c: [(a, c, b)]),
        ("odd-one-out", 0, lambda a, b, c: [(b, c, a), (c, b, a)]),
        ("rating", 6, lambda a, b: [(a, b, 6)]),
    ],
)
def test_answers_to_trials_become_judgements(collection, new_study, task, answer, meaning):
    study = new_study(task=task, trials=10)
    key, other = study.join("al"), study.join("bo")
    shown, others = ({*map(frozenset, study.trials(each))} for each in (key, other))
    assert len(shown) == 10 > len(shown & others) >= 2

    assert [study.answer(key, given).status_code for given in ([8], [1] * 11)] == [400, 400]
    study.answer(key, [answer] * 9 + [None])
    assert "1 of the trials have no answer" in study.finish(key).text
    study.answer(key, [answer] * 10)
    study.finish(key)
    expected = [("al", *said) for trial in study.trials(key) for said in meaning(*trial)]
    assert collection.studies.get("pilot").records() == expected
    assert study.person("GET", "al").json()["total"] == 10


def test_batches_overlap_and_cover_the_set_though_someone_gives_up(new_study, monkeypatch):
    study = new_study(batch=6, adaptive=True)
    batches = [set(study.ids(study.join())) for _ in range(3)]
    assert [len(batch) for batch in batches] == [6] * 3
    assert len(set().union(*batches)) == 12
    assert len(batches[0] & batches[1]) == 2

    monkeypatch.setattr(assignments, "_IDLE_LIMIT", timedelta(0))
    for _ in range(3):
        study.take_part()
    assert study.get().json()["seen"] == 12


def test_an_adaptive_study_asks_about_the_pictures_that_were_judged_least(collection, new_study):
    study = new_study(task="rating", trials=15, adaptive=True, items=[*range(11, -1, -1)])
    known = [item for item in collection.ids() if not item.endswith("3.png")]
    pairs = list(itertools.combinations(known, 2))
    said = [(s, a, b, 7 if a[:5] == b[:5] else 1) for s in range(40) for a, b in pairs]
    said += [("x", item, item.replace("0", "3"), 7) for item in known[::3]]
    collection.studies.add(semblant.Study.of("pilot", "similarities", said))
    # Three trials are the same for everyone. At random, eight would be of known pictures.
    assert sum({*trial} <= {*known} for trial in study.trials(study.join())) <= 3


@pytest.mark.slow
def test_results_follow_attributes_and_a_learned_view_goes_out_of_date(collection, new_study):
    study = new_study(questions=QUESTIONS[1:])
    for age in ("young", "old") * 2:
        study.take_part(age=age)
    agreement = study.get("/agreement", by="age").json()
    assert (agreement["groups"], agreement["between"]) == ({"young": 1, "old": 1}, 1)
    by_subject = study.get("/consensus", who="age == 'old'").json()["by_subject"]
    assert by_subject == {"web-02": 1, "web-04": 1}
    collection.studies.set_attributes("pilot", {"web-01": {"age": "old"}})
    assert len(study.get("/consensus", who="age == 'old'").json()["by_subject"]) == 3
    assert study.get("/settling").json()["needed"] == 1

    collection.learn("pilot", "ours", validate=False)
    explanation = study.client.get("/api/study/explanation?view=ours").json()
    assert explanation["shares"] == collection.explain_view("ours").shares
    assert study.get("/learning").json()["views"] == [{"view": "ours", "out_of_date": False}]
    study.person("PATCH", "web-01", left_out=True)
    assert len(study.get("/agreement", by="age").json()["subjects"]) == 3
    assert study.get("/learning").json()["views"] == [{"view": "ours", "out_of_date": True}]


def test_reopened_work_counts_as_it_was_until_it_is_finished_again(client, collection, invitation):
    sorts = f"/api/sorting/{invitation['link']}/sorts"
    own = f"{sorts}/{client.post(sorts).json()['key']}"

    def save(count):
        groups = [{"pictures": [*range(n, 12, count)]} for n in range(count)]
        return client.put(own, json={"moves": count, "groups": groups}).status_code

    def groups():
        return len(
            {group for *_, group in collection.studies.get("pilot", everyone=True).records()}
        )

    assert (save(2), client.post(f"{own}/finish").status_code, save(3)) == (204, 204, 409)
    collection.studies.leave_out("pilot", ["web-01"])
    assert [client.post(f"{own}/reopen?moves={n}").status_code for n in (1, 2)] == [409, 204]
    assert (save(3), groups()) == (204, 2)
    client.post(f"{own}/finish").raise_for_status()
    assert groups() == 3
    assert [(s.name, s.left_out) for s in collection.studies.subjects("pilot")] == [
        ("web-01", True)
    ]

    collection.studies.remove("pilot")
    assert "can no longer be replaced" in client.post(f"{own}/reopen?moves=3").json()["detail"]
