"""Maps against scikit-learn's, and the page's frames with 100,000 pictures on one."""

import functools
import shutil
import time
from collections.abc import Callable

import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from sklearn.decomposition import PCA
from sklearn.manifold import MDS, TSNE, trustworthiness

import semblant
from benchmarks.common import data, ms, new_collection, scratch, table
from benchmarks.web import serving
from semblant import Array
from semblant_analysis.mapping.fit import Fit
from semblant_plugins.mappers.classical import classical

STUDIES = (
    "sorts/kinship.csv",
    "sorts/lawson.csv",
    "sorts/scatterplots/sorts.csv",
    "sorts/scenes/train.csv",
    "ratings/animals/dissimilarity.csv",
    "ratings/objects/subjects",
    "triplets/materials/train.csv",
)
COUNT, FEW, SCORED = 100_000, 4000, 3000
SIDE, CELLS = 32, 4
FRAMES = 120

# Each is a function that makes a frame's change, given the frame's number.
MOVES = {
    "Panning the whole map": """(n) => plane.dispatchEvent(
        new KeyboardEvent("keydown", { key: n & 8 ? "ArrowLeft" : "ArrowRight", shiftKey: true }))""",
    "Zooming in 36 times, and out": f"""(n) => plane.dispatchEvent(new WheelEvent("wheel",
        {{ deltaY: n < {FRAMES // 2} ? -30 : 30, clientX: 640, clientY: 400 }}))""",
    "Peer: as many dots by a canvas's `fillRect`": f"""(n) => {{
        const pen = plane.querySelector("canvas").getContext("2d");
        pen.reset();
        for (let i = 0; i < {COUNT}; i++) pen.fillRect((i * 0.618 + n) % 1200, (i * 7.31) % 600, 2, 2);
    }}""",
}


def run() -> None:
    consensus()
    with patches() as collection:
        neighbours(collection)
        frames(collection)


def consensus() -> None:
    rows = []
    with new_collection() as collection:
        for name in STUDIES:
            collection.studies.read(data(name), name)
            given = collection.studies.get(name).distances().matrix
            found, ours = _timed(functools.partial(collection.map, name))
            points, theirs = _timed(functools.partial(_peers_mds, given))
            stresses = found.stress, Fit.of(given, points).stress
            ranks = (_spearman(given, each) for each in (found.points, points))
            rows.append([f"`{name}`", len(given), *stresses, *ranks, f"{ours / theirs:.2f}"])
    header = ["Consensus of", "Items", "Stress-1", "Peer's", "Spearman", "Peer's", "Time ÷ peer's"]
    table("`mds` against scikit-learn's ordinal MDS", header, rows)


def _peers_mds(given: Array) -> Array:
    """From the same start as ours. It takes a distance of zero for unknown."""
    distances = np.nan_to_num(given + 1e-9 * (1 - np.eye(len(given))))
    peer = MDS(metric_mds=False, metric="precomputed", init="classical_mds", n_init=1)
    return peer.fit_transform(distances, init=classical(given, 0) * np.nanmean(given) / 2)


def patches() -> semblant.Collection:
    """Squares of corel's photographs, as pictures and, in the view `cells`, as mean colours."""
    collection = semblant.open(scratch() / "map-patches", create=True)
    if "cells" not in [view["name"] for view in collection.info().views]:
        files, random = sorted(data("corel").rglob("*.jpg")), np.random.default_rng(0)
        cut = []
        for file in files:
            with Image.open(file) as photo:
                small = photo.convert("RGB").reduce(2)
            corners = random.integers(np.subtract(small.size, SIDE), size=(COUNT // len(files), 2))
            cut += [small.crop((x, y, x + SIDE, y + SIDE)) for x, y in corners.tolist()]
        ids = [f"{n:06}" for n in random.permutation(COUNT)]
        collection.add(zip(ids, cut, strict=True), views="yuv/point", previews=True)
        cells = [np.ravel(patch.reduce(SIDE // CELLS)) for patch in cut]
        collection.add_vectors("cells", ids, np.array(cells, dtype=np.float32))
    return collection


def neighbours(collection: semblant.Collection) -> None:
    shutil.rmtree(collection.path / "cache", ignore_errors=True)  # Or a kept map would be timed.
    known = collection.vectors("cells")
    order = np.argsort(known.ids)
    ids, vectors = [known.ids[n] for n in order], known.array[order]

    def ours(mapper: str, count: int) -> Array:
        within = ids[:count] if count < COUNT else None
        options = {"views": "cells", "criterion": "euclidean", "within": within}
        return collection.map(mapper=mapper, **options).points

    systems = {
        (FEW, "`tsne`"): lambda: ours("tsne", FEW),
        (FEW, "scikit-learn's t-SNE"): lambda: TSNE(random_state=0).fit_transform(vectors[:FEW]),
        (COUNT, "`tsne`"): lambda: ours("tsne", COUNT),
        (COUNT, "`mds`"): lambda: ours("mds", COUNT),
        (COUNT, "scikit-learn's PCA"): lambda: PCA(2).fit_transform(vectors),
    }
    rows, given = [], squareform(pdist(vectors[:SCORED]))
    for (count, name), work in systems.items():
        points, took = _timed(work)
        trust = trustworthiness(given, points[:SCORED], n_neighbors=10, metric="precomputed")
        stress = Fit.of(given, points[:SCORED]).stress
        rows.append([f"{count:,}", name, trust, stress, f"{took:.1f} s"])
    header = ["Patches", "System", "Trustworthiness", "Stress-1", "Time"]
    table(f"Maps of corel's patches, scored on {SCORED:,} of them", header, rows)


def frames(collection: semblant.Collection) -> None:
    with serving(collection.path) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(600_000)
        page.goto(f"{url}/#/map?view=cells")
        page.locator(".plane").wait_for()
        _wait_for_pictures(page)
        rows = [[name, *_frames(page, move)] for name, move in MOVES.items()]
    header = [
        "With 100,000 pictures",
        "Main thread, each frame",
        "Frame, median",
        "95th percentile",
    ]
    table("Frames in Chromium, with no GPU. At 60 a second, one takes 16.7 ms", header, rows)


def _wait_for_pictures(page: Page) -> None:
    arrived = []
    page.on("requestfinished", lambda request: arrived.append("/picture" in request.url))
    seen = 0
    while not seen or seen < sum(arrived):
        seen = sum(arrived)
        page.wait_for_timeout(2000)


def _frames(page: Page, move: str) -> list[str]:
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    starts = page.evaluate(f"""async () => {{
        const [plane, starts] = [document.querySelector(".plane"), []];
        for (let n = 0; n < {FRAMES}; n++) {{
            starts.push(await new Promise(requestAnimationFrame));
            ({move})(n);
        }}
        return starts;
    }}""")
    metrics = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
    session.detach()
    between = np.percentile(np.diff(starts) / 1000, [50, 95])
    return [*map(ms, [metrics["TaskDuration"] / FRAMES, *between])]


def _timed(work: Callable[[], object]) -> tuple:
    """With the CPU time that it took. There is one thread."""
    start = time.process_time()
    return work(), time.process_time() - start


def _spearman(given: Array, points: Array) -> float:
    return spearmanr(squareform(given, checks=False), pdist(points), nan_policy="omit").statistic
