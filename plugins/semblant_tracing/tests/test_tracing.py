"""`trace`, and the sources that a plain search puts first."""

import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw, ImageFilter, ImageOps

import pictures
import semblant
from pictures import poster
from semblant import InputError
from semblant.storage.manifest import Manifest
from semblant_drawing import sheets
from semblant_plugins import indexes
from semblant_plugins.criteria.vote import KernelVote
from semblant_plugins.densities import kernel
from semblant_plugins.keypoints import inverted_file
from semblant_plugins.keypoints.samples import Points
from semblant_tracing import sources

WIDTH, HEIGHT = SIZE = 256, 192
CORNERS = np.array([[0, 0], [WIDTH, 0], [WIDTH, HEIGHT], [0, HEIGHT]], dtype=float)


def slow(*values, **options):
    """A further case of what another case checks in the quick run."""
    return pytest.param(*values, marks=pytest.mark.slow, **options)


def plain(seed):
    """A painting with no corner."""
    bands = np.random.default_rng(seed).integers(40, 220, (12, 1, 3), np.uint8)
    return Image.fromarray(bands).resize(SIZE, Image.Resampling.NEAREST).filter(ImageFilter.BLUR)


def placed(image, corners, ground=None):
    ground = np.array(ground or pictures.scene(900, (640, 480)))
    warp = cv2.getPerspectiveTransform(np.float32(CORNERS - 0.5), np.float32(corners) - 0.5)
    cv2.warpPerspective(
        np.asarray(image), warp, ground.shape[1::-1], ground, borderMode=cv2.BORDER_TRANSPARENT
    )
    return Image.fromarray(ground)


def turned(degrees):
    moved = (CORNERS - CORNERS.mean(axis=0)) @ (1, 1j) * np.exp(1j * np.deg2rad(degrees))
    return np.c_[moved.real + 320, moved.imag + 240]


def seen(seed, *, camera=0, subject=0):
    """A subject before a far wall. It is nearer, so it shifts three times as far as the camera moves."""
    view = poster(seed, (320, HEIGHT)).crop((32 + camera, 0, 32 + camera + WIDTH, HEIGHT))
    view.paste(poster(seed + 1, (90, 100)), (80 + subject - 3 * camera, 50))
    return view


def exposed(image, seed=0):
    """With a lens's slight distortion and grain, as no two photographs share them."""
    y, x = np.indices(image.size[::-1], np.float32)
    x, y = x + 0.5 * np.sin(y / 25 + seed), y + 0.5 * np.sin(x / 25 + seed)
    pixels = cv2.remap(np.asarray(image), x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    grain = np.random.default_rng(seed).normal(0, 3, pixels.shape)
    return Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))


def captioned(image):
    image = image.copy()
    ImageDraw.Draw(image).text((60, 70), "A caption", font_size=32, stroke_width=2, stroke_fill=0)
    return image


def with_sticker(image):
    image = image.copy()
    image.paste(ImageOps.colorize(poster(98, (90, 100)).convert("L"), "red", "yellow"), (80, 50))
    return image


def bent(image):
    y, x = np.indices(image.size[::-1], np.float32)
    pixels = cv2.remap(np.asarray(image), x, y + 3 * np.cos(x / 45), cv2.INTER_LINEAR)
    return Image.fromarray(pixels)


def verdicts(matches):
    return [(match.id, match.verdict) for match in matches]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("tracing")
    for n in range(12):
        pictures.save(poster(n), root / "items" / f"posters/{n}.png")
    for n in range(3):
        pictures.save(plain(50 + n), root / "items" / f"plain/{n}.png")
    return root


@pytest.fixture
def few(root):
    """A folder of three of the posters, for a test that needs a store of its own."""
    others = shutil.ignore_patterns("plain", "[04-9].png", "1?.png")
    return shutil.copytree(root / "items", Path("own"), ignore=others)


@pytest.fixture(scope="module")
def wall(root, registry):
    with semblant.open(root / "store", create=True, registry=registry) as collection:
        collection.index(root / "items", jobs=1)
        yield collection


