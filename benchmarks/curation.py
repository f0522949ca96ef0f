"""`dataset check` on planted faults beside CleanVision and cleanlab, and `sample` beside chance."""

import contextlib
import io
import itertools
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageFilter, ImageOps
from scipy import stats
from sklearn.preprocessing import normalize

import semblant
from benchmarks import curation_boxes, derived, edits
from benchmarks.common import at_most, data, indexed, new_collection, scratch, table
from benchmarks.fusion import WHOLE

# The thresholds were chosen on other sets, and on corel with the seed 0.
SEEDS, EACH = (1,), 10
NEURAL = "dinov2/point", "siglip/point"
KINDS = "leak", "edited leak", "copy", "label", "outlier", "blurred", "dark", "blank", "tiny"
CLEANVISION = {
    "blurred": ["blurry"],
    "dark": ["dark"],
    "blank": ["low_information", "light"],
    "tiny": ["odd_size"],
}
Flagged = dict[str, set[str]]


def run() -> None:
    faults("corel", sorted(data("corel").glob("*/*"))[::3])
    faults("things", sorted(data("objects/things/photos").iterdir()))
    false_alarms()
    curation_boxes.run()
    samples()
    sampling_time()


def faults(name: str, files: list[Path], seeds: tuple[int, ...] = SEEDS) -> None:
    counts = defaultdict(lambda: np.zeros(3))
    folder, tools = scratch() / "sets" / f"planted-{name}", {}
    for seed in seeds:
        truth, originals = plant(files, folder, np.random.default_rng(seed))
        with indexed(f"planted-{name}", folder, neural=True) as collection:
            tools = {
                "Ours": ours(collection, originals),
                "Ours, on cleanlab's vectors": ours(collection, originals, NEURAL),
                "Ours, no neural view": ours(collection, originals, WHOLE),
                "CleanVision": cleanvision(folder, originals),
                "cleanlab": cleanlab(collection, originals),
            }
        for (tool, found), kind in itertools.product(tools.items(), KINDS):
            if (flagged := found.get(kind.removeprefix("edited "))) is not None:
                # To find a picture that has another planted fault is no false alarm.
                flagged = {item for item in flagged if truth.get(item, kind) == kind}
                planted = {item for item in truth if truth[item] == kind}
                counts[kind, tool] += len(flagged & planted), len(flagged), len(planted)
    rows = [
        [kind, int(counts[kind, "Ours"][2]), *(cell(*counts[kind, tool]) for tool in tools)]
        for kind in KINDS
        if counts[kind, "Ours"][2]
    ]
    table(f"Precision and recall for faults planted in {name}", ["", "Planted", *tools], rows)


def cell(right: float, flagged: float, planted: float) -> str:
    precision = f"{right / flagged:.2f}" if flagged else "none"
    return f"{precision}, {right / planted:.2f}" if planted else ""


def ours(collection: semblant.Collection, originals: dict[str, str], views=()) -> Flagged:
    found = collection.check_dataset(views=views, edited=not views)
    flagged = {kind: {f.id for f in found if f.fault == kind} for kind in KINDS}
    if views:
        return {kind: flagged[kind] for kind in ("label", "outlier")}
    return flagged | of_groups([[f.other, f.id] for f in found if f.other], originals)


def cleanvision(folder: Path, originals: dict[str, str]) -> Flagged:
    from cleanvision import Imagelab

    def ids(paths) -> list[str]:
        return [Path(path).relative_to(folder).as_posix() for path in paths]

    with silence():
        lab = Imagelab(str(folder), verbose=False)
        lab.find_issues(n_jobs=1, verbose=False)
    flagged = {
        kind: {*ids(lab.issues.index[lab.issues[[f"is_{n}_issue" for n in names]].any(axis=1)])}
        for kind, names in CLEANVISION.items()
    }
    sets = [*lab.info["exact_duplicates"]["sets"], *lab.info["near_duplicates"]["sets"]]
    return flagged | of_groups([*map(ids, sets)], originals)


