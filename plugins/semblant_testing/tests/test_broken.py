"""For each rule, a component that is sound but for one fault, which the check must name."""

import contextlib
import itertools
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np
import pytest
from PIL import Image

import semblant
from semblant import Domain, MemoryConnection, Samples, Sparse
from semblant.testing import check

TICKS = itertools.count(1)


def but(sound, **faults):
    return type(f"Broken{sound.__name__}", (sound,), faults)


def noise(*shape):
    return np.random.default_rng(next(TICKS)).random(shape)


def in_place(array):
    array += 0
    return array


class Grey(semblant.Extractor):
    def extract(self, image):
        return image.grey.reshape(-1, 1)


@dataclass(frozen=True)
class Listed(Grey):
    steps: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Locked(Grey):
    def __post_init__(self):
        vars(self)["lock"] = threading.Lock()


def painted(self, image):
    image.image.putpixel((0, 0), (1, 2, 3))
    return np.ones((1, 1))


EXTRACTORS = [
    (but(Grey, __annotations__={"step": int}, step=2), "no spec can set step"),
    (Listed, "its spec builds it again"),
    (Locked, "sent to a worker"),
    (but(Grey, fetch=lambda s: None), "`fetch` gives"),
    (but(Grey, extract=lambda s, i: i.grey / i.grey.std()), "on a black image, it returned NaN"),
    (but(Grey, extract=lambda s, i: np.diff(i.grey).reshape(-1, 1)), "on an image of one pixel"),
    (but(Grey, extract=lambda s, i: in_place(i.grey)), "read-only input works"),
    (but(Grey, extract=painted), "left as it was"),
    (but(Grey, extract=lambda s, i: i.grey), "the same length"),
    (but(Grey, domain=Domain(1, 0, 255)), "on a white image, they run from 255"),
    (but(Grey, domain=Domain(1, 0, 256, discrete=True)), "not whole numbers"),
    (but(Grey, extract=lambda s, i: Samples(np.ones((1, 1)), np.array([i.size[::-1]]))), "x, y"),
    (but(Grey, extract=lambda s, i: noise(3, 2)), "the same result"),
    (but(Grey, extract_batch=lambda s, b: [np.full((1, 1), len(b))] * len(b)), "on the batch"),
    (but(Grey, extract_text=lambda s, texts: np.ones((len(texts), 2))), "each text gives"),
    (but(Grey, extract_text=lambda s, t: np.full((len(t), 1), len(t))), "each text by itself"),
    (but(Grey, extract_query=lambda s, i: np.ones((1, 1))), "set query_side"),
    (but(Grey, query_side=99, extract_query=lambda s, i: np.ones((1, 2))), "like an item's"),
]


class Mean(semblant.Density):
    def fit(self, samples):
        return {"mean": samples.mean(axis=0)}

    def log_density(self, models, samples):
        return -np.abs(models["mean"][:, None] - samples).sum(axis=2)


@dataclass(frozen=True)
class Restless(Mean):
    bins: int = 1

    def adapt(self, domain):
        return replace(self, bins=2 * self.bins)


def with_floor(self, samples):
    return {"mean": replace(Sparse.of(samples[0]), floor=np.ones(3))}


DENSITIES = [
    (but(Mean, adapt=lambda s, domain: None), "`adapt` gives"),
    (Restless, "adapting twice"),
    (but(Mean, fit=lambda s, x: {"mean": np.log(x.std(axis=0))}), "on a black image"),
    (but(Mean, fit=lambda s, x: {"mean": in_place(x)[0]}), "read-only input works"),
    (but(Mean, fit=lambda s, x: {"mean": x[:4]}), "one layout"),
    (but(Mean, fit=with_floor), "come back from a store"),
    (but(Mean, fit=lambda s, x: {"mean": noise(3)}), "the same result"),
    (but(Mean, calibrate=lambda s, b: {"gain": 1 / b["mean"].std(axis=0)}), "one flat image"),
    (but(Mean, smooth=lambda s, b, c: {"mean": b["mean"] - b["mean"].mean()}), "block size"),
    (but(Mean, embed=lambda s, models, c: models["mean"][:, 0]), "`embed` gives"),
    (but(Mean, log_density=lambda s, m, x: Mean().log_density(m, x).T), "`log_density` is"),
    (but(Mean, log_density=lambda s, m, x: Mean().log_density(m, x) / len(x)), "block size"),
    (but(Mean, draw=lambda s, model, count, random: np.ones(count)), "`draw` gives"),
    (but(Mean, draw=lambda s, model, count, random: noise(count, 3)), "the same result"),
    (but(Mean, pool=lambda s, block: block), "`pool` gives"),
    (but(Mean, log_density=semblant.Density.log_density), "default criteria"),
    (but(Mean, family="point"), "its family's criteria"),
]


class Manhattan(semblant.Criterion):
    def distance(self, query, model):
        return np.abs(query.model["point"] - model["point"]).sum()


class Consuming(Manhattan):
    def encode(self, queries):
        return queries.models["point"].copy()

    def score(self, queries, block):
        queries += 1
        return np.abs(queries[:, None] - block["point"]).sum(axis=2)


class Clipped(semblant.LinearCriterion):
    """Its sums lack a constant, and go below the `lowest` that it inherits."""

    def prepare(self, models, calibration):
        return {"p": models["point"], "constant": (models["point"] ** 2).sum(axis=1)}

    def encode(self, queries):
        q = queries.models["point"]
        return {"p": -2 * q, "constant": (q**2).sum(axis=1) - 100}


CRITERIA = [
    (but(Manhattan, distance=lambda s, q, m: (m["point"] / m["point"]).sum()), "none NaN"),
    (but(Manhattan, score=lambda s, q, block: np.ones(len(q))), "it gave the shape"),
    (but(Manhattan, prepare=lambda s, m, c: {"point": in_place(m["point"])}), "read-only input"),
    (but(Manhattan, distance=lambda s, q, m: noise()), "the same result"),
    (Consuming, "serve many blocks"),
    (
        but(Manhattan, prepare=lambda s, m, c: {"point": m["point"] / m["point"].max()}),
        "block size",
    ),
    (but(Manhattan, score=lambda s, q, b: Manhattan().score(q, b) / len(q)), "block size"),
    (but(Manhattan, distance=lambda s, q, m: -Manhattan().distance(q, m)), "lower is closer"),
    (but(Manhattan, lowest=1e4), "below `lowest`"),
    (but(Manhattan, among=lambda s, b: np.eye(len(b["point"]))), "`among` agrees"),
    (Clipped, "below `lowest`"),
    (but(Manhattan, locate=lambda s, q, b: np.full((len(q), len(b["point"]), 4), 9)), "`locate`"),
]

Ranked, Parted = semblant.RankingEvaluator, semblant.PartitionEvaluator
EVALUATORS = [
    (semblant.Evaluator, "of one kind"),
    (but(Ranked, measure=lambda s, r: 1 / r.gains.sum()), "on a ranking with no relevant hit"),
    (but(Ranked, measure=lambda s, r: r.gains.cumsum()), "curves of one length"),
    (but(Ranked, measure=lambda s, r: in_place(r.gains).sum()), "read-only input works"),
    (but(Ranked, measure=lambda s, r: noise()), "the same result"),
    (but(Parted, measure=lambda s, a, b: 1 / np.ptp(a)), "on one group"),
    (but(Parted, measure=lambda s, a, b: np.nan), "on two sorts"),
    (but(Parted, measure=lambda s, a, b: (a == b).mean()), "numbers mean nothing"),
    (but(Parted, measure_all=lambda s, p: np.arange(len(p.first))), "block size"),
    (but(Parted, measure_all=lambda s, p: np.ones(p.first.shape).sum(axis=1)), "unsorted item"),
    (but(Parted, measure_all=lambda s, p: p.pairs.both, measure=lambda s, a, b: 0), "agree"),
    (but(Parted, measure=lambda s, a, b: 0, baseline=Parted()), "defines measure"),
]