PLACES = {
    "in a screenshot": CORNERS + np.array([300, 200]),
    "enlarged": CORNERS * 2.2 + 20,
    "turned": turned(37),
    "upside down": turned(180),
    "squashed": CORNERS * (1.5, 1.0) + 60,
    "in perspective": np.array([[120, 90], [470, 130], [450, 340], [140, 400]]),
    "cropped": CORNERS * 4.5 - (300, 200),
    "overlapping": CORNERS * 1.6 + (380, 230),
}
QUICK_PLACES = {("turned", True), ("in perspective", False), ("cropped", False)}


@pytest.mark.parametrize(
    ("place", "mirrored"),
    [case if case in QUICK_PLACES else slow(*case) for case in product(PLACES, [False, True])],
)
def test_a_source_is_found_with_its_corners(wall, place, mirrored):
    corners = PLACES[place][[1, 0, 3, 2]] if mirrored else PLACES[place]
    [match] = wall.trace(placed(poster(3), corners))
    assert (match.rank, match.id, match.verdict) == (1, "posters/3.png", "source")
    assert (match.path.name, match.mirrored) == ("3.png", mirrored)
    assert np.abs(match.corners - corners).max() < 0.015 * np.ptp(corners)


@pytest.mark.parametrize(
    "change",
    [
        slow(ImageOps.grayscale),
        lambda image: image.point(lambda value: 40 + 120 * (value / 255) ** 0.6),
        lambda image: image.paste("white", (0, 150, WIDTH, 185)) or image,
        slow(lambda image: Image.blend(image, poster(99), 0.2)),
    ],
    ids=["grey", "graded", "captioned", "watermarked"],
)
def test_other_colours_and_marks_leave_it_a_source(wall, change):
    assert verdicts(wall.trace(change(poster(5)))) == [("posters/5.png", "source")]


def test_every_source_in_a_collage_is_reported(wall):
    collage = None
    for n, corner in ((1, (20, 20)), (4, (340, 40)), (9, (150, 260))):
        collage = placed(poster(n), CORNERS + corner, collage)
    assert sorted(verdicts(wall.trace(collage))) == [(f"posters/{n}.png", "source") for n in "149"]


def test_a_picture_comes_before_a_cleaner_cutout_of_it(empty):
    whole = poster(6)
    pictures.save(whole.crop((50, 40, 190, 150)), Path("own/cutout.png"))
    whole.save("own/whole.jpg", quality=60)
    empty.index("own", jobs=1)
    assert verdicts(empty.trace(whole)) == [("whole.jpg", "source"), ("cutout.png", "source")]
    assert empty.search(placed(whole, turned(20)))[0].id == "whole.jpg"


def test_a_picture_comes_before_the_one_that_it_lies_on(wall):
    query = placed(poster(3), turned(10), poster(4).resize((640, 480)))
    assert verdicts(wall.trace(query)) == [("posters/3.png", "source"), ("posters/4.png", "source")]


def test_a_shared_logo_is_only_related(wall):
    other = poster(99)
    other.paste(poster(2).crop((20, 20, 140, 120)), (20, 20))
    found = wall.trace(other)
    assert verdicts(found) == [("posters/2.png", "related")]
    assert "may not be the source" in found.notes()[0]
    assert [hit.id for hit in wall.search(other)] == pictures.ids(wall.search(other, trace=False))


@pytest.fixture(scope="module", params=["files", slow("previews")])
def scenes(request, tmp_path_factory, registry):
    root = tmp_path_factory.mktemp("scenes")
    pictures.save(seen(20), root / "items/whole.png")
    pictures.save(seen(30).crop((30, 20, 226, 172)), root / "items/cutout.png")
    with semblant.open(root / "store", create=True, registry=registry) as collection:
        collection.index(root / "items", views="keypoints/kernel", jobs=1)
        if request.param == "previews":
            shutil.rmtree(root / "items")
        yield collection


