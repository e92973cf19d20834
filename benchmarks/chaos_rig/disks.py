"""Disks of our own to fill and to make read-only, in a mount namespace that nothing else can see."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from tests.rigs.waiting import wait_until

_INSIDE = "STILLWATCH_CHAOS_OWN_MOUNTS"
_UNSHARE = ("unshare", "--user", "--map-root-user", "--mount")
_SIZE = "2g"


def get_own_mounts():
    """Start this program again in such a namespace. False where the system gives none."""
    if _INSIDE in os.environ:
        return True
    if not shutil.which("unshare") or subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
        return False
    return os.execvpe("unshare", [*_UNSHARE, *sys.orig_argv], os.environ | {_INSIDE: "1"})


@contextmanager
def mounted(folder):
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={_SIZE}", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def take_free_space(folder):
    """The kernel refuses a size that the contents have outgrown in the meantime."""

    def shrinks():
        command = _remount(folder, f"size={shutil.disk_usage(folder).used}")
        return not subprocess.run(command, capture_output=True).returncode

    wait_until(shrinks, f"{folder} to shrink")


def give_space(folder):
    subprocess.run(_remount(folder, f"size={_SIZE}"), check=True)


def set_writable(folder, writable):
    subprocess.run(_remount(folder, "rw" if writable else "ro"), check=True)


def _remount(folder, option):
    return ["mount", "--options-mode", "ignore", "-o", f"remount,{option}", folder]
