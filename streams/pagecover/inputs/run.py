"""What the reader of each format works with."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pagecover.config.limits import Limits
from pagecover.inputs.scratch import ScratchArchives
from pagecover.inputs.sources import Tally

if TYPE_CHECKING:
    from pagecover.inputs.warc_index import WarcIndex


@dataclass
class Run:
    files: Sequence[str]
    html_urls: Iterator[str]  # each saved page or site takes the next
    limits: Limits
    tally: Tally
    archives: ScratchArchives
    warc_index: "WarcIndex | None" = None  # of all its web archives, once one has been met