@pytest.mark.parametrize(
    "retake",
    [seen(20, camera=4), seen(20, subject=15), with_sticker(seen(20, camera=25))],
    ids=["from another place", "the subject has moved", "more of the scene, and another subject"],
)
def test_another_photograph_of_the_scene_is_only_related(scenes, retake):
    assert verdicts(scenes.trace(exposed(retake))) == [("whole.png", "related")]


@pytest.mark.parametrize("change", [captioned, with_sticker, bent])
@pytest.mark.parametrize("on_a_wall", [False, slow(True)])
def test_a_photograph_of_a_covered_or_bent_print_is_no_retake(scenes, change, on_a_wall):
    copy = change(seen(20))
    query = exposed(placed(copy, turned(10)) if on_a_wall else copy)
    assert verdicts(scenes.trace(query)) == [("whole.png", "source")]


def jar(turn):
    """On a plain backdrop. Its label goes round with it, and it is not quite round."""
    image = Image.new("RGB", SIZE, "white")
    angles = np.linspace(0, 2 * np.pi, 360)
    rim = 128 + 110j + (72 + 2.5 * np.sin(23 * angles + 2 * turn)) * np.exp(1j * angles)
    ImageDraw.Draw(image).polygon([(z.real, z.imag) for z in rim], "sienna")
    image.paste(poster(turn).crop((0, 0, 70, 40)), (93, 100))
    return image


def test_an_outline_alone_makes_no_source_of_a_lone_object(empty):
    pictures.save(jar(1), Path("own/jar.png"))
    empty.index("own", jobs=1)
    assert verdicts(empty.trace(ImageOps.scale(jar(1), 1.5))) == [("jar.png", "source")]
    assert "source" not in {match.verdict for match in empty.trace(jar(2))}


def test_the_captioned_original_of_a_cutout_is_no_retake(scenes):
    assert verdicts(scenes.trace(captioned(seen(30)))) == [("cutout.png", "source")]


@pytest.mark.parametrize(
    "stranger",
    [poster(99), plain(99), Image.new("RGB", SIZE, "white"), Image.new("L", (1, 1))],
    ids=["poster", "plain", "blank", "one pixel"],
)
def test_a_stranger_has_no_match(wall, stranger):
    found = wall.trace(stranger)
    assert (found.to_json(), found.notes()) == ([], ["No match for 'image-1'."])


def test_a_picture_with_no_keypoints_falls_back_on_the_other_views(wall):
    query = plain(51).resize((200, 150))
    assert not wall.search(query)[0].verdict
    [match] = wall.trace(query)
    assert (match.id, match.verdict) == ("plain/1.png", "source")
    assert np.abs(match.corners - CORNERS * 200 / WIDTH).max() < 6


@pytest.mark.parametrize("seeds", [[90], slow(range(91, 98))])
def test_stripes_that_partly_agree_are_no_match(wall, seeds):
    assert wall.trace([plain(seed) for seed in seeds]) == []


