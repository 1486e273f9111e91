#!/bin/sh
# Builds the emulated 32-bit ARM board from Debian's MicroPython source and prints the firmware's path.
# Needs: make gcc gcc-arm-none-eabi libnewlib-arm-none-eabi dpkg-dev python3; qemu-system-arm to run it.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
. "$here/../debian_sources.sh"
cache=${XDG_CACHE_HOME:-$HOME/.cache}/evoboard/emulated
inputs=$(cd "$here" && cat build.sh _boot.py ./*.c ./*.h | sha256sum | cut -c 1-16)
firmware=$cache/firmware-$inputs.elf

build() {
    fetch_sources micropython
    cd micropython-*/ports/qemu
    cp "$here"/*.c "$here"/*.h "$here/_boot.py" .
    echo 'module("_boot.py")' >manifest.py
    # The port's linker script has no place for the unwinding tables that 64-bit division brings.
    echo 'SECTIONS { /DISCARD/ : { *(.ARM.exidx*) } }' >>mcu/arm/mps2.ld
    make -s -j "${JOBS:-$(nproc)}" BOARD=MPS2_AN385 MICROPY_HEAP_SIZE=229376 MICROPY_VFS_LFS2=1 FROZEN_MANIFEST=manifest.py \
        CFLAGS_EXTRA="-DMP_CONFIGFILE='<board.h>'"
    mv build-MPS2_AN385/firmware.elf "$firmware"
}

build_once "$firmware"
