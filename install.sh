#!/bin/bash
# Installs or upgrades Stillwatch as a service. Settings and recordings are kept.
set -euo pipefail

readonly VENV=/opt/stillwatch PYTHON=/usr/bin/python3
CLONE=$(dirname "$(readlink -f "$0")")

usage() {
    cat <<'END'
The camera:
  sudo ./install.sh [--name porch] [--broker mqtt://user@host:1883] [--source URL] [--clip-source URL]
The recorder and dashboard, where --labels tells people from vehicles and animals:
  sudo ./install.sh host [--broker mqtt://user@host:1883] [--listen 0.0.0.0:8480] [--labels]
After either, each further camera:
  sudo stillwatch-edge add NAME --source URL
END
}

fail() {
    echo "error: $*" >&2
    exit 1
}

check_system() {
    [[ $EUID == 0 ]] || fail "installing a service needs root; run it again with sudo"
    command -v apt-get >/dev/null || fail "this is not Raspberry Pi OS or Debian; see docs/install.md for other systems"
    [[ -d /run/systemd/system ]] || fail "systemd is not running here; see docs/install.md for running by hand"
    [[ $(getconf LONG_BIT) == 64 ]] ||
        fail "this system is 32-bit, and Numba needs 64; write Raspberry Pi OS (64-bit) to the card"
}

install_packages() {
    local packages=(python3-venv) new_broker=""
    echo "Installing system packages..."
    apt-get update -qq || echo "Going on with the package lists that are there." >&2
    if [[ $1 == host ]]; then
        packages+=(mosquitto)
        [[ -x /usr/sbin/mosquitto ]] || new_broker=yes
    elif apt-cache show python3-picamera2 >/dev/null 2>&1; then
        packages+=(python3-picamera2)
    else
        echo "apt has no picamera2 here, so the source must be a stream, a file or the simulated camera." >&2
    fi
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -o DPkg::Lock::Timeout=300 --no-install-recommends \
        "${packages[@]}" >/dev/null
    # The host only needs the program. Debian also starts it, as a broker that nobody asked for.
    [[ -z $new_broker ]] || systemctl disable --quiet --now mosquitto
    "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "$("$PYTHON" -V) is too old; use Raspberry Pi OS or Debian bookworm, or later"
}

install_stillwatch() {
    local extras="" pins=() numpy
    if [[ $1 == host || -e /etc/systemd/system/stillwatch-host.service ]]; then
        extras="[host,notify]"
        if [[ " $* " == *" --labels "* ]] || grep -qs '^ *OPTIONS=.*--labels' /etc/stillwatch/host.env; then
            extras="[host,labels,notify]"
        fi
    fi
    # picamera2 comes from apt, and breaks with any numpy but the one that it was built for.
    if numpy=$("$PYTHON" -I -c 'import numpy; print(numpy.__version__)' 2>/dev/null); then
        pins=("numpy==$numpy")
    fi
    echo "Installing Stillwatch in $VENV..."
    "$PYTHON" -m venv --system-site-packages "$VENV"
    # /tmp may be in memory, of which a Pi has little.
    TMPDIR=/var/tmp "$VENV/bin/python" -m pip install --quiet --no-cache-dir --disable-pip-version-check \
        --prefer-binary --no-warn-conflicts "$CLONE$extras" "${pins[@]}"
}

main() {
    local role=camera program=stillwatch-edge
    if [[ ${1:-} == host ]]; then
        role=host program=stillwatch
        shift
    fi
    if [[ ${1:-} == -h || ${1:-} == --help ]]; then
        usage
        exit
    fi
    umask 022
    check_system
    install_packages "$role"
    install_stillwatch "$role" "$@"
    exec "$VENV/bin/$program" install "$@"
}

main "$@"
