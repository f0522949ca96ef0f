import io
import os
import shutil
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import semblant
from pictures import poster, save
from semblant_videos import footage
from semblant_videos.video import Video

SIZE = 256, 192
VIEWS = ["yuv/histogram"]


def film(path, shots, *, start=0, rate=5, prepare=None, **options):
    """`shots` are seeds, each shown for a second, or pairs of a seed and its seconds."""
    Path(path).parent.mkdir(exist_ok=True)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("libx264", 25, {"preset": "ultrafast", "g": "4"})
        stream.width, stream.height, stream.time_base = *SIZE, Fraction(1, 25)
        if prepare:
            prepare(stream)
        for seed, seconds in (shot if isinstance(shot, tuple) else (shot, 1) for shot in shots):
            picture = Image.new("RGB", SIZE) if seed is None else poster(seed)
            for step in range(max(1, round(seconds * rate))):
                frame = av.VideoFrame.from_image(picture)
                frame.pts = round((start + (step / rate if rate else 0)) * 25)
                container.mux(stream.encode(frame))
            start += seconds
        container.mux(stream.encode())
    return Path(path).absolute()


def kept(path):
    return {
        float(name[5:]): Image.open(io.BytesIO(data)) for name, data in Video().parts(str(path))
    }


def error(image, expected):
    assert image.size == expected.size
    return np.abs(np.asarray(image, float) - np.asarray(expected)).mean()


def shots(collection, where=None):
    found = collection.items(where=where)
    return [(item.path.name, int(item.time)) for item in found if item.time is not None]


@pytest.fixture
def library(empty):
    film("library/a.mp4", [1, 2, 3])
    save(poster(9), Path("library/photo.png"))
    empty.index("library", views=VIEWS, videos=True, jobs=1)
    empty.fields.set({empty.items()[1].id: {"mark": "x"}})
    return empty


@pytest.fixture
def no_decoding(monkeypatch):
    return lambda: monkeypatch.setattr(footage, "opened", lambda _: pytest.fail("decoded"))


def test_each_shot_has_a_frame_a_long_one_has_more_and_a_blank_one_has_none():
    frames = kept(film("a.mp4", [1, None, (2, 0.4), (3, 11)]))
    seeds = [min((1, 2, 3), key=lambda n: error(frame, poster(n))) for frame in frames.values()]
    assert seeds == [1, 2, 3, 3, 3]
    assert np.searchsorted([1, 2, 2.4], [*frames], "right").tolist() == [0, 2, 3, 3, 3]
    assert len(kept(film("blank.mp4", [None]))) == 1


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_times_count_from_the_start_and_each_frame_can_be_read_again(name):
    path = str(film(name, [1, 2, 3], start=0 if name == "a.avi" else 100))
    found = [*Video().parts(path)]
    assert [int(float(fragment[5:])) for fragment, _ in found] == [0, 1, 2]
    assert all(Video().read(path, fragment) == data for fragment, data in found)


def test_a_frame_that_stays_on_the_screen_is_kept_however_soon_it_came():
    frames = kept(film("a.mkv", [(1, 0.04), (2, 30), (3, 1)], rate=0))
    assert error(frames[0.04], poster(2)) < 9
    assert error(frames[30.04], poster(3)) < 9


@pytest.mark.parametrize(
    ("degrees", "mirrored"), [(90, False), (-90, False), (0, True), (90, True)]
)
def test_frames_are_upright(degrees, mirrored):
    path = film("a.mp4", [1], prepare=lambda s: s.set_display_rotation(degrees, hflip=mirrored))
    expected = poster(1).rotate(degrees, expand=True)
    expected = expected.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else expected
    assert error(*kept(path).values(), expected) < 9


def test_anamorphic_pixels_are_made_square():
    path = film("a.mp4", [1], prepare=lambda s: setattr(s, "sample_aspect_ratio", Fraction(3, 2)))
    assert error(*kept(path).values(), poster(1).resize((384, 192))) < 9


