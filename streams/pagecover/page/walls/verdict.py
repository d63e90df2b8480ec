"""Whether a parsed answer is the page that was asked for."""

from pagecover.page.model import NotContent, ReadOptions
from pagecover.page.walls.addresses import wall_at

LITTLE_TEXT = 1500  # characters


def judge(url: str, text_size: int, options: ReadOptions) -> NotContent | None:
    if text_size > LITTLE_TEXT or not options.asked_url:
        return None
    return wall_at(options.asked_url, url)
