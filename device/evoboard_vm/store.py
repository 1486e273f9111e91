"""File work for flashing. The host also sends this source over the REPL, so it imports no other."""

import os

DIRECTORY = 0x4000
ADLER_MODULUS = 65521
# Added to the name of main.py or boot.py, so that whoever misses that file finds this one beside it.
NEXT = ".evoboard"


def exists(path: str) -> bool:
    try:
        os.stat(path)
    except OSError:
        return False
    return True


def names(folder: str) -> "list[str]":
    return os.listdir(folder) if exists(folder) else []


def contents(path: str) -> "bytes | None":
    if not exists(path):
        return None
    with open(path, "rb") as file:
        return bytes(file.read())


def checksum(path: str) -> "tuple[int, int, int] | None":
    """The size, then both halves of Adler-32. Small builds have neither hashlib nor binascii."""
    if not exists(path):
        return None
    size, low, high = 0, 1, 0
    with open(path, "rb") as file:
        while True:
            block = file.read(256)
            if not block:
                return size, high, low
            for byte in block:
                low += byte
                high += low
            size += len(block)
            low %= ADLER_MODULUS
            high %= ADLER_MODULUS


def make_folders(paths: "list[str]") -> None:
    for path in paths:
        if not exists(path):
            os.mkdir(path)


def remove(path: str) -> None:
    if exists(path):
        if os.stat(path)[0] & DIRECTORY:
            for name in os.listdir(path):
                remove(path + "/" + name)
            os.rmdir(path)
        else:
            os.remove(path)


def has_line(path: str, line: bytes) -> bool:
    if not exists(path):
        return False
    with open(path, "rb") as file:
        return any(text.strip() == line for text in file)


def write_script(script: str, draft: str, target: str, first: bytes, hook: bytes) -> None:
    """Write `first` and then the script without the hook. `target` appears only once it is complete."""
    with open(draft, "wb") as copy:
        copy.write(first)
        if exists(script):
            with open(script, "rb") as file:
                for text in file:
                    if text.strip() != hook:
                        copy.write(text)
    os.rename(draft, target)


def restore_scripts() -> None:
    """FAT renames by deleting the target first, and the power may have failed in between."""
    for script in ("boot.py", "main.py"):
        if exists(script + NEXT) and not exists(script):
            os.rename(script + NEXT, script)


def set_hook(folder: str, hook: bytes, wanted: bool, name: str = "main") -> None:
    """Add a line to the top of main.py or boot.py, or take it out again."""
    script, draft, before = name + ".py", "%s/%s.draft" % (folder, name), "%s/%s.before" % (folder, name)
    if has_line(script, hook) == wanted:
        return
    if wanted and exists(script):
        write_script(script, draft, before, b"", hook)
    write_script(script, draft, script + NEXT, hook + b"\n" if wanted else b"", hook)
    if os.stat(script + NEXT)[6] or exists(before):
        os.rename(script + NEXT, script)
    else:
        os.remove(script + NEXT)
        os.remove(script)
    if not wanted:
        remove(before)
