"""The sizes of scaled copies."""

from pagecover.images.model import Dimensions, RenditionSpec


def scaled_size(original: Dimensions, box: RenditionSpec) -> Dimensions:
    """The whole picture's size in this box, before `cover` crops it."""
    if not box.size:
        return original
    (width, height), (box_width, box_height) = original, box.size
    if box.fit == "stretch":
        return box.size if box.enlarge else (min(width, box_width), min(height, box_height))
    wider_than_box = width * box_height > height * box_width
    if wider_than_box == (box.fit == "inside"):
        size = (box_width, _share(height, box_width, width))
    else:
        size = (_share(width, box_height, height), box_height)
    return size if box.enlarge else min(size, original)


def cropped_size(scaled: Dimensions, box: RenditionSpec) -> Dimensions:
    """`cover` keeps the box's shape, also when the picture is too small to fill it."""
    if box.fit != "cover" or not box.size:
        return scaled
    return scaled_size(box.size, RenditionSpec(scaled, box.format))


def _share(side: int, new: int, old: int) -> int:
    """`side` times `new` over `old`, rounded half up, and at least 1."""
    return max(1, (2 * side * new + old) // (2 * old))
