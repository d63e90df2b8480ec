"""Pictures for tests: the same for the same seed, and different for another."""

import functools
import random

import pyvips


def scene(width, height, seed=0):
    """Smooth colour with some detail, so that it is not blank and scales like a photograph."""
    chance = random.Random(seed)
    tiles = pyvips.Image.new_from_memory(chance.randbytes(12 * 8 * 3), 12, 8, 3, "uchar")
    image = tiles.resize(width / 12, vscale=height / 8, kernel="linear")
    return image.embed(0, 0, width, height, extend="copy").copy(interpretation="srgb")


@functools.lru_cache(256)
def picture(width=800, height=600, suffix="jpg", seed=0):
    options = {"effort": 0} if suffix in ("webp", "avif") else {}
    return scene(width, height, seed).write_to_buffer(f".{suffix}", **options)


def opened(data):
    return pyvips.Image.new_from_buffer(data, "")


def pdf(info="", page="/MediaBox [0 0 600 800]", trailer="", colour="1 0 0"):
    """One page, whose top half is of this colour."""
    drawing = f"{colour} rg 0 400 600 400 re f"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /Contents 4 0 R {page} >>",
        f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        f"<< {info} >>",
    ]
    text, places = "%PDF-1.4\n", ""
    for number, content in enumerate(objects, 1):
        places += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer\n<< /Size 6 /Root 1 0 R /Info 5 0 R {trailer} >>\nstartxref\n{len(text)}\n%%EOF"
    return f"{text}xref\n0 6\n0000000000 65535 f \n{places}{end}".encode()


def svg(content="", size='width="300" height="200"', prolog=""):
    """Its left half is blue."""
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xi="http://www.w3.org/2001/XInclude"'
    half = '<rect width="50%" height="100%" fill="blue"/>'
    return f"{prolog}<svg {spaces} {size}>{half}{content}</svg>".encode()
