"""Clips as a camera makes them play, and seek to the right frame, in Chromium."""

import base64

import pytest

from stillwatch.errors import StorageError
from stillwatch_host.export import playable
from stillwatch_host.export.playable import PlayableClips
from tests.edge.features.clips.fake_daemon import FakeDaemon
from tests.edge.features.clips.stamps import tone, write_stamped

SEEK = """async ([url, times]) => {
    const video = Object.assign(document.createElement("video"), {src: url, muted: true});
    const next = (name) => new Promise((resolve, reject) => {
        video.addEventListener(name, resolve, {once: true});
        video.onerror = () => reject(video.error.message);
    });
    document.body.append(video);
    await next("loadeddata");
    const canvas = new OffscreenCanvas(64, 48).getContext("2d"), shown = [];
    const level = (x) => 16 + canvas.getImageData(x, 36, 1, 1).data[1] * 219 / 255;
    for (const time of times) {
        const painted = new Promise((resolve) => video.requestVideoFrameCallback(resolve));
        video.currentTime = time;
        await Promise.all([next("seeked"), painted]);
        canvas.drawImage(video, 0, 0, 64, 48);
        shown.push(Math.round((level(16) - 20) / 4) + Math.round((level(48) - 20) / 40) / 5);
    }
    await video.play();
    return [video.duration, shown];
}"""


def record(folder, codec, sound=None):
    """A clip of the seconds from 5 to 16, and the part of it that could be played at 14 s."""
    video = write_stamped(folder / "camera.mov", codec=codec, sound=sound)
    daemon = FakeDaemon(folder, source=str(video), sound=bool(sound))
    daemon.watch(8.8)
    daemon.watch(14, visitor=True)
    playable_bytes = daemon.clips[0].playable
    daemon.watch(16, visitor=True)
    [clip] = daemon.stop()
    return clip.mp4, clip.mp4[:playable_bytes]


@pytest.mark.parametrize(
    ("codec", "sound", "large"),
    [("libx264", None, False), ("libx264", "pcm_mulaw", False), ("libx264", "aac", True), ("libx265", "aac", False)],
)
def test_a_clip_plays_and_seeks_while_it_grows_and_when_it_is_whole(
    tmp_path, open_page, monkeypatch, codec, sound, large
):
    if large:
        monkeypatch.setattr(playable, "MAX_FRAGMENTED", 0)
    cache, clip, page = PlayableClips(tmp_path / "cache"), tmp_path / "clip.mp4", open_page()
    whole, beginning = record(tmp_path, codec, sound)
    for content, seconds, filmed in (beginning, 6, 9), (whole, 11, 11):
        clip.write_bytes(content)
        served = cache.get(clip)
        assert (served == clip) == (codec == "libx264" and not large)
        url = f"data:video/mp4;base64,{base64.b64encode(served.read_bytes()).decode()}"
        duration, shown = page.evaluate(SEEK, [url, [5.9, 0.3, 3.5, seconds - 0.5]])
        assert shown == pytest.approx([10.8, 5.2, 8.4, 5 + seconds - 0.6])
        assert seconds <= duration <= filmed + 1  # with B-frames, packets are read ahead of their frames
    assert not sound or tone(served.read_bytes()) == pytest.approx([4, 5], abs=0.03)


def test_the_cache_is_bounded_and_forgets_deleted_clips(tmp_path):
    first, second, third = clips = [tmp_path / f"{number}.mp4" for number in range(3)]
    content, _ = record(tmp_path, "libx265")
    for clip in clips:
        clip.write_bytes(content)
    size = PlayableClips(tmp_path / "cache").get(first).stat().st_size
    cache = PlayableClips(tmp_path / "cache", max_bytes=2 * size)
    copies = [cache.get(clip) for clip in (first, second, first, third)]
    assert set((tmp_path / "cache").iterdir()) == {copies[0], copies[3]}
    first.unlink()
    cache.prune()
    assert list((tmp_path / "cache").iterdir()) == [copies[3]]


def test_a_file_that_is_no_clip_is_an_error(tmp_path):
    (clip := tmp_path / "a.mp4").write_bytes(b"\0\0\0\x08ftyp" + bytes(100))
    with pytest.raises(StorageError, match=r"a\.mp4"):
        PlayableClips(tmp_path / "cache").get(clip)
