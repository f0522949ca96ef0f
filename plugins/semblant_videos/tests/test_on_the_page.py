import av
import pytest

import semblant_web
from pictures import poster

pytest.importorskip("fastapi")


@pytest.fixture
def frames(empty, tmp_path):
    """The numbers of three frames of a video that browsers play, and of three of one they do not."""
    (tmp_path / "library").mkdir()
    for name, codec in (("a.webm", "libvpx"), ("b.avi", "mpeg4")):
        with av.open(tmp_path / "library" / name, "w") as container:
            stream = container.add_stream(codec, 2, width=256, height=192)
            for seed in (1, 1, 2, 2, 3, 3):
                container.mux(stream.encode(av.VideoFrame.from_image(poster(seed))))
            container.mux(stream.encode())
    empty.index("library", views="yuv/histogram", videos=True, jobs=1)
    return empty.gallery.numbers()


def test_a_video_is_served_in_ranges_to_its_owner_while_it_is_unchanged(
    empty, frames, client_of, app_of, tmp_path
):
    file, owner = tmp_path / "library" / "a.webm", {"Authorization": f"Bearer {'t' * 32}"}
    with client_of(app_of(empty, semblant_web.Access(token="t" * 32))) as client:
        details = client.get(f"/api/items/{frames[1]}/details", headers=owner).json()
        assert (details["path"], int(details["place"]["time"])) == (str(file), 1)
        reply = client.get(details["container"], headers=owner | {"Range": "bytes=10-19"})
        assert (reply.status_code, reply.content) == (206, file.read_bytes()[10:20])
        assert reply.headers["content-type"] == "video/webm"
        assert client.get(details["container"]).status_code == 401
        file.write_text("something else")
        assert client.get(details["container"], headers=owner).status_code == 404


def test_a_video_opens_at_its_moment_or_else_as_its_frame(empty, frames, new_page):
    from playwright.sync_api import expect

    def looked_at(hit):
        page.get_by_label(f"Look closely at {hit.id}").click()
        expect(viewer.get_by_role("heading", name=f"At 0:00:0{int(hit.time)}")).to_be_visible()

    hits = {hit.path.name: hit for hit in empty.search(empty.ids()[-1])}
    page = new_page(f"/#/search?like={frames[-1]}")
    viewer, hit = page.get_by_role("dialog"), hits["a.webm"]
    looked_at(hit)
    expect(video := viewer.locator("video")).to_be_visible()
    assert video.evaluate("video => video.currentTime") == pytest.approx(hit.time, abs=0.01)
    assert hit.time >= 2
    viewer.get_by_role("button", name="Video").click()
    expect(video).to_be_hidden()
    viewer.get_by_role("button", name="Close", exact=True).click()
    looked_at(hits["b.avi"])
    expect(viewer.get_by_alt_text(hits["b.avi"].id)).to_be_visible()
    expect(video).to_have_count(0)