class Unchanged(semblant.Learner):
    def fit(self, features, judgements, seed):
        return {}

    def transform(self, state, features):
        return features


LEARNERS = [
    (but(Unchanged, fit=lambda s, x, j, seed: {"model": object()}), "not numbers"),
    (but(Unchanged, fit=lambda s, x, j, seed: {"gain": 1 / x.std(axis=0)}), "never vary"),
    (but(Unchanged, fit=lambda s, x, j, seed: {"tenth": x[9]}), "on three items"),
    (but(Unchanged, fit=lambda s, x, j, seed: {"d": in_place(j.distances)}), "read-only input"),
    (but(Unchanged, fit=lambda s, x, j, seed: {"w": noise(2)}), "the same seed"),
    (but(Unchanged, transform=lambda s, state, x: x - x.mean(axis=0)), "block size"),
    (but(Unchanged, distances=lambda s, state, a, b: a @ b.T), "come out closer"),
    (but(Unchanged, maps=lambda s, state: {"Map": np.ones(3)}), "`maps` gives"),
]


class Farthest(semblant.Clusterer):
    def partition(self, objects, k, seed):
        distances, centres = np.nan_to_num(objects.distances, nan=1), [0]
        while len(centres) < k:
            centres.append(distances[centres].min(axis=0).argmax())
        return distances[centres].argmin(axis=0)


def whole_numbers(self, objects, k, seed):
    int(objects.distances.sum())
    return Farthest().partition(objects, k, seed)


