"""Debian trees to test in. Each is built once from this machine's own package sources, and kept in the user's cache."""

import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
GUEST = Path(__file__).parent / "guest"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stillwatch-tests"
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())

SYSTEM = ("systemd-sysv", "systemd-container", "dbus", "mosquitto-clients", "python3-venv")
PICAMERA_NEEDS = tuple(
    f"python3-{name}" for name in ("av", "jsonschema", "libarchive-c", "numpy", "piexif", "pil", "prctl", "tqdm")
)
PICAMERA_VERSION = "0.3.38"
QUIET = 'import os; os.environ["LIBCAMERA_LOG_LEVELS"] = "*:ERROR,DmaBufAllocator:FATAL"'  # plain memory needs no sync
PIP_WITHOUT_NETWORK = "[global]\nno-index = true\nfind-links = /opt/packages/wheels\n"
STAND_INS = {  # for what picamera2 imports but Stillwatch never uses: screen previews and raw files
    "pykms.py": "class _Formats:\n    def __getattr__(self, name):\n        return name\nPixelFormat = _Formats()\n",
    "pidng/camdefs.py": "Picamera2Camera = None\n",
    "pidng/core.py": "PICAM2DNG = None\n",
}


def trixie():
    """What Raspberry Pi OS has before Stillwatch comes, with a libcamera new enough to give YUV420."""

    def build(tree):
        backport = "apt-get install -qq --no-install-recommends -t trixie-backports python3-libcamera libcamera-ipa"
        options = ["--variant=apt", f'--customize-hook=chroot "$1" {backport}']
        _bootstrap(tree, ["trixie", "trixie-backports"], packages, options)

    packages = (*SYSTEM, *PICAMERA_NEEDS, "mosquitto")
    return _cached("trixie", packages, build)


def minimal_trixie():
    """Stands in for the image debian:trixie-slim. Its pip takes wheels from `packages`, mounted at /opt/packages."""

    def build(tree):
        _bootstrap(tree, ["trixie"], ["apt"], ["--variant=minbase"])
        (tree / "etc/pip.conf").write_text(PIP_WITHOUT_NETWORK)

    return _cached("minimal", PIP_WITHOUT_NETWORK, build)


def packages():
    """All that install.sh fetches, so that it runs without a network: wheels, and picamera2 as an apt package."""

    def build(folder):
        _pip("download", "3.13", "x86_64", "--dest", folder / "wheels", *wanted)
        _package_picamera2(folder / "apt")

    project, extras = PROJECT["project"], PROJECT["project"]["optional-dependencies"]
    wanted = [*project["dependencies"], *PROJECT["build-system"]["requires"]]
    wanted += [*extras["host"], *extras["labels"], *extras["notify"]]
    return _cached("packages", [*wanted, PICAMERA_VERSION, QUIET, (GUEST / "virtual_camera.py").read_text()], build)


def arm_bookworm():
    """64-bit Arm with the numpy and Pillow of Raspberry Pi OS bookworm, and the rest from wheels in /opt/site."""

    def build(tree):
        _bootstrap(tree, ["bookworm"], packages, ["--variant=extract", "--arch=arm64"])
        _pip("install", "3.11", "aarch64", "--target", tree / "opt/site", *wheels)

    packages = ("python3", "python3-pil", "python3-av", "libstdc++6", "libgomp1")
    wheels = ("numpy==1.24.2", "numba", "pydantic", "pyyaml", "pytest", "pytest-timeout", "hypothesis", "paho-mqtt")
    return _cached("arm", (*packages, *wheels), build)


def _cached(name, recipe, build):
    folder = CACHE / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]}"
    if not folder.exists():
        for outdated in CACHE.glob(f"{name}-*"):
            _run("rm", "-rf", "--one-file-system", outdated)
        unfinished = folder.with_suffix(".unfinished")
        unfinished.mkdir(parents=True)
        build(unfinished)
        unfinished.rename(folder)
    return folder


def _bootstrap(tree, suites, packages, options):
    mirrors = _run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    assert mirrors, "apt knows no Debian mirror; run apt-get update on a Debian machine"
    sources = [f"deb {mirrors[0]} {suite} main" for suite in suites]
    command = ["mmdebstrap", "--quiet", "--mode=root", f"--include={','.join(packages)}", *options]
    _run("unshare", "--mount", *command, suites[0], tree, *sources)


def _pip(verb, python, machine, *arguments):
    platforms = [f"--platform=manylinux{glibc}_{machine}" for glibc in ("2014", "_2_27", "_2_28", "_2_34")]
    foreign = [f"--python-version={python}", "--only-binary=:all:", *platforms]
    _run(sys.executable, "-m", "pip", verb, "--quiet", *foreign, *arguments)


def _package_picamera2(repository):
    """Debian has no python3-picamera2, so make one from the release on PyPI."""
    root, package = repository / "root", repository / "picamera2.deb"
    site = root / "usr/lib/python3/dist-packages"
    wheels = [f"picamera2=={PICAMERA_VERSION}", "simplejpeg", "videodev2"]
    _pip("install", "3.13", "x86_64", "--no-deps", "--no-compile", "--target", site, *wheels)
    shutil.copy(GUEST / "virtual_camera.py", site)
    module = site / "picamera2/__init__.py"
    module.write_text(f"{QUIET}\n{module.read_text()}\nimport virtual_camera\n")
    control = (
        f"Package: python3-picamera2\nVersion: {PICAMERA_VERSION}\nArchitecture: all\nMaintainer: Stillwatch\n"
        f"Depends: {', '.join(PICAMERA_NEEDS)}\nDescription: picamera2 on libcamera's virtual camera\n"
    )
    for path, text in {root / "DEBIAN/control": control, **{site / n: text for n, text in STAND_INS.items()}}.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    _run("dpkg-deb", "--build", "--root-owner-group", root, package)
    shutil.rmtree(root)
    digest = hashlib.sha256(package.read_bytes()).hexdigest()
    index = f"{control}Filename: ./{package.name}\nSize: {package.stat().st_size}\nSHA256: {digest}\n"
    (repository / "Packages").write_text(index)


def _run(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout
