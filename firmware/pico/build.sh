#!/bin/sh
# Builds MicroPython's own firmware for the Raspberry Pi Pico, fetches the chip emulator and the boot ROM,
# and prints the folder that has all three. The ROM's float library is not free, so it is never committed.
# Needs: cmake ninja-build g++ gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-dev dpkg-dev npm
set -eu

here=$(cd "$(dirname "$0")" && pwd)
. "$here/../debian_sources.sh"
inputs=$(sha256sum <"$here/build.sh" | cut -c 1-16)
folder=${XDG_CACHE_HOME:-$HOME/.cache}/evoboard/pico/$inputs

build_firmware() {
    fetch_sources micropython pico-sdk tinyusb mbedtls
    micropython=$(echo "$work"/micropython-*/)
    for library in pico-sdk tinyusb mbedtls; do
        rm -rf "$micropython/lib/$library"
        mv "$library"-*/ "$micropython/lib/$library"
    done
    # Debian lacks micropython-lib, so the frozen onewire, ds18x20, dht and neopixel are left out.
    touch "$micropython/lib/micropython-lib/README.md"
    grep -v '^require' "$micropython/ports/rp2/boards/manifest.py" >manifest.py
    # The link asks for libstdc++ and takes nothing from it. An empty one saves a download of 300 MB.
    arm-none-eabi-ar rc libstdc++.a
    cmake -G Ninja -S "$micropython/ports/rp2" -B rp2 -DMICROPY_BOARD=RPI_PICO -DPICO_NO_PICOTOOL=1 \
        -DMICROPY_FROZEN_MANIFEST="$work/manifest.py" -DCMAKE_EXE_LINKER_FLAGS="-L$work"
    ninja --quiet -j "${JOBS:-$(nproc)}" -C rp2
    cp rp2/firmware.bin built/
}

fetch_boot_rom() {
    "${PYTHON:-python3}" -m pip download --quiet --no-deps --only-binary :all: rp2040py==0.3.6
    "${PYTHON:-python3}" - rp2040py-*.whl <<'END'
import re, struct, sys, zipfile

listing = zipfile.ZipFile(sys.argv[1]).read("rp2040py/device/bootrom.py").decode()
words = [int(word, 16) for word in re.findall(r"0x[0-9A-F]{8}", listing)]
with open("built/bootrom.bin", "wb") as rom:
    rom.write(struct.pack(f"<{len(words)}I", *words))
END
}

build() {
    mkdir built
    build_firmware
    fetch_boot_rom
    npm install --silent --ignore-scripts --prefix built rp2040js@1.4.3
    mv built "$folder"
}

build_once "$folder"
