"""Reading and searching the words in pictures, beside RapidOCR alone."""

import csv
import functools
import os
import random
import re
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import semblant
from benchmarks.common import ROOT, at_most, data, ms, scratch, seconds, table, typical, verdict
from benchmarks.defaults import COUNT, crowded

PAGES, LOGOS, PLAIN = 50, 100, 60
FONTS = ("DejaVuSans", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral", "DejaVuSans-Bold")
# Width, height and the size of the letters: a phone, a long page on one, two desktops and a scan.
SCREENS = ((1170, 2532, 40), (720, 4800, 24), (1366, 768, 13), (2560, 1440, 15))
SCAN = (1240, 1754, 22)
TURNS = (0, 90, 180, 270, 0)


def run() -> None:
    pages()
    logos()
    without_text()
    hundred_thousand()


@functools.cache
def prose() -> list[str]:
    return re.findall(r"[A-Za-z]+[,.]?", (ROOT / "CONTRIBUTING.md").read_text("utf-8"))


def rare_word(rng: random.Random) -> str:
    return "".join(rng.choice("bcdfghklmnprstvz") + rng.choice("aeiou") for _ in range(4))


def generated() -> Iterator[tuple[str, Path]]:
    """Each has a made-up word in one of its lines. A scan is askew, blurred, noisy and a JPEG."""
    for number in range(PAGES):
        rng, is_scan = random.Random(number), number % 2
        width, height, size = SCAN if is_scan else SCREENS[number // 2 % len(SCREENS)]
        ink, paper = (225, 25) if not is_scan and rng.random() < 0.3 else (30, 245)
        image, word = Image.new("L", (width, height), paper), rare_word(rng)
        font = ImageFont.truetype(f"{get_data_path()}/fonts/ttf/{rng.choice(FONTS)}.ttf", size)
        rows = rng.sample(range(3, height // (2 * size) - 3), rng.randint(1, 12))
        for row in rows:
            words = prose()[(start := rng.randrange(300)) : start + rng.randint(2, 5)]
            words.insert(rng.randint(0, 2), word if row == rows[0] else "and")
            place = rng.randint(width // 20, width // 4), 2 * size * row
            ImageDraw.Draw(image).text(place, " ".join(words), ink, font)
        if is_scan:
            image = image.rotate(rng.uniform(-6, 6), Image.Resampling.BICUBIC, fillcolor=paper)
            noise = np.random.default_rng(number).normal(0, 8, (height, width))
            blurred = np.asarray(image.filter(ImageFilter.GaussianBlur(0.8)))
            image = Image.fromarray((blurred + noise).clip(0, 255).astype(np.uint8))
        file = scratch() / f"page-{number}.{'jpg' if is_scan else 'png'}"
        image.rotate(TURNS[number % len(TURNS)], expand=True).save(file)
        yield word, file


@functools.cache
def peer() -> Callable[[Path], str]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    settings = {"Global.log_level": "critical", "EngineConfig.onnxruntime.intra_op_num_threads": 1}
    engine = RapidOCR(params=settings)
    return lambda file: " ".join(getattr(engine(file), "txts", None) or ())


def compared(sought: Mapping[Path, str]) -> tuple[int, int, float, float]:
    """How many files we find by their words and RapidOCR reads them in, and each one's CPU seconds."""
    files, warm = {str(file): file for file in sought}, next(iter(sought))
    with semblant.open(":memory:") as collection:
        collection.add({"warm": warm}, views="yuv/histogram", annotators="ocr")
        collection.remove("warm")
        peer()(warm)
        start = time.process_time()
        collection.add(files)
        middle = time.process_time()
        texts = {file: re.sub(r"\W", "", peer()(file).lower()) for file in sought}
        times = (middle - start) / len(files), (time.process_time() - middle) / len(files)
        found = 0
        for file, word in sought.items():
            # It must be among as many hits as there are pictures with that word.
            hits = collection.search(ocr=word, k=[*sought.values()].count(word))
            found += str(file) in [hit.id for hit in hits]
    return found, sum(word.lower() in texts[file] for file, word in sought.items()), *times


def pages() -> None:
    found, read, own, theirs = compared({file: word for word, file in generated()})
    table(
        f"{PAGES} generated screenshots and scans",
        ["First by a rare word", "Goal", "RapidOCR reads it", "CPU each", "RapidOCR's"],
        [[found / PAGES, verdict(found / PAGES, 0.98), read / PAGES, ms(own), ms(theirs)]],
    )


def logos() -> None:
    folder = data("objects/logos")
    with (folder / "boxes.csv").open() as file:
        brands = {folder / "photos" / row["photo"]: row["label"] for row in csv.DictReader(file)}
    chosen = random.Random(0).sample(sorted(brands.items()), LOGOS)
    found, read, own, theirs = compared(dict(chosen))
    table(
        f"{LOGOS} photographs of logos",
        ["Found by the brand", "RapidOCR reads it", "CPU each", "RapidOCR's"],
        [[found, verdict(found, read), ms(own), ms(theirs)]],
    )


def without_text() -> None:
    rows = []
    for name in ("corel", "brodatz", "ratings/animals/images"):
        files = sorted(f for f in data(name).rglob("*") if f.suffix in (".jpg", ".png"))
        *_, own, theirs = compared(
            dict.fromkeys(random.Random(0).sample(files, PLAIN // 3), "none")
        )
        rows.append([name, ms(own), ms(theirs), own / theirs, at_most(own / theirs, 0.333)])
    table("Pictures with no text", ["Set", "CPU each", "RapidOCR's", "Ratio", "Goal"], rows)


def hundred_thousand() -> None:
    """The texts are given, not recognised. A search by picture is not traced, which is quicker."""
    rng, words = random.Random(0), prose()
    rare = [rare_word(rng) for _ in range(COUNT)]
    texts = [" ".join([*rng.choices(words, k=40), word]) for word in rare]
    with crowded() as collection:
        ids = collection.ids()
        fields = {name: {"ocr": text} for name, text in zip(ids, texts, strict=True)}
        indexing = seconds(lambda: collection.write(lambda snapshot: snapshot.set_fields(fields)))
        outside = sorted(data("ratings/animals/images").iterdir())[:15]
        by_picture = typical(lambda image: collection.search(image, trace=False), outside)
        queries = {
            "A rare word": rare[:15],
            "The same, misspelt": [f"{word[:3]}x{word[4:]}" for word in rare[:15]],
            "A common word": words[100:115],
            "Three common words": [" ".join(words[n : n + 3]) for n in range(100, 145, 3)],
        }
        times = {
            kind: typical(lambda text: collection.search(ocr=text), own)
            for kind, own in queries.items()
        }
        collection.fields.remove("ocr")  # Other parts use this store.
    table(
        f"{COUNT:,} pictures of 41 words, stored and indexed in {indexing:.1f} s",
        ["Query", "Time", "By picture", "Goal"],
        [[kind, ms(t), ms(by_picture), at_most(t / by_picture, 1)] for kind, t in times.items()],
    )
