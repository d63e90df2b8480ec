"""Pixels of any depth, colour space and profile, in 8-bit sRGB."""

import functools
import itertools

import pyvips

_PROFILE = "icc-profile-data"
_PROBE = bytes(itertools.chain(*itertools.product((0, 24, 64, 128, 192, 255), repeat=3)))
_TOLERANCE = 3  # of 255: makers of sRGB profiles round differently
_LARGEST_REMEMBERED = 64 * 2**10


def to_srgb(image: pyvips.Image) -> pyvips.Image:
    # Most profiles are sRGB already, and a transform costs more than the rest together.
    if image.get_typeof(_PROFILE) and not _is_srgb(image.get(_PROFILE)):
        try:
            return image.icc_transform("srgb", embedded=True, depth=8)
        except pyvips.Error:  # browsers ignore a broken profile too
            pass
    return image if image.interpretation == "srgb" else image.colourspace("srgb")


def with_profile(image: pyvips.Image, profile: bytes | None) -> pyvips.Image:
    image = image.copy(interpretation="srgb")
    if profile:
        image.set_type(pyvips.GValue.blob_type, _PROFILE, profile)
    return image


def _is_srgb(profile: bytes) -> bool:
    is_rgb = profile[16:20] == b"RGB "
    return is_rgb and len(profile) <= _LARGEST_REMEMBERED and _changes_nothing(profile)


@functools.lru_cache(64)
def _changes_nothing(profile: bytes) -> bool:
    """A profile's name proves nothing: linear and wide-gamut ones have "sRGB" in theirs."""
    probe = pyvips.Image.new_from_memory(_PROBE, len(_PROBE) // 3, 1, 3, "uchar")
    try:
        image = with_profile(probe, profile).icc_transform("srgb", embedded=True, depth=8)
        pairs = zip(_PROBE, bytes(image.write_to_memory()), strict=True)
    except pyvips.Error:
        return False
    return all(abs(before - after) <= _TOLERANCE for before, after in pairs)
