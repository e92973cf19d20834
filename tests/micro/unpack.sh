#!/bin/sh
# Usage: unpack.sh VENV [armhf]
# Makes VENV/bin/micropython from Debian 13's package. Debian 12 has none, so it is unpacked with its own libraries.
# With armhf it makes VENV/bin/micropython-armhf, which runs Thumb code in 32-bit words, as an OpenMV does, under QEMU.
set -eu
venv=$(realpath "$1")
name=micropython${2:+-$2}
tree=$venv/$name
rm -rf "$tree"
mmdebstrap --quiet --mode=chrootless --skip=check/chrootless --variant=extract --include=micropython \
    --arch="${2:-$(dpkg --print-architecture)}" trixie "$tree"
loader=$(find "$tree/usr/lib" -type f -name 'ld-linux*')
cat >"$venv/bin/$name" <<END
#!/bin/sh
exec ${2:+qemu-arm-static }"$loader" --library-path "$(dirname "$loader")" "$tree/usr/bin/micropython" "\$@"
END
chmod +x "$venv/bin/$name"