def test_corners_are_in_the_pixels_of_a_large_upright_query(wall, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    query = placed(poster(3), PLACES["in a screenshot"]).resize((2560, 1920))
    query.transpose(Image.Transpose.ROTATE_90).save("phone.jpg", exif=exif)
    [match] = wall.trace("phone.jpg")
    assert np.abs(match.corners - 4 * PLACES["in a screenshot"]).max() < 8


@pytest.mark.slow
def test_an_item_does_not_find_itself_and_within_narrows_the_search(wall):
    assert wall.trace("posters/3.png") == []
    assert wall.trace(poster(3), within="plain") == []


def test_a_scanned_negative_is_traced_to_its_positive(wall):
    light = (np.asarray(poster(4), float) + 20) / 275
    film = Image.fromarray((light**-0.6 / 4.9 * (250, 170, 110)).astype(np.uint8))
    match = wall.trace(placed(film, turned(3), Image.new("RGB", (640, 480), (250, 170, 110))))[0]
    assert (match.id, match.verdict) == ("posters/4.png", "source")
    np.testing.assert_allclose(match.corners, turned(3), atol=3)


@pytest.mark.slow
def test_a_folder_of_queries(wall, tmp_path):
    for name, seed in {"a": 1, "b": 99, "c": 7}.items():
        pictures.save(placed(poster(seed), turned(20)), tmp_path / f"asked/{name}.jpg")
    found = wall.trace("asked")
    assert [(m.query, m.rank, m.id) for m in found] == [
        ("asked/a.jpg", 1, "posters/1.png"),
        ("asked/c.jpg", 1, "posters/7.png"),
    ]
    assert found.unmatched == ["asked/b.jpg"]


def test_items_with_no_file_are_judged_by_their_thumbnails(empty):
    empty.add({str(n): poster(n) for n in range(3)})
    assert verdicts(empty.trace(placed(poster(2), turned(30)))) == [("2", "source")]
    other = poster(99)
    other.paste(poster(2).crop((20, 20, 140, 120)), (20, 20))
    assert verdicts(empty.trace(other)) == [("2", "related")]


def test_a_file_that_has_changed_is_not_taken_for_the_item(empty, few):
    empty.index(few / "posters", jobs=1)
    poster(99).save(few / "posters/2.png")
    assert verdicts(empty.trace(poster(2))) == [("2.png", "source")]
    assert empty.trace(poster(99)) == []


def test_a_collection_with_no_keypoints_names_the_command_that_adds_them(empty, few):
    empty.index(few, views="yuv/histogram", jobs=1)
    with pytest.raises(InputError, match="`semblant index --view keypoints/kernel`"):
        empty.trace(poster(3))
    assert empty.search(poster(3))[0].verdict is None
    empty.index(views="keypoints/kernel", jobs=1)
    assert verdicts(empty.trace(poster(3))) == [("posters/3.png", "source")]


@pytest.mark.slow
@pytest.mark.parametrize(
    "views",
    [
        slow(["keypoints(points=200)/kernel"]),
        ["keypoints(points=200)/kernel", "keypoints(points=300)/kernel", "yuv/histogram"],
    ],
)
def test_keypoints_with_other_settings_serve(empty, few, views):
    empty.index(few, views=views, jobs=1)
    assert verdicts(empty.trace(poster(3))) == [("posters/3.png", "source")]
    assert empty.trace(poster(99)) == []


@pytest.mark.slow
def test_shards_give_the_matches_of_one_store(wall, registry):
    wall.split("shards", 3)
    queries = [placed(poster(3), turned(37)), plain(51), poster(99)]
    with semblant.Shards("shards", registry=registry) as shards:
        assert shards.trace(queries).to_json() == wall.trace(queries).to_json()
        assert shards.search(queries[0])[0].verdict == "source"


@pytest.fixture
def indexed(wall, root, registry, monkeypatch):
    """A copy of the wall, as if it were large."""
    monkeypatch.setattr(inverted_file, "LARGE", 1)
    monkeypatch.setattr(indexes, "FEWEST", 1)
    with semblant.open(shutil.copytree(root / "store", "copy"), registry=registry) as copy:
        yield copy


@pytest.mark.parametrize("watermark", [2, None], ids=["newest", "all"])
def test_an_inverted_file_on_disk_gives_the_same_votes(wall, request, monkeypatch, watermark):
    asked = {"images": placed(poster(3), turned(37)), "views": "keypoints/kernel", "k": 15}
    expected, indexed = wall.search(**asked), request.getfixturevalue("indexed")
    if watermark:
        monkeypatch.setattr(Manifest, "cache_watermark", watermark)
    indexed.prepare()
    found = indexed.search(**asked)
    assert (found, found.caveats) == (expected, [])
    assert list(indexed.path.glob("cache/*-words-*"))


def test_a_vote_counts_every_bit_of_a_signature_and_none_of_a_pose():
    """One point asks. The items differ from it in its least certain bit, and in more and more."""
    signs = np.random.default_rng(0).choice([-1.0, 1.0], 72) * np.r_[np.ones(12), 0.1, np.ones(59)]
    flipped = np.tile(signs, (22, 1))
    flipped[:, 12] *= -1
    flipped[:, 40:61] *= np.where(np.tri(22, 21, -1), -1, 1)
    poses = np.tile(np.array([7, 255], np.uint8), (22, 1))
    models = {"codes": kernel.codes_of(flipped), "poses": poses}
    vote, zero = KernelVote(flips=1), np.zeros(1, int)
    block = vote.prepare({n: semblant.Ragged(np.arange(23), v) for n, v in models.items()}, {})
    probes = vote._probes(Points(zero, zero, zero, signs[None]), np.empty(0, np.uint32))
    assert vote._matches(probes, block)[2].tolist() == [*range(1, vote.radius)]


@pytest.mark.slow
def test_a_very_large_collection_is_traced_by_its_rarest_words(indexed, monkeypatch):
    monkeypatch.setattr(sources, "VERY_LARGE", len(indexed))
    indexed.prepare()
    query = placed(poster(3), turned(37))
    hits = indexed.search(query)
    assert (hits[0].verdict, hits.caveats) == ("source", [])
    assert hits.pipeline.tracing.first_stage.startswith("rare-words")
    assert indexed.search(query, exact=True).pipeline.tracing.first_stage is None
    asked = {"views": "keypoints/kernel", "k": 1}
    few = indexed.search(query, **asked, first_stage="rare-words(entries=300, depth=2)")
    assert few == indexed.search(query, **asked)


@pytest.fixture(scope="module")
def unlike_its_source():
    grey = ImageOps.grayscale(poster(3)).convert("RGB")
    return placed(grey, turned(100), poster(99).resize((640, 480)))


def test_a_plain_search_puts_a_source_first_and_marks_it(wall, unlike_its_source):
    query = unlike_its_source
    untraced, hits = wall.search(query, trace=False, k=15), wall.search(query, k=15)
    assert untraced[0].id != "posters/3.png"
    assert [hit.verdict for hit in hits] == ["source"] + [None] * 14
    assert pictures.ids(hits) == ["posters/3.png"] + [
        hit.id for hit in untraced if hit.id != "posters/3.png"
    ]
    assert {h.id: h.distance for h in hits} == {h.id: h.distance for h in untraced}
    assert hits[0].distance > hits[1].distance


@pytest.mark.parametrize(
    "options", [{"rerank": False}, {"views": "yuv/histogram"}, {"fusion": "rrf"}]
)
def test_a_source_from_past_the_last_hit_has_its_own_distance(wall, unlike_its_source, options):
    [hit] = wall.search(unlike_its_source, k=1, trace=True, **options)
    untraced = wall.search(unlike_its_source, k=15, trace=False, **options)
    assert hit.id == "posters/3.png" != untraced[0].id
    assert hit.distance == pytest.approx(next(h.distance for h in untraced if h.id == hit.id))


@pytest.mark.slow
def test_pages_limits_and_runs_follow_the_order_and_not_the_distances(wall, unlike_its_source):
    hits = wall.search(unlike_its_source, k=6)
    pages = [wall.search(unlike_its_source, k=2, offset=start) for start in (0, 2, 4)]
    assert [hit for page in pages for hit in page] == hits
    assert wall.search(unlike_its_source, max_distance=hits[1].distance) == hits[:2]
    assert wall.search(unlike_its_source, max_distance=hits[1].distance / 2) == []
    scores = [float(line.split()[4]) for line in hits.to_trec().splitlines()]
    assert (np.diff(np.float32(scores)) < 0).all()
    assert scores[2:] == [-hit.distance for hit in hits[2:]]


def test_an_evaluation_ranks_a_source_first(wall, unlike_its_source):
    pictures.save(unlike_its_source, Path("asked/q.png"))
    Path("qrels").write_text("q.png 0 posters/3.png 1\n")
    [row] = wall.evaluate(queries="asked", qrels="qrels", fused=True).rows()
    assert row["map"] == 1


@pytest.mark.slow
def test_the_stage_is_a_part_of_the_pipeline(wall, unlike_its_source):
    hits = wall.search(unlike_its_source)
    assert wall.search(unlike_its_source, pipeline=hits.pipeline.to_json()) == hits
    untraced = replace(hits.pipeline, tracing=None)
    assert wall.search(unlike_its_source, pipeline=untraced) == wall.search(
        unlike_its_source, trace=False
    )


def test_without_the_plugin_a_search_works_and_only_tracing_is_refused(wall, unlike_its_source):
    with semblant.open(wall.path, registry=semblant.Registry(disabled="tracing")) as bare:
        assert bare.search(unlike_its_source) == wall.search(unlike_its_source, trace=False)
        assert not hasattr(bare, "trace")
        for options in ({"trace": True}, {"pipeline": wall.plan()}):
            with pytest.raises(semblant.PluginError, match="enable the plugin tracing"):
                bare.search(unlike_its_source, **options)
        with pytest.raises(semblant.PluginError, match="enable the plugin tracing"):
            bare.duplicates(edited=True)


def test_locate_boxes_a_turned_crop_in_its_source(wall):
    crop = poster(6).crop((40, 30, 190, 150)).transpose(Image.Transpose.ROTATE_90)
    hits = wall.search(crop, locate=True)
    assert (hits[0].id, hits[0].contains, hits.found) == ("posters/6.png", True, True)
    assert hits[0].box == pytest.approx((40, 30, 150, 120), abs=2)


def test_a_source_of_a_piece_stays_behind_the_picture_that_contains_the_part(empty, monkeypatch):
    whole = poster(6)
    part, piece = whole.crop((40, 30, 220, 170)), whole.crop((50, 40, 150, 140))
    empty.add({"whole": whole, "piece": piece} | {f"other {n}": poster(n) for n in range(5)})
    # As when the part holds too few of a large picture's keypoints: item 0 is not traced.
    found = sources.with_verdicts
    monkeypatch.setattr(
        sources, "with_verdicts", lambda r: {n: p for n, p in found(r).items() if n}
    )
    hits = empty.search(part, part=True, k=2)
    assert [(hit.id, hit.contains, hit.verdict) for hit in hits] == [
        ("whole", True, None),
        ("piece", False, "source"),
    ]


def test_a_search_that_chooses_its_stages_is_traced_only_if_asked(wall):
    assert wall.plan().tracing == wall.plan(views="yuv/histogram", trace=True).tracing is not None
    assert wall.plan(views="yuv/histogram").tracing is wall.plan("posters/3.png").tracing is None
    with pytest.raises(InputError, match="leave out --trace"):
        wall.search([poster(1), poster(2)], trace=True)


@pytest.mark.slow
def test_the_sheet_outlines_a_source_unlike_a_related_picture(wall):
    def count(sheet, colour):
        return (np.asarray(sheet.convert("RGB")) == ImageColor.getrgb(colour)).all(axis=2).sum()

    other = poster(99)
    other.paste(poster(2).crop((20, 20, 140, 120)), (20, 20))
    source, related = (wall.trace(query).sheet() for query in (poster(2), other))
    assert count(source, sheets._MARK) > 500 > 5 > count(related, sheets._MARK)
    assert count(related, sheets._GUESS) > 200 > 5 > count(source, sheets._GUESS)


@pytest.mark.slow
def test_a_trace_says_when_its_view_lacks_items(collection):
    def stop_half_way(task, done, total):
        if total > done >= 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        collection.index(views="keypoints/kernel", jobs=1, progress=stop_half_way)
    [caveat] = collection.trace(poster(0)).caveats
    assert "of 12 images, so a source among the others may be missed" in caveat
    collection.index(jobs=1)
    assert collection.trace(poster(0)).caveats == []
