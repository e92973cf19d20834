import json

CONFIG = "homeassistant/device/stillwatch_porch/config"
ZONES = [
    {"name": "drive", "points": [[0, 0.4], [1, 0.4], [1, 1], [0, 1]]},
    {"name": "front-door", "points": [[0, 0], [0.3, 0], [0.3, 1], [0, 1]]},
    {"name": "tree", "points": [[0.9, 0], [1, 0], [1, 0.1]], "kind": "ignore"},
]


def start_camera(launch, folder, broker, **settings):
    usual = {"name": "porch", "source": "simulated", "width": 320, "speed": 8, "clips": False, "broker": broker.url}
    (folder / "edge.yaml").write_text(json.dumps(usual | settings))
    return launch("stillwatch-edge", "run", "--config", "edge.yaml")
