"""What guest/network_camera.py shows."""

from stillwatch.imaging.encoding import encode_jpeg
from stillwatch.simulation import Scene, Walker, crossing

PORT = 8081
URL = f"http://127.0.0.1:{PORT}/mjpeg"


def write_pictures(folder):
    """One visit, with time after it for the event to end."""
    folder.mkdir()
    scene = Scene([Walker(crossing(5, 3))], width=640, height=360, wind=0)
    for index, frame in enumerate(scene.frames(17, 10)):
        (folder / f"{index:03}.jpg").write_bytes(encode_jpeg(frame, quality=90))
    return folder
