"""HTML files: a page that a browser saved beside its folder, or the directory of a built site."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote

from pagecover import urls
from pagecover.images.archives import FOLDER, object_name
from pagecover.inputs.item import Item
from pagecover.inputs.opening import opened, shown
from pagecover.inputs.run import Run
from pagecover.inputs.scratch import local_prefix
from pagecover.inputs.sources import Unreadable
from pagecover.inputs.stream import Damaged, Stream
from pagecover.page.sniffing import looks_like_bitmap

# Browsers and SingleFile note where a page that they save came from.
_SAVED_FROM = re.compile(rb"(?:<!-- saved from url=\(\d+\)|with SingleFile\s+url: )(https?://\S+)")
# What browsers add to a page's name for its folder, in their languages.
_FOLDER_ENDINGS = (
    *("_files", ".files", "_file", "-Dateien", "_fichiers", "_archivos", "_arquivos", "_ficheiros"),
    *("_bestanden", "-filer", "_filer", "_pliki", "_soubory", "_tiedostot", "-tiedostot"),
    *("_dosyalar", "_elemei", "_datoteke", "_fitxers", "_failid", "_bylos", "_fajlovi"),
)
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_INDEX = re.compile(r"(?<=/)index\.html?$")
_MAGIC_BYTES = 32


def of_file(stream: Stream, run: Run) -> Iterator[Item]:
    body, url = stream.take(run.limits.page_bytes + 1), next(run.html_urls, None)
    if not url and (found := _SAVED_FROM.search(body, 0, 4096)):
        url = found[1].decode(errors="replace")
    if not url:
        raise Unreadable("is a saved page: say where it came from with --url")
    item = _page(stream, body, url, run)
    if path := stream.path:
        stem = Path(path.name.removesuffix(".gz")).stem
        folders = (path.parent / f"{stem}{ending}" for ending in _FOLDER_ENDINGS)
        for folder in filter(os.path.isdir, folders):
            if not folder.is_symlink() and (base := urls.absolute(_escaped(folder.name), url)):
                item = item._replace(archive=_archive(folder, f"{base}/", run))
                break
    yield item


def of_site(root: Path, run: Run) -> Iterator[Item]:
    if not (url := next(run.html_urls, None)):
        raise Unreadable("is a directory: if it is a built site, give its address with --url")

    def unlisted(error: OSError) -> None:
        run.tally.refuse(shown(error.filename), f"cannot be read: {error.strerror}")

    base = urls.identity(url).partition("?")[0].removesuffix("/") + "/"
    archive, pages = _archive(root, base, run), 0
    for address, path in _files(root, base, unlisted):
        if address.lower().endswith(_HTML_SUFFIXES):
            pages += 1
            try:
                with opened(str(path)) as stream:
                    text = stream.as_utf8()
                    body = text.take(run.limits.page_bytes + 1)
            except (OSError, Damaged, Unreadable) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                run.tally.refuse(shown(str(path)), f"cannot be read: {cause}")
                continue
            yield _page(text, body, _INDEX.sub("", address), run)._replace(archive=archive)
    if not pages:
        raise Unreadable("is a directory with no HTML page in it: name the files to read")


def _page(stream: Stream, body: bytes, url: str, run: Run) -> Item:
    if len(body) > (most := run.limits.page_bytes):
        return Item.broken(stream.name, f"the body is over limits.pageBytes ({most} bytes)", url)
    kind = "text/html; charset=utf-8" if stream.is_utf8 else "text/html"
    return Item.of(stream.name, stream.default_ms, body, url=url, content_type=kind)


def _archive(root: Path, base: str, run: Run) -> str:
    """The reference to a folder's pictures. Browsers save some with no extension."""
    prefix = local_prefix(root.resolve(), base)
    for address, path in _files(root, base):
        with contextlib.suppress(OSError), path.open("rb") as file:
            if path.suffix.lower() == ".svg" or looks_like_bitmap(file.read(_MAGIC_BYTES)):
                run.archives.add(prefix, object_name(address), path)
    return f"{prefix}#{FOLDER}"


def _files(
    root: Path, base: str, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[str, Path]]:
    """The address and real path of each regular file. No link leads out of `root`."""
    root = root.resolve()
    for folder, subfolders, names in os.walk(root, onerror=on_error):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith("._")):
            real = Path(os.path.realpath(path))
            if real.is_relative_to(root) and os.path.isfile(real):  # noqa: PTH113 - never raises
                yield base + _escaped(path.relative_to(root).as_posix()).removeprefix("./"), real


def _escaped(relative_path: str) -> str:
    return "./" + quote(os.fsencode(relative_path), "/!$&'()*+,:;=@[]")
