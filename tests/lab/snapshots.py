"""What is in an environment, for comparing before and after."""

import hashlib


def snapshot(root, by_content=True):
    """Every file, apart from bytecode, uv's lock and rlsetup's own records.

    A real stack takes long to hash. There the inode, size and date show that each is still the very same file.
    """
    return {
        path.relative_to(root).as_posix(): _hash(path) if by_content else _identity(path.stat())
        for path in root.rglob("*")
        if path.is_file() and not {"__pycache__", ".lock", ".rlsetup"} & set(path.relative_to(root).parts)
    }


def _hash(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _identity(status):
    return status.st_ino, status.st_size, status.st_mtime_ns
