"""`stillwatch-edge install` and `add`: a camera's settings file, its compiled kernels and its service."""

from collections.abc import Callable
from pathlib import Path

from stillwatch.errors import SettingsError
from stillwatch.settings.camera import source_kind
from stillwatch.settings.loading import load_settings
from stillwatch.settings.schema import Settings
from stillwatch.system import services
from stillwatch.system.install_options import ask_password
from stillwatch.system.services import Service
from stillwatch_edge.daemon import warm_up
from stillwatch_edge.doctor import check_services
from stillwatch_edge.service.broker import broker_of_machine
from stillwatch_edge.service.cameras import check_distinct
from stillwatch_edge.service.settings_file import commented_settings


def install(**flags: str | None) -> None:
    """Set up the first camera, and restart every service, since the code may be new."""
    services.EDGE.check_installable()
    cameras = services.cameras()
    if any(flags.values()) or not cameras:  # an upgrade must not bring back a first camera that was removed
        _write_settings(services.EDGE, flags)
        cameras = list(dict.fromkeys([services.EDGE, *cameras]))
    models = {load_settings(camera.settings).model.model_dump_json() for camera in cameras}
    cameras[0].add_user()
    cameras[0].stop()  # a small Pi has no room for the compiler as well
    _compile_kernels(cameras[0], *models)
    services.upgrade_others(cameras[0])
    _start(cameras[0])
    _report(cameras)


def add(name: str, **flags: str | None) -> None:
    """Set up a further camera, and leave the others running."""
    services.EDGE.check_installable()
    name = load_settings(None, name=name).name
    camera = services.further_camera(name)
    _write_settings(camera, flags | {"name": name}, usual_broker=broker_of_machine)
    camera.add_user()
    _compile_kernels(camera, load_settings(camera.settings).model.model_dump_json())
    _start(camera)
    _report([camera])


def _write_settings(
    camera: Service, flags: dict[str, str | None], usual_broker: Callable[[str], dict[str, object]] | None = None
) -> None:
    """Or keep the file that is there: the same command upgrades, but a flag that would be ignored is a mistake."""
    if camera.settings.exists():
        kept, asked = load_settings(camera.settings), load_settings(camera.settings, **flags)
        for name in flags:
            if flags[name] is not None and getattr(asked, name) != getattr(kept, name):
                flag = name.replace("_", "-")
                raise SettingsError(f"--{flag} differs from {camera.settings}, which is kept; edit that file instead")
        check_distinct(camera, kept)
        print(f"Keeping the settings in {camera.settings}.")
        return
    settings = load_settings(None, **flags)
    check_distinct(camera, settings)
    chosen = _chosen(settings)
    if usual_broker and "broker" not in chosen:
        chosen |= usual_broker(settings.name)
    camera.write_settings(commented_settings(chosen, camera.name))
    print(f"Wrote the settings to {camera.settings}.")


def _chosen(settings: Settings) -> dict[str, object]:
    chosen = settings.model_dump(include=settings.model_fields_set - {"broker"})
    for name in chosen.keys() & {"source", "clip_source"}:
        if source_kind(chosen[name]) == "file":
            chosen[name] = str(path := Path(chosen[name]).resolve())
            if not path.exists():
                raise SettingsError(f"there is no file or folder {path}; a stream's address begins with rtsp://")
            if services.is_hidden(path):
                raise SettingsError(f"a sandboxed service cannot reach {path}; move it to /srv")
    if "broker" in settings.model_fields_set:
        broker = settings.broker
        password = (broker.read_password() or b"").decode() or ask_password(broker.username)
        login = {"username": broker.username, "password": password} if broker.username else {}
        chosen["broker"] = {"url": broker.url} | {name: value for name, value in login.items() if value}
    return chosen


def _compile_kernels(camera: Service, *models: str) -> None:
    """In a process of its own: one that has compiled stays about 100 MiB larger for the rest of its life."""
    print("Compiling the detector. On a small Pi this can take minutes...", flush=True)
    for model in models:
        camera.run_module(warm_up.__name__, model)


def _start(camera: Service) -> None:
    print("Starting the service...", flush=True)
    camera.start()


def _report(cameras: list[Service]) -> None:
    if check_services(cameras):
        print("\nStillwatch is running, and starts at each boot.")
    elif len(cameras) == 1:
        print(f"\nStillwatch is installed, but see above. After editing {cameras[0].settings}, run:")
        print(f"  sudo systemctl restart {cameras[0].name} && sudo stillwatch-edge doctor")
    else:
        print("\nStillwatch is installed, but see above.")
