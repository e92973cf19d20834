"""`stillwatch-edge install`"""

from pathlib import Path

from stillwatch.errors import SettingsError
from stillwatch.settings.loading import load_settings
from stillwatch.settings.schema import Settings
from stillwatch.system.install_options import ask_password
from stillwatch.system.services import EDGE, is_hidden
from stillwatch_edge.daemon import warm_up
from stillwatch_edge.doctor import run_checks
from stillwatch_edge.service.settings_file import commented_settings


def install(**flags: str | None) -> None:
    EDGE.check_installable()
    if EDGE.settings.exists():
        _check_unchanged(flags)
        print(f"Keeping the settings in {EDGE.settings}.")
    else:
        EDGE.write_settings(commented_settings(_chosen(load_settings(None, **flags))))
        print(f"Wrote the settings to {EDGE.settings}.")
    EDGE.add_user()
    _compile_kernels()
    print("Starting the service...", flush=True)
    EDGE.start()
    if run_checks():
        print("\nStillwatch is running, and starts at each boot.")
    else:
        print(f"\nStillwatch is installed, but see above. After editing {EDGE.settings}, run:")
        print("  sudo systemctl restart stillwatch-edge && sudo stillwatch-edge doctor")


def _compile_kernels() -> None:
    """In a process of its own: one that has compiled stays about 100 MiB larger for the rest of its life."""
    model = load_settings(EDGE.settings).model
    print("Compiling the detector. On a small Pi this can take minutes...", flush=True)
    EDGE.stop()  # a small Pi has no room for both
    EDGE.run_module(warm_up.__name__, model.model_dump_json())


def _check_unchanged(flags: dict[str, str | None]) -> None:
    """The same command upgrades, but a flag that would be ignored is a mistake."""
    kept, asked = load_settings(EDGE.settings), load_settings(EDGE.settings, **flags)
    for name in flags:
        if getattr(asked, name) != getattr(kept, name):
            raise SettingsError(f"--{name} differs from {EDGE.settings}, which is kept; edit that file instead")


def _chosen(settings: Settings) -> dict[str, object]:
    chosen = settings.model_dump(include=settings.model_fields_set - {"broker"})
    if "source" in chosen and Path(settings.source).exists():
        chosen["source"] = str(source := Path(settings.source).resolve())
        if is_hidden(source):
            raise SettingsError(f"a sandboxed service cannot reach {source}; move it to /srv")
    if "broker" in settings.model_fields_set:
        broker = settings.broker
        password = (broker.read_password() or b"").decode() or ask_password(broker.username)
        login = {"username": broker.username, "password": password} if broker.username else {}
        chosen["broker"] = {"url": broker.url} | {name: value for name, value in login.items() if value}
    return chosen
