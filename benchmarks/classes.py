"""`classify`'s calibration, the labels that it doubts, and `outliers` among planted junk."""

import io
from collections.abc import Iterator

import numpy as np
from cleanlab.filter import find_label_issues
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

import semblant
from benchmarks import edits
from benchmarks.common import at_most, data, indexed, new_collection, table, verdict
from benchmarks.fusion import WHOLE, folder_of

SWAPPED, BINS = 0.05, 10
SETS = {"corel": "coil", "coil": "corel", "brodatz": "corel"}
"""Each with the set that its strangers come from."""
PRODUCTS = "objects/products/photos"
PEERS = {"logistic": LogisticRegression(C=10), "neighbours": KNeighborsClassifier(10)}
"""The classifiers whose held-out probabilities cleanlab is given."""


def run() -> None:
    classified, doubted, odd = [], [], []
    for name, other in SETS.items():
        with new_collection() as collection:
            collection.index(data(name), views=WHOLE, jobs=1)
            classified.append(
                [name, *calibration(collection, sorted(data(other).glob("*/*"))[::10])]
            )
            doubted.append([name, *doubts(collection)])
            collection.add(junk())
            found = [outlier.id.startswith("junk/") for outlier in collection.outliers(k=20)]
            odd.append([name, sum(found), verdict(sum(found), 10) if name == "corel" else ""])
    header = ["Set", "Accuracy", "ECE", "Goal", "Uncalibrated: accuracy", "ECE"]
    table("Classes", [*header, "No class fits: its own", "Strangers"], classified)
    table("5% of the labels swapped", ["Set", "Swapped", "Doubted", "Found", "Goal"], doubted)
    table("Ten junk files", ["Set", "In the first twenty", "Goal"], odd)
    rows = []
    for name, folder in ({n: data(n) for n in SETS} | {"products": data(PRODUCTS)}).items():
        with indexed(name, folder, neural=True) as collection:
            rows += [[name, *row] for row in beside_cleanlab(collection)]
    header = ["Set", "Vectors", "Ours", *(f"cleanlab, {name}" for name in PEERS), "Goal"]
    table("Precision and recall for swapped labels", header, rows)


def calibration(collection: semblant.Collection, strangers: list) -> list[object]:
    """Each third of the items is classified with only the others labelled."""
    ids, figures = np.array(collection.ids()), []
    for criterion in ("bayes", "bayes(samples=10)"):
        sure, right, unfit = [], [], []
        for third in range(3):
            asked = ids[third::3].tolist()
            labels = {item: folder_of(item) for item in np.setdiff1d(ids, asked).tolist()}
            found = collection.classify(asked, labels=labels, criterion=criterion)
            sure += found.probabilities.max(axis=1).tolist()
            right += np.equal(found.best, [*map(folder_of, asked)]).tolist()
            unfit += [] if found.fits is None else (~found.fits).tolist()
        bins = (np.array(sure) * BINS).astype(int).clip(max=BINS - 1)
        error = np.abs(np.bincount(bins, np.subtract(sure, right))).sum() / len(ids)
        figures.append((float(np.mean(right)), float(error), unfit))
    (accuracy, error, unfit), fixed = figures
    rejected = float(np.mean(unfit)), float(1 - collection.classify(strangers).fits.mean())
    return [accuracy, error, at_most(error, 0.05), *fixed[:2], *rejected]


def doubts(collection: semblant.Collection) -> list[object]:
    labels, swapped = with_swaps(collection.ids(), 0)
    doubted = [doubt.id for doubt in collection.doubts(labels=labels)]
    found = float(np.isin(swapped, doubted).mean())
    return [len(swapped), len(doubted), found, verdict(found, 0.9)]


def beside_cleanlab(collection: semblant.Collection, seeds: int = 3) -> Iterator[list[object]]:
    """For each neural view, on the same vectors and the same swaps."""
    for view in semblant.NEURAL_VIEWS[:2]:
        vectors, counts = collection.vectors(view), np.zeros((1 + len(PEERS), 3))
        for seed in range(seeds):
            labels, swapped = with_swaps(vectors.ids, seed)
            given = np.unique([*labels.values()], return_inverse=True)[1]
            lists = [[doubt.id for doubt in collection.doubts(labels=labels, views=view)]]
            for peer in PEERS.values():
                odds = cross_val_predict(
                    peer, normalize(vectors.array), given, method="predict_proba"
                )
                lists.append(np.array(vectors.ids)[find_label_issues(given, odds, n_jobs=1)])
            counts += [[np.isin(own, swapped).sum(), len(own), len(swapped)] for own in lists]
        figures = counts[:, :1] / counts[:, 1:].clip(1)
        cells = [f"{precision:.2f}, {recall:.2f}" for precision, recall in figures]
        yield [view, *cells, verdict(round(figures[0, 0], 2), round(figures[1:, 0].max(), 2))]


def with_swaps(ids: list[str], seed: int) -> tuple[dict[str, str], list[str]]:
    """The folders as labels, and the items that have been given another at random."""
    random, labels = np.random.default_rng(seed), {item: folder_of(item) for item in ids}
    names = sorted(set(labels.values()))
    swapped = random.permutation([*labels])[: round(SWAPPED * len(labels))].tolist()
    for item in swapped:
        labels[item] = str(random.choice([name for name in names if name != labels[item]]))
    return labels, swapped


def junk() -> Iterator[tuple[str, Image.Image]]:
    """Simulated: what gets into a folder of photographs by accident."""
    random, size = np.random.default_rng(0), (384, 256)
    with Image.open(sorted(data("ratings/animals/images").iterdir())[0]) as opened:
        photo = opened.convert("RGB").resize(size)
    page, broken = Image.new("RGB", (256, 384), "white"), photo.copy()
    text = "\n".join(f"Line {n} of a letter, with some more words" for n in range(24))
    ImageDraw.Draw(page).text((14, 14), text, "black", ImageFont.load_default(12))
    broken.paste("grey", (0, 30, *size))
    images = {
        "black": Image.new("RGB", size),
        "white": Image.new("RGB", size, "white"),
        "noise": Image.fromarray(random.integers(256, size=(256, 384, 3), dtype=np.uint8)),
        "gradient": Image.linear_gradient("L").resize(size),
        "code": Image.fromarray(random.random((29, 29)) < 0.5).resize((290, 290)),
        "bars": Image.fromarray(np.uint8(255 * np.indices((2, 2, 2)).T.reshape(1, 8, 3))).resize(
            size, 0
        ),
        "letter": page,
        "screenshot": edits.screenshot(photo, random),
        "pocket": photo.filter(ImageFilter.GaussianBlur(40)).point(lambda value: value // 6),
        "cut short": broken,
    }
    for name, image in images.items():
        image.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=85)
        yield f"junk/{name}", Image.open(file)
