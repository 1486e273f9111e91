#!/bin/sh
# Builds the emulated 32-bit ARM board from Debian's MicroPython source and prints the firmware's path.
# Needs: make gcc gcc-arm-none-eabi libnewlib-arm-none-eabi dpkg-dev python3; qemu-system-arm to run it.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/evoboard/emulated
inputs=$(cd "$here" && cat build.sh _boot.py ./*.c ./*.h | sha256sum | cut -c 1-16)
firmware=$cache/firmware-$inputs.elf

# Debian 13 has a recent MicroPython. A private apt state leaves this machine's own untouched.
trixie_apt() {
    apt-get -q -o Dir::Etc::sourcelist="$work/sources.list" -o Dir::Etc::sourceparts=- \
        -o Dir::State::lists="$work/lists" -o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)" "$@"
}

fetch_source() {
    mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)}
    : "${mirror:?no Debian mirror is known; run apt-get update, or set DEBIAN_MIRROR}"
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
    mkdir -p lists/partial cache
    trixie_apt update
    trixie_apt source micropython
}

build() {
    work=$(mktemp -d "$cache/work.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    cd "$work"
    fetch_source
    cd micropython-*/ports/qemu
    cp "$here"/*.c "$here"/*.h "$here/_boot.py" .
    echo 'module("_boot.py")' >manifest.py
    # The port's linker script has no place for the unwinding tables that 64-bit division brings.
    echo 'SECTIONS { /DISCARD/ : { *(.ARM.exidx*) } }' >>mcu/arm/mps2.ld
    make -s -j "$(nproc)" -C ../../mpy-cross
    make -s -j "$(nproc)" BOARD=MPS2_AN385 MICROPY_VFS_LFS2=1 FROZEN_MANIFEST=manifest.py \
        CFLAGS_EXTRA="-DMP_CONFIGFILE='<board.h>'"
    mv build-MPS2_AN385/firmware.elf "$firmware"
}

mkdir -p "$cache"
# Test processes may ask at the same time.
exec 9>"$cache/lock"
flock 9
[ -f "$firmware" ] || build >&2
echo "$firmware"
