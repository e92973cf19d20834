#!/bin/bash
# Boots TREE with its changes in FOLDER/changes, inside CGROUP. All mounts are private to it.
set -euo pipefail
tree=$1 folder=$2 cgroup=$3

if [[ $$ != 1 ]]; then
    echo $$ >"$cgroup/cgroup.procs"
    exec unshare --mount --cgroup --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi

mkdir -p "$folder/work" "$folder/root"
mount -t overlay overlay -o "lowerdir=$tree,upperdir=$folder/changes,workdir=$folder/work" "$folder/root"
mount -t tmpfs tmpfs /run
mount -t cgroup2 cgroup2 /sys/fs/cgroup

# The tree's own systemd-nspawn, since installing one here could upgrade this machine's systemd.
libraries=$tree/usr/lib/x86_64-linux-gnu
SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries:$libraries/systemd" \
    "$tree/usr/bin/systemd-nspawn" --quiet --directory "$folder/root" --boot \
    --register=no --keep-unit --private-network --link-journal=no --console=pipe