def cleanlab(collection: semblant.Collection, originals: dict[str, str]) -> Flagged:
    from cleanlab import Datalab

    ids = np.array(collection.ids())
    features = np.hstack([normalize(collection.vectors(view).array) for view in NEURAL])
    labels = [Path(item).parent.name for item in ids]
    kinds = ["outlier", "near_duplicate", *["label"] * (len({*labels}) > 1)]
    with silence():
        lab = Datalab({"label": labels}, label_name="label")
        lab.find_issues(features=features, issue_types={kind: {} for kind in kinds})
    flagged = {kind: {*ids[lab.issues[f"is_{kind}_issue"]]} for kind in kinds}
    sets = lab.get_issues("near_duplicate")["near_duplicate_sets"]
    groups = [[ids[n], *ids[own]] for n, own in enumerate(sets) if len(own)]
    return flagged | of_groups(groups, originals)


def of_groups(groups: list[list[str]], originals: dict[str, str]) -> Flagged:
    """All but one of each group, which is an original in the training split if there is one."""
    flagged = {"leak": set(), "copy": set()}
    for group in groups:
        first, *rest = sorted(group, key=lambda i: (i.split("/")[0], i in originals, i))
        for item in rest:
            flagged["copy" if item.split("/")[0] == first.split("/")[0] else "leak"].add(item)
    return flagged


@contextlib.contextmanager
def silence() -> Iterator[None]:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        yield


