"""Mounts littlefs on a megabyte of RAM that outlives resets, in place of flash."""


def _mount() -> None:
    import sys

    import uctypes
    import vfs

    block_bytes = 4096
    storage = memoryview(uctypes.bytearray_at(0x20000000, 256 * block_bytes))

    class Disk:
        def readblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
            start = block * block_bytes + offset
            buffer[:] = storage[start : start + len(buffer)]

        def writeblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
            start = block * block_bytes + offset
            storage[start : start + len(buffer)] = buffer

        def ioctl(self, request: int, argument: int) -> int:
            # Requests 4 and 5 ask for the number and the size of the blocks.
            return {4: len(storage) // block_bytes, 5: block_bytes}.get(request, 0)

    try:
        files = vfs.VfsLfs2(Disk(), mtime=False)
    except OSError:
        vfs.VfsLfs2.mkfs(Disk())
        files = vfs.VfsLfs2(Disk(), mtime=False)
    vfs.mount(files, "/")
    sys.path.append("/lib")


_mount()
del _mount
