"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from pagecover.errors import ConfigError

if TYPE_CHECKING:
    from pagecover.record.filter import Filter

DEFAULT_WORK_DIR = Path(".pagecover")

ConfigFiles = Annotated[
    list[Path] | None,
    typer.Option("--config", "-c", help="YAML, JSON or XML. A later one overrides an earlier."),
]
WorkDir = Annotated[
    Path, typer.Option("--work-dir", help="Holds what is remembered of each URL. Keep it.")
]

# The arguments of `inputs.sources.Sources`, in its order.
Inputs = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[FILE|URL]...",
        help="JSON Lines, WARC, ARC, WACZ, MHTML, saved HTML or a built site's directory; "
        "- for standard input; or a URL.",
        show_default=False,
    ),
]
HtmlUrls = Annotated[
    list[str] | None,
    typer.Option("--url", metavar="URL", help="Where a saved page or site is. One for each."),
]
UrlLists = Annotated[
    list[str] | None,
    typer.Option("--urls", metavar="FILE", help="URLs to fetch, one a line."),
]
Sitemaps = Annotated[
    list[str] | None,
    typer.Option(
        "--sitemap", metavar="URL|FILE", help="Fetch the URLs of a sitemap, an index or a site."
    ),
]
Due = Annotated[bool, typer.Option("--due", help="Fetch every remembered URL that is due.")]
Force = Annotated[
    bool, typer.Option("--force", help="Pass the gate, and build each document anew.")
]
Offline = Annotated[
    bool, typer.Option("--offline", help="Ask no site: take pictures only from the files.")
]

Sites = Annotated[
    list[str] | None,
    typer.Option("--site", metavar="HOST", help="Only this host's pages. May be repeated."),
]
ImageStatuses = Annotated[
    list[str] | None,
    typer.Option("--image-status", metavar="S", help="Only pages of this status. May be repeated."),
]


def record_filter(sites: list[str] | None, statuses: list[str] | None) -> "Filter":
    from pagecover import urls
    from pagecover.events.outcomes import ImageStatus
    from pagecover.record.filter import Filter

    hosts = []
    for site in sites or ():
        url = urls.absolute(site if "://" in site else f"http://{site.strip()}")
        if not url or url.count("/") > 3 or not url.endswith("/") or "*" in site:
            raise ConfigError(f"--site: {site!r:.200} is not a host name, such as example.com")
        hosts.append(urls.host(url))
    statuses = [status.strip().lower() for status in statuses or ()]
    if unknown := set(statuses) - set(known := get_args(ImageStatus)):
        raise ConfigError(f"--image-status: {min(unknown)!r} is not one of {', '.join(known)}")
    return Filter(tuple(hosts), tuple(statuses))


def due_filter(due: bool, sites: list[str] | None, statuses: list[str] | None) -> "Filter | None":
    if (sites or statuses) and not due:
        raise ConfigError("--site and --image-status choose among the URLs of --due")
    return record_filter(sites, statuses) if due else None