def plant(
    files: list[Path], folder: Path, random: np.random.Generator
) -> tuple[dict[str, str], dict[str, str]]:
    """Fill folders by split and class. It gives each planted id's fault, and each copy's original."""
    shutil.rmtree(folder, ignore_errors=True)
    truth, originals, classes = {}, {}, sorted({file.parent.name for file in files})
    waiting = [files[n] for n in random.permutation(len(files))]

    def put(content: Path | Image.Image, split: str, label: str, fault: str | None = None) -> str:
        item = f"{split}/{label}/{random.integers(16**8):08x}.jpg"
        (folder / item).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path) and content.suffix == ".jpg":
            shutil.copy(content, folder / item)
        else:
            image = opened(content) if isinstance(content, Path) else content
            derived.saved(image, folder / item, quality=int(random.integers(60, 90)))
        truth.update({item: fault} if fault else {})
        return item

    strangers = [sorted(data(name).rglob("*.[jp][pn]g")) for name in STRANGERS]
    for n, edit in zip(range(EACH), itertools.cycle(edits.EDITS.values())):
        for fault, split in (("leak", "val"), ("edited leak", "val"), ("copy", "train")):
            copy = file = waiting.pop()
            if fault == "edited leak":
                copy = edit(opened(file), random)
            elif n % 3:
                copy = ImageOps.scale(opened(file), random.uniform(0.6, 1))
            label = file.parent.name
            originals[put(copy, split, label, fault)] = put(file, "train", label)
        for fault, spoil in SPOILED.items():
            file = waiting.pop()
            put(spoil(opened(file), random), "train", file.parent.name, fault)
        stranger = opened(random.choice(strangers[n % len(strangers)]))
        put(ImageOps.contain(stranger, (256, 256)), "train", random.choice(classes), "outlier")
    for file in [waiting.pop() for _ in range(len(files) // 20 * (len(classes) > 1))]:
        put(file, "train", random.choice([c for c in classes if c != file.parent.name]), "label")
    for n, file in enumerate(waiting):
        put(file, "train" if n % 5 else "val", file.parent.name)
    return truth, originals


def opened(file: Path) -> Image.Image:
    with Image.open(file) as image:
        return image.convert("RGB")


def blurred(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """Out of focus, or shaken, by 0.5% to 2% of its side."""
    radius = max(image.size) * random.uniform(0.005, 0.02)
    if random.random() < 0.7:
        return image.filter(ImageFilter.GaussianBlur(radius))
    side = int(6 * radius) | 1
    line = np.zeros((side, side), np.float32)
    line[side // 2] = 1
    turn = cv2.getRotationMatrix2D((side // 2, side // 2), random.uniform(0, 180), 1)
    kernel = cv2.warpAffine(line, turn, (side, side))
    return Image.fromarray(cv2.filter2D(np.asarray(image), -1, kernel / kernel.sum()))


def blank(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """One colour, with up to a sensor's noise."""
    pixels = random.normal(random.uniform(0, 255, 3), random.uniform(0, 3), (*image.size[::-1], 3))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


STRANGERS = "brodatz", "sorts/scatterplots", "coil", "triplets/materials"
SPOILED = {
    "blurred": blurred,
    "dark": lambda image, random: Image.eval(image, random.uniform(0.05, 0.25).__mul__),
    "blank": blank,
    "tiny": lambda image, random: ImageOps.contain(image, (int(random.integers(16, 80)),) * 2),
}


def false_alarms() -> None:
    rows = []
    for name, folder in {"coil": data("coil"), "products": data("objects/products/photos")}.items():
        with indexed(name, folder, neural=True) as collection:
            tools = ours(collection, {}), cleanvision(folder, {}), cleanlab(collection, {})
            for tool, found in zip(("Ours", "CleanVision", "cleanlab"), tools, strict=True):
                found["copy"] |= found["leak"]  # There are no splits.
                counts = [len(found[kind]) if kind in found else "" for kind in KINDS[2:]]
                rows.append([name, len(collection), tool, *counts])
    table("Findings with no planted fault", ["Set", "Pictures", "", *KINDS[2:]], rows)


def samples(seeds: int = 10) -> None:
    rows = []
    for name in ("corel", "coil"):
        with indexed(name, data(name), neural=True) as collection:
            rows.append([name, *accuracies(collection, seeds)])
    header = ["Set", "Chosen", "Random", "sample", "sample, no neural view"]
    table("Accuracy of the nearest of 5% by DINOv2, with 95% intervals over seeds", header, rows)


def accuracies(collection: semblant.Collection, seeds: int) -> Iterator[object]:
    vectors = collection.vectors(NEURAL[0])
    ids, points = np.array(vectors.ids), normalize(vectors.array)
    labels, count = np.array([Path(item).parent.name for item in ids]), round(len(ids) / 20)

    def accuracy(chosen: list[str]) -> float:
        known = np.isin(ids, chosen)
        nearest = (points[~known] @ points[known].T).argmax(axis=1)
        return float(np.mean(labels[known][nearest] == labels[~known]))

    yield count
    for choose in (
        lambda seed: np.random.default_rng(seed).permutation(ids)[:count],
        lambda seed: [item.id for item in collection.sample(count, seed=seed)],
        lambda seed: [item.id for item in collection.sample(count, seed=seed, views=WHOLE)],
    ):
        found = [accuracy(choose(seed)) for seed in range(seeds)]
        yield f"{np.mean(found):.3f} ± {stats.t.ppf(0.975, seeds - 1) * stats.sem(found):.3f}"


def sampling_time() -> None:
    """On simulated vectors, around 300 centres."""
    random, times = np.random.default_rng(0), defaultdict(list)
    centres = random.standard_normal((300, 384), np.float32)
    for size in (10_000, 100_000):
        vectors = random.choice(centres, size) + random.standard_normal((size, 384), np.float32)
        with new_collection() as collection:
            collection.add_vectors("simulated", [f"{n:06}" for n in range(size)], vectors)
            collection.sample(1)
            for name, count in {"100": 100, "5%": size // 20}.items():
                start = time.process_time()
                collection.sample(count)
                times[name].append(time.process_time() - start)
    rows = [[name, a, b, b / a, at_most(b / a, 10)] for name, (a, b) in times.items()]
    table("CPU seconds of sample", ["Chosen", "Of 10,000", "Of 100,000", "Ratio", "Goal"], rows)