CLUSTERERS = [
    (but(Farthest, partition=lambda s, o, k, seed: np.arange(o.count)), "k=1, it made 18"),
    (but(Farthest, tree=lambda s, o, seed: np.zeros((o.count - 1, 4))), "same cluster more than"),
    (but(Farthest, partition=lambda s, o, k, seed: in_place(o.distances)), "read-only input"),
    (but(Farthest, partition=lambda s, o, k, seed: noise(k, o.count).argmin(0)), "same result"),
    (but(Farthest, partition=lambda s, o, k, seed: np.arange(o.count) * k // o.count), "far apart"),
    (but(Farthest, partition=whole_numbers), "a pair that nobody saw"),
]


class SamePixels(semblant.Comparer):
    view, certain, plausible = "layout/template", 0.5, 1.0

    def outline(self, models):
        grey = models["grey"].reshape(len(models["grey"]), -1).astype(float)
        return np.arange(len(grey)), {"grey": grey}

    def embed(self, outlines):
        return [outlines["grey"]]

    def screen(self, first, second):
        return np.abs(first["grey"] - second["grey"]).mean(axis=1)

    def compare(self, first, second):
        is_same = np.array_equal(first.first.values, second.first.values)
        return semblant.Likeness(0.0) if is_same else None

    def sketch(self, file, reference):
        return [file.first.values.mean() - reference.first.values.mean()]


COMPARERS = [
    (but(SamePixels, certain=2.0), "`certain` is the larger"),
    (but(SamePixels, outline=lambda s, m: (np.zeros(1, int), m)), "a row is missing"),
    (but(SamePixels, embed=lambda s, o: [o["grey"][1:]]), "a point in each space"),
    (but(SamePixels, screen=lambda s, a, b: np.ones(len(a["grey"]))), "passes the screen"),
    (but(SamePixels, compare=lambda s, a, b: None), "the same pixels are copies"),
    (but(SamePixels, compare=lambda s, a, b: semblant.Likeness(0.0, 1)), "neither is better"),
    (but(SamePixels, compare=lambda s, a, b: semblant.Likeness(0.0)), "another picture is no copy"),
    (but(SamePixels, sketch=lambda s, f, r: f.first.values.ravel()), "of one length"),
    (but(SamePixels, sketch=lambda s, f, r: noise(2)), "the same result"),
]


class Dot(semblant.Decoder):
    suffixes = (".dot",)

    def open(self, file):
        return Image.new("L", (1, 1)) if file.read(3) == b"dot" else None


DECODERS = [
    (but(Dot, suffixes=(".DOT",)), "lower case"),
    (but(Dot, suffixes=".dot"), "lower case"),
    (but(Dot, open=lambda s, file: Image.open(file)), "another format gives None"),
    (but(Dot, open=lambda s, file: file.close()), "closed the file"),
    (but(Dot, open=lambda s, file: None), "its own format"),
    (
        but(Dot, open=lambda s, f: (dot := Dot().open(f)) and dot.resize((next(TICKS), 1))),
        "same result",
    ),
]


class Kept(semblant.Store):
    """Keeps its connections, which stands in for keeping files."""

    connection = MemoryConnection
    opened = {}  # noqa: RUF012

    def holds(self, folder):
        return folder in self.opened

    def connect(self, folder):
        return self.opened.setdefault(folder, self.connection())


class Direct:
    """A snapshot or a transaction that works on the very dictionary that it is given."""

    def __init__(self, values):
        self.values, self.get, self.put = values, values.get, values.__setitem__

    def keys(self, prefix):
        return iter(sorted(key for key in self.values if key.startswith(prefix)))

    def delete(self, key):
        self.values.pop(key, None)


def reading(snapshot):
    read = lambda self: contextlib.nullcontext(snapshot(self.values))  # noqa: E731
    return but(Kept, connection=but(MemoryConnection, read=read))


def writing(write):
    return but(Kept, connection=but(MemoryConnection, write=write))


def unlocked(self, change):
    result = change(draft := Direct(dict(self.values)))
    self.values = draft.values
    return result


def into_the_old(self, change):
    result = change(draft := Direct(dict(self.values)))
    self.values.update(draft.values)
    return result


def short_keys(self, change):
    result = MemoryConnection.write(self, change)
    self.values = {key[:8]: value for key, value in self.values.items()}
    return result


STORES = [
    (but(Kept, holds=lambda s, folder: folder.is_dir()), "claims an empty folder"),
    (but(Kept, holds=lambda s, folder: folder.mkdir()), "it made the folder"),
    (but(Kept, holds=lambda s, folder: False), "a folder that it has made"),
    (but(Kept, connect=semblant.Store.connect), "it connects"),
    (writing(lambda s, change: change(Direct(s.values)) and None), "its own changes"),
    (reading(lambda values: Direct({k: v[:99] for k, v in values.items()})), "as they were put"),
    (reading(but(Direct, keys=lambda s, prefix: iter(s.values))), "in order"),
    (writing(lambda s, change: change(Direct(s.values))), "leaves no trace"),
    (writing(into_the_old), "saw a later write"),
    (writing(unlocked), "writes were kept"),
    (
        but(Kept, connect=lambda s, f: MemoryConnection(), holds=lambda s, f: f.name == "map"),
        "outlasts",
    ),
    (but(Kept, connection=but(MemoryConnection, verify=lambda s: ["torn"])), "`verify`"),
    (writing(short_keys), "a collection works"),
]


class Exhaustive(semblant.Shortlister):
    gap = -1

    def train(self, terms, places, weights):
        return {}

    def write(self, state, numbers, terms, places, file):
        np.savetxt(file, np.column_stack([numbers, terms]))

    def open(self, state, files):
        rows = np.vstack([np.loadtxt(file) for file in files])

        def search(weights, count):
            found = rows[(weights @ rows[:, 1:].T).argsort(axis=1)[:, :count], 0].astype(int)
            return np.pad(found, ((0, 0), (0, count - found.shape[1])), constant_values=self.gap)

        return search


def searching(change):
    return but(Exhaustive, open=lambda s, *given: partial(change, Exhaustive().open(*given)))


SHORTLISTERS = [
    (but(Exhaustive, train=lambda s, terms, places, w: {"index": object()}), "from a store"),
    (but(Exhaustive, train=lambda s, terms, places, w: {"t": in_place(terms)}), "read-only input"),
    (but(Exhaustive, train=lambda s, terms, places, w: {"axes": noise(2)}), "the same result"),
    (searching(lambda search, w, count: search(w, count) // 3), "a number that no item has"),
    (searching(lambda search, w, count: search(w, 1).repeat(count, axis=1)), "a number twice"),
    (searching(lambda search, w, count: search(-w, count)), "it found 0%"),
    (but(Exhaustive, open=lambda s, state, f: Exhaustive().open(state, f[:1])), "block size"),
    (but(Exhaustive, gap=0), "-1 fills"),
]


class Here:
    """Workers of which there is one: the calling thread."""

    def __init__(self):
        self.names = {"here": 1}

    def threads(self):
        return self.names

    def submit(self, worker, function, message):
        future = Future()
        try:
            future.set_result(function(message))
        except semblant.SemblantError as error:
            future.set_exception(error)
        return future

    def close(self):
        pass


class Inline(semblant.Scheduler):
    workers = Here

    def claims(self, address):
        return address.startswith("inline:")

    def connect(self, address):
        return self.workers()


def submitting(change):
    """`change` takes the sound `submit` and its arguments."""
    return but(Inline, workers=but(Here, submit=lambda s, *call: change(Here().submit, *call)))


def on_any_worker(submit, worker, function, message):
    """The check asks for the process by this function, and each time another seems to answer."""
    elsewhere = function.__name__ == "_process"
    return submit(worker, (lambda _: b"%d" % next(TICKS)) if elsewhere else function, message)


class Ending(Inline):
    """Its one set of workers ends with the first connection."""

    workers = staticmethod(cache(but(Here, close=lambda s: s.names.clear())))


def with_plain_errors(submit, worker, function, message):
    def run(message):
        try:
            return function(message)
        except semblant.SemblantError as error:
            raise semblant.SchedulerError(str(error)) from error

    return submit(worker, run, message)


SCHEDULERS = [
    (but(Inline, claims=lambda s, address: True), "claims any scheme"),
    (but(Inline, connect=semblant.Scheduler.connect), "it connects"),
    (but(Inline, workers=but(Here, threads=lambda s: {"here": 0})), "`threads` lists"),
    (submitting(lambda submit, w, f, message: submit(w, f, message[:999])), "other bytes"),
    (but(Inline, workers=but(Here, submit=cache(Here.submit))), "an earlier answer"),
    (submitting(on_any_worker), "several processes"),
    (submitting(with_plain_errors), "comes back as it is"),
    (Ending, "outlast `close`"),
]
BROKEN = [
    *(*EXTRACTORS, *DENSITIES, *CRITERIA, *EVALUATORS, *LEARNERS, *CLUSTERERS),
    *(*COMPARERS, *DECODERS, *STORES, *SHORTLISTERS, *SCHEDULERS),
]
OPTIONS = {
    "criterion": {"density": "point"},
    "decoder": {"files": [b"dot"]},
    "scheduler": {"address": "inline:"},
}


@pytest.mark.parametrize(
    "sound", [Grey, Mean, Manhattan, Unchanged, Farthest, SamePixels, Dot, Kept, Exhaustive, Inline]
)
def test_without_its_fault_it_passes(sound, registry):
    check(sound, registry=registry, **OPTIONS.get(sound.kind, {}))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("broken", "named"), BROKEN)
def test_the_fault_is_named_in_one_line_with_a_remedy(broken, named, registry):
    with pytest.raises(semblant.PluginError) as raised:
        check(broken, registry=registry, **OPTIONS.get(broken.kind, {}))
    [line] = str(raised.value).splitlines()
    assert named in line
    assert f".{broken.__name__} breaks the rule that " in line
    assert "); " in line