@pytest.mark.parametrize(("transfer", "coded"), [(16, 0.38), (18, 0.38)])
def test_hdr_grey_is_shown_at_its_brightness(transfer, coded):
    """By ITU-R BT.2408, a grey card is at 38% in both PQ and HLG: 26 nits, where white has 203."""
    with av.open("a.mkv", "w") as container:
        stream = container.add_stream("ffv1", 25, width=64, height=48, pix_fmt="yuv420p10le")
        frame = av.VideoFrame.from_ndarray(
            np.full((48, 64, 3), coded * 65535, np.uint16), "rgb48le"
        )
        frame = frame.reformat(format="yuv420p10le")
        for own in (frame, stream.codec_context):
            own.color_trc, own.color_primaries = transfer, 9
        container.mux([*stream.encode(frame), *stream.encode()])
    [picture] = kept("a.mkv").values()
    assert np.asarray(picture).mean() == pytest.approx(100.5, abs=2)


def test_colours_follow_the_videos_own_matrix():
    """These numbers are ITU-R BT.709's for 75% green."""
    planes = np.repeat(np.uint8([133, 63, 52]), 64 * 48).reshape(3, 48, 64)
    with av.open("a.mkv", "w") as container:
        stream = container.add_stream("ffv1", 25, width=64, height=48, pix_fmt="yuv444p")
        frame = av.VideoFrame.from_ndarray(planes, "yuv444p")
        frame.colorspace = stream.codec_context.colorspace = 1
        container.mux([*stream.encode(frame), *stream.encode()])
    [picture] = kept("a.mkv").values()
    assert picture.getpixel((9, 9)) == pytest.approx((0, 191, 0), abs=3)


@pytest.mark.slow
def test_a_new_video_is_seen_by_a_watch(library):
    reports = library.watch(jobs=1)
    next(reports)
    os.rename(film("elsewhere/b.mp4", [4, 5]), "library/b.mp4")
    assert next(report.added for report in reports if report.added) == 2
    reports.close()


def test_without_the_switch_videos_are_counted_and_the_switch_is_named(empty):
    named = film("other/b.mp4", [1])
    film("library/a.mkv", [1])
    report = empty.index(["library", named], views=VIEWS, jobs=1)
    assert (report.switches, report.failed, len(empty)) == ({"videos": 2}, [], 0)
    assert "2 files, add --videos" in report.notes()[-1]


def test_reports_give_the_file_and_the_time(library):
    hits, path = library.search(poster(2), k=1), Path("library/a.mp4").absolute()
    for report, row in ((hits, 0), (library.items(), 1)):
        assert (report[row].path, int(report[row].time), report[row].page) == (path, 1, None)
        assert report.to_json()[row]["path"] == str(path)
        assert report.to_json()[row]["time"] == report[row].time
        assert report.tables()[0][row]["time"].startswith("0:00:01.")
    [copy] = hits.copy_to("copies")
    assert (copy.suffix, error(Image.open(copy), poster(2)) < 9) == (".jpg", True)


def test_hits_are_grouped_by_video_and_k_is_still_filled(library):
    film("library/long.mp4", [(5, 100)], rate=0.2)
    library.index(jobs=1)
    names = [hit.path.name for hit in library.search(poster(5), k=3)]
    assert (names[0], sorted(names)) == ("long.mp4", ["a.mp4", "long.mp4", "photo.png"])
    assert [hit.path.name for hit in library.search(poster(5), k=1, offset=1)] == names[1:2]
    assert len(library.search(poster(5), within="library/a.mp4", group=False)) == 3


@pytest.mark.slow
def test_a_still_and_a_clip_are_traced_to_their_moment(library):
    library.index(views="keypoints/kernel", jobs=2)
    for query in (poster(3).rotate(8), film("clip.mkv", [None, 3])):
        [match] = library.trace(query)
        assert (match.path.name, int(match.time), match.verdict) == ("a.mp4", 2, "source")
        assert int(library.search(query)[0].time) == 2


@pytest.mark.parametrize("views", [VIEWS, pytest.param("keypoints/kernel", marks=pytest.mark.slow)])
@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_clip_is_found_whatever_it_opens_on(library, views, is_indexed):
    clip = film("library/clip.mkv" if is_indexed else "clip.mkv", [20, None, 3, 21])
    library.index(views=views, jobs=1)
    hit = next(hit for hit in library.search(clip) if hit.path != clip)
    assert (hit.path.name, int(hit.time)) == ("a.mp4", 2)


