"""What we need of the platform, and a command's own set-up for large, short-lived pages."""

import atexit
import contextlib
import ctypes
import gc

from pagecover.errors import ConfigError

# The second is OPEN_MAX of macOS, which refuses more although its hard limit is infinite.
_OPEN_FILES = (65_536, 10_240)
# glibc's M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX. Freed memory is kept for the next
# page, not asked of the kernel again, and threads share it.
_MALLOC = {-1: 32 * 2**20, -3: 16 * 2**20, -8: 2}


def require_posix() -> None:
    """The sandbox needs resource limits, signals and Unix sockets."""
    try:
        import resource  # noqa: F401
    except ImportError:
        raise ConfigError("pagecover needs Linux or macOS; on Windows, run it under WSL") from None


def tune() -> None:
    require_posix()
    import resource

    # A thousand pages in flight need more sockets than the usual soft limit allows.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for count in _OPEN_FILES:
        wanted = count if hard == resource.RLIM_INFINITY else min(hard, count)
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
            break
    # By default the collector walks all the pages in flight many times a second.
    gc.set_threshold(20_000, 10, 10)
    atexit.register(gc.freeze)  # or leaving would walk every module three times
    with contextlib.suppress(AttributeError):  # another C library
        for option, value in _MALLOC.items():
            ctypes.CDLL(None).mallopt(option, value)


def release_memory() -> None:
    """Give back what lies free between blocks in use, as after one of RocksDB's compactions."""
    with contextlib.suppress(AttributeError):  # another C library
        ctypes.CDLL(None).malloc_trim(0)
