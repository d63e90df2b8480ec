"""Photo-like pictures. Each is drawn once, and then kept in the user's cache."""

import random
import re
import secrets
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import pyvips

from infra.stack.cache import cache_root

FOLDER = cache_root() / f"bench-pictures-{crc32(Path(__file__).read_bytes()):08x}"
# The extension and the encoder's options.
FORMATS = {
    "jpeg": ("jpg", {"Q": 82}),
    "progressive": ("jpg", {"Q": 82, "interlace": True}),
    "png": ("png", {"compression": 3}),
    "webp": ("webp", {"Q": 78, "effort": 1}),
    "avif": ("avif", {"Q": 50, "effort": 0, "bitdepth": 8}),
}
_NAME = re.compile(rf"/(\d+)/({'|'.join(FORMATS)})/[\w-]*?-(\d+)x(\d+)\.\w+$")
_SIDE = 2560


class Picture(NamedTuple):
    seed: int
    format: str
    width: int
    height: int

    @classmethod
    def named(cls, path):
        """The inverse of `path`, or None."""
        if found := _NAME.search(path):
            return cls(int(found[1]), found[2], int(found[3]), int(found[4]))
        return None

    def path(self, words):
        extension = FORMATS[self.format][0]
        return f"/{self.seed}/{self.format}/{words}-{self.width}x{self.height}.{extension}"

    def at_width(self, width):
        return self._replace(width=width, height=round(self.height * width / self.width))

    def file(self):
        extension, options = FORMATS[self.format]
        file = FOLDER / f"{'-'.join(map(str, self))}.{extension}"
        if not file.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            partial = file.with_stem(secrets.token_hex(8))
            self._pixels().write_to_file(partial, **options)
            partial.replace(file)
        return file

    def _pixels(self):
        rng = random.Random(self.seed)
        left, top = (rng.randrange(max(_SIDE - side, 64)) for side in (self.width, self.height))
        pixels = _scene().embed(-left, -top, self.width, self.height, extend="mirror")
        # Most large PNGs are graphics with flat areas. Full noise would triple their bytes.
        return pixels & 0xF0 if self.format == "png" else pixels


@cache
def _scene():
    """Noise that weakens as it gets finer, as in a photograph: about 1.5 bits a pixel in JPEG."""

    def grain(cell, strength, seed):
        side = _SIDE // cell
        return pyvips.Image.gaussnoise(side, side, mean=0, sigma=strength, seed=seed).resize(cell)

    light = grain(64, 26, 1) + grain(16, 14, 2) + grain(4, 8, 3) + grain(1, 2.5, 4)
    red, green, blue = (light + grain(160, 30, seed) + 128 for seed in (5, 6, 7))
    return red.bandjoin([green, blue]).cast("uchar").copy(interpretation="srgb").copy_memory()