def test_a_damaged_clip_is_named(library):
    Path("clip.mp4").write_bytes(b"no video")
    with pytest.raises(semblant.ImageError, match=r"clip\.mp4: it is damaged"):
        library.search("clip.mp4")


def test_a_name_may_hold_a_fragment_but_not_end_in_one(empty):
    film("b#page=2/a#time=1.mp4", [1])
    save(poster(2), Path("b#page=2/c#page=2.png"))
    empty.index("b#page=2", views=VIEWS, videos=True, jobs=1)
    found = [(item.path.name, item.time is None, item.page) for item in empty.items()]
    assert found == [("a#time=1.mp4", False, None), ("c#page=2.png", True, None)]
    shutil.copy("b#page=2/c#page=2.png", "c.png#page=2")
    with pytest.raises(semblant.InputError, match="rename it"):
        empty.index("c.png#page=2")
    assert empty.index(jobs=1).unchanged == 2


@pytest.mark.parametrize("lacking", ["plugin", "extra"])
def test_a_video_that_is_renamed_while_none_can_be_read_loses_nothing(library, lacking):
    os.rename("library/a.mp4", "library/b.mov")
    library.close()
    registry = semblant.Registry(disabled="videos" if lacking == "plugin" else ())
    with pytest.MonkeyPatch.context() as patch, semblant.open("store", registry=registry) as own:
        patch.setattr(Video, "is_installed", False)
        assert own.index(jobs=1).removed == 0
    with semblant.open("store") as collection:
        assert collection.index(jobs=1).moved == 3
        assert shots(collection, "mark == 'x'") == [("b.mov", 1)]


def test_a_frames_judgements_follow_a_rename_and_an_edit(library):
    Path("sorts.csv").write_text(
        "subject,item,group\n" + "".join(f"ann,{id},x\n" for id in library.ids()[1:])
    )
    library.studies.read("sorts.csv", "pilot")
    os.rename("library/a.mp4", "library/b.mp4")
    library.index(jobs=1)
    film("library/b.mp4", [7, 8, 2, 3], rate=4)
    library.index(jobs=1)
    assert sorted(library.studies.get("pilot").with_images().items) == library.ids()[2:]


@pytest.mark.parametrize("is_frame", [True, False])
def test_a_frame_that_is_only_related_comes_first_and_a_photograph_does_not(library, is_frame):
    with library.snapshot() as snapshot:
        frame, *_, photo = (item.number for item in snapshot.items_within(None))
        order = [photo, frame] if is_frame else [frame, photo]
        result = semblant.SearchResult(np.array(order), np.array([0.1, 0.2]), np.zeros(2, int))
        result.placements[order[1]] = semblant.Placement(np.eye(3), "related")
        group = snapshot.registry.provider("group_hits", "groups")
        assert group(snapshot=snapshot, result=result, k=2, again=None).numbers[0] == frame


def test_an_unchanged_video_is_not_decoded_again_wherever_it_goes(library, no_decoding):
    no_decoding()
    assert library.index(jobs=1).unchanged == 4
    os.utime("library/a.mp4", (1, 1))
    assert library.index(jobs=1, refresh=True).unchanged == 4
    os.renames("library/a.mp4", "library/new/b.mov")
    assert library.index(jobs=1).moved == 3
    assert library.index(jobs=1).unchanged == 4
    assert shots(library, "mark == 'x'") == [("b.mov", 1)]
    assert library.upkeep.check().faults == []


def test_frames_keep_their_data_through_an_edit(library):
    film("library/a.mp4", [7, 8, 2], rate=4, prepare=lambda s: s.options.update(crf="30"))
    assert "a.mp4" in library.upkeep.check().faults[0].problem
    library.index(jobs=1)
    assert shots(library) == [("a.mp4", 0), ("a.mp4", 1), ("a.mp4", 2)]
    assert shots(library, "mark == 'x'") == [("a.mp4", 2)]
    assert library.upkeep.check().faults == []


def test_a_stopped_run_is_completed(empty):
    def stop(*_):
        raise KeyboardInterrupt

    film("library/a.mp4", range(10))
    with pytest.raises(KeyboardInterrupt):
        empty.index("library", views=VIEWS, videos=True, jobs=1, progress=stop)
    assert 0 < len(empty) < 10
    empty.index(jobs=1)
    empty.remove(semblant.Id(empty.ids()[3]))
    assert (empty.index(jobs=1).added, len(empty)) == (1, 10)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_cut_off_file_is_indexed_as_far_as_it_goes(empty, name, no_decoding):
    options = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = film(f"library/{name}", range(6), **options)
    os.truncate(path, path.stat().st_size // 2)
    for _ in range(2):
        [failure] = empty.index("library", views=VIEWS, videos=True, jobs=1).failed
        assert "cut off after" in failure.reason
        assert 2 <= len(empty) <= 4
        no_decoding()


def test_a_fault_is_no_deletion(library):
    whole = Path("library/a.mp4").read_bytes()
    Path("library/a.mp4").write_bytes(whole[:100])
    assert "damaged" in library.index(jobs=1).failed[0].reason
    without = semblant.Registry(disabled="videos")
    library.close()
    with semblant.open("store", registry=without) as collection:
        assert collection.index(jobs=1).removed == 0
    Path("library/a.mp4").write_bytes(whole)
    with semblant.open("store") as collection:
        assert collection.index(jobs=1).unchanged == 4


def test_files_that_are_no_videos_are_told_apart_and_a_playlist_is_not_followed(empty):
    film("library/.secret.ts", [1])
    Path("library/list.mp4").write_text("ffconcat version 1.0\nfile .secret.ts\n")
    Path("library/hls.mkv").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n.secret.ts\n")
    Path("library/code.ts").write_text("export const answer = 42;\n")
    with av.open("library/sound.mkv", "w") as container:
        stream = container.add_stream("pcm_s16le", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), "s16", "mono")
        frame.sample_rate = 8000
        container.mux(stream.encode(frame))
    report = empty.index("library", views=VIEWS, videos=True, jobs=1)
    reasons = {Path(failure.path).name: failure.reason for failure in report.failed}
    assert (len(empty), report.skipped) == (0, {".ts": 1})
    assert "no moving picture" in reasons.pop("sound.mkv")
    assert ["no known video format" in reason for reason in reasons.values()] == [True, True]


@pytest.mark.parametrize("way", ["switch", "exclusion", "deletion", "removal"])
def test_a_video_leaves_with_all_of_its_frames(library, way):
    if way == "removal":
        library.remove("library/a.mp4")
    else:
        if way == "deletion":
            os.remove("library/a.mp4")
        options = {"switch": {"videos": False}, "exclusion": {"exclude": "*.mp4"}}.get(way, {})
        library.index(jobs=1, **options)
    assert library.ids() == ["photo.png"]


def test_a_folder_of_videos_is_relocated_and_backed_up(empty, no_decoding):
    film("library/a.mp4", [1, 2])
    empty.index("library", views=VIEWS, videos=True, jobs=1)
    no_decoding()
    os.rename("library", "moved")
    assert (len(empty.index(jobs=1).missing), len(empty)) == (1, 2)
    empty.upkeep.relocate("library", "moved")
    empty.upkeep.backup("copy")
    with semblant.open("copy") as copy:
        assert copy.index(jobs=1).unchanged == 2


@pytest.mark.slow
@pytest.mark.parametrize("keep", ["best", "oldest", "newest"])
def test_a_clean_up_moves_no_video_and_no_picture_for_a_frame(library, keep):
    shutil.copy("library/a.mp4", "library/copy.mp4")
    for name, data in Video().parts("library/a.mp4"):
        Path(f"library/{name}.jpg").write_bytes(data)
    library.index(views=semblant.DEFAULT_VIEWS, jobs=1)
    before, found = sorted(os.listdir("library")), library.duplicates(keep=keep)
    assert len(found) >= 3
    found.move("aside")
    assert sorted(os.listdir("library")) == before
