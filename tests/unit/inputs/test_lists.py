"""Lists, spreadsheets, sitemaps and feeds, as people and their tools write them."""

import codecs
import csv
import io
import random

import pytest

from pagecover.inputs.item import Item
from pagecover.inputs.opening import of_bytes
from pagecover.inputs.sitemaps import in_sitemap
from pagecover.inputs.sources import Unreadable
from pagecover.inputs.stream import Stream
from pagecover.inputs.url_lists import in_list

A, B = "https://a.example/1", "https://a.example/2?x=1&copy=2"
COMMAS = ["https://a.example/7,114,one.html", "https://a.example/7,115,two.html"]


def read(parse, data, name="file", **more):
    """Each URL, or for a bad entry its line. Last, why the file was refused."""
    stream, found = of_bytes(data if isinstance(data, bytes) else data.encode(), name), []
    try:
        for entry in parse(stream, **more):
            found.append(int(entry.source.split(":")[-1]) if isinstance(entry, Item) else entry.url)
    except Unreadable as error:
        found.append(str(error))
    return found


@pytest.mark.parametrize(
    "text",
    [
        f"URL\n{A}\n{B}",
        f"{A}\r{B}\r",
        f"{A},\n{B},\n,\n",
        f"{A},Harbour lights,2025-01-01\n{B},Weir,2025-01-02",
        f"{A}\tHarbour, at night\n{B}\tWeir, by day",
        f"Links, March\n\nTitle,Link\nHarbour,{A}\n# a note\nWeir,{B}",
        f"sep=;\nTitel;Adresse;Preis\nHafen;{A};3,5\nWehr;{B};4,5".encode("utf-16"),
        f"Café;{A}\nThé;{B}".encode("cp1252"),
        f'URL,Note\n{A},"two\n{A}/lines"\n{B},"say ""hi"""',
        f"URL,Note\n{A}\n{B}\n",
        f"Image,Page URL\n{A}.jpg,{A}\n{A}.png,{B}",
        f"#,URL\n#1, {A}\n#2, {B}",
        f"name | url\none | {A}\ntwo | {B}",
        f"1. {A}\n2. {B}",
    ],
)
def test_the_urls_of_a_table(text):
    assert read(in_list, text) == [A, B]


def test_a_comma_in_a_url_is_no_separator():
    assert read(in_list, "\n".join(COMMAS)) == COMMAS
    assert read(in_list, "\n".join(["URL", *COMMAS]), "a.csv") == COMMAS
    assert read(in_list, f"URL;Title\n{COMMAS[0]};One\n{COMMAS[1]};Two") == COMMAS
    assert read(in_list, f"{A},x\n{A},y\n{A}") == [f"{A},x", f"{A},y", A]
    assert read(in_list, f"{A},x\n{B},y", "a.CSV") == [A, B]
    for urls in ([f"{A},x", A], [f"{A}/7,75,weir.html", f"{A}/7,76,lock.html"]):
        assert read(in_list, "\n".join(urls), "a.csv") == urls


@pytest.mark.parametrize("seed", range(40))
def test_whatever_the_csv_module_writes_is_read(seed):
    chance, text = random.Random(seed), io.StringIO()
    urls = chance.choices([A, B, *COMMAS, f"{A};id=7", f"{A}|x"], k=chance.randint(1, 6))
    column, quoting = chance.randrange(3), chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.writer(text, delimiter=chance.choice(",;\t|"), quoting=quoting)
    for cell in ["Adresse", *urls]:
        row = ["".join(chance.choices('ab ,;"\n' if cell in urls else "ab", k=6)) for _ in "12"]
        writer.writerow([*row[:column], cell, *row[column:]])
    assert read(in_list, text.getvalue()) == urls


def test_a_bad_row_costs_only_itself():
    rows = ["URL,Title", "a.example/0,x", f"{A},x", f"{A},1,x", f'"{A}"x,y', f"{A}é,x", f"{B},x"]
    assert read(in_list, "\n".join(rows).encode("cp1252")) == [2, A, 4, 5, 6, B]


def test_a_pipe_is_read_as_its_lines_arrive():
    arrived = [b"URL,Title\n", f"{A},One\n".encode()]
    assert next(in_list(Stream(lambda: arrived.pop(0)))).url == A


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{A},Harbour,2025-01-01\n{A}0,Weir,2025-01-02", "put a header line"),
        (f"{A} Harbour\n{A}0 Weir", "put a header line"),
        (f"From,To\n{A},{B}", "columns 1 and 2"),
        (f"URL,Image\n/weir,{A}.jpg\na.example/lock,{A}.png", "column 'URL' has no URL"),
        ("a.example/1\na.example/2", "holds no URL"),
        (b"PK\x03\x04", "save it as CSV"),
        (f'<?xml version="1.0"?><urlset><url><loc>{A}', "--sitemap"),
        (f'{{"url": "{A}", "status": 200}}', "is JSON"),
        (A.encode("utf-16-le"), "byte order mark"),
    ],
)
def test_a_list_that_cannot_be_read_gets_one_line(text, cause):
    (line,) = read(in_list, text)
    assert cause in line


def urlset(*locs, more=""):
    return f"<urlset>{''.join(f'<url>{more}<loc>{loc}</loc></url>' for loc in locs)}</urlset>"


ESCAPED = B.replace("&", "&amp;")
ATOM = 'xmlns="http://www.w3.org/2005/Atom"'
UTF_16 = '<?xml version="1.0" encoding="UTF-16"?>'


@pytest.mark.parametrize(
    "text",
    [
        urlset(A, B),
        urlset(A, ESCAPED, more="<note>Q&A &nbsp; \x01 1 < 2</note>"),
        urlset(A, B.replace("&", "&#x26;"), more=f"<image:loc>{A}.jpg</image:loc>"),
        urlset(f"<![CDATA[{A}]]>", f"{B[:9]}<!-- x --><![CDATA[{B[9:]}]]>"),
        urlset(A, B, more=f'<v:url xmlns:v="urn:v">{A}.mp4</v:url>'),
        urlset(f"<url>{A}</url>", B),
        urlset(A, B).replace("url>", "URL>"),
        f"<sitemapindex><sitemap>\n{A}\n</sitemap><sitemap>{ESCAPED}</sitemap></sitemapindex>",
        f'<s:urlset xmlns:s="urn:s"><s:url><s:loc>{A}</s:loc></s:url><s:url><s:loc>{B}</s:loc>'
        "</s:url></s:urlset>",
        (UTF_16 + urlset(A, B)).encode("utf-16"),
        b"\n" + f"\n{UTF_16}{urlset(A, B)}".encode("utf-16"),
        b" \r\n" + codecs.BOM_UTF8 + (UTF_16 + urlset(A, B)).encode(),
        UTF_16 + urlset(A, B),
        f"<rss><channel><link>{A}/home</link><image><url>{A}.png</url></image>"
        f"<item><atom:link href='{A}/x'/><guid>{A}/id</guid><link>/1</link></item>"
        f"<item><guid>{ESCAPED}</guid></item></channel></rss>",
        f'<rdf:RDF xmlns:rdf="urn:r" xmlns="urn:rss"><item><link>{A}</link></item>'
        f"<item><link>{B}</link></item></rdf:RDF>",
        f'<feed {ATOM} xml:base="/x/"><link href="/"/><entry><link rel="edit" href="e"/>'
        f'<link href="../1"/></entry><entry><source><link href="/s"/></source>'
        f'<link type="audio/mpeg" href="a.mp3"/><link rel="alternate" href="{B}"/></entry></feed>',
    ],
)
def test_the_urls_of_a_sitemap_or_feed(text):
    assert read(in_sitemap, text, url="https://a.example/feed") == [A, B]


def test_a_sitemap_is_read_in_its_declared_encoding():
    text = '<?xml version="1.0" encoding="ISO-8859-1"?>' + urlset(f"{A}é")
    assert read(in_sitemap, text.encode("latin-1")) == [f"{A}é"]


def test_an_atom_entry_gives_its_last_change():
    text = f'<feed {ATOM}><entry><link href="{A}"/><updated>2024-03-10</updated></entry></feed>'
    (entry,) = in_sitemap(of_bytes(text.encode(), "feed"))
    assert entry.sitemap.lastmod == "2024-03-10"


@pytest.mark.parametrize("loc", ["", "/1", f"{A}?a<3", f"{A}<b>x</b>", f"{A}&file;", f"{A}\xe9"])
def test_a_damaged_entry_is_never_another_url(tmp_path, loc):
    (secret := tmp_path / "secret").write_text("x")
    text = f'<!DOCTYPE urlset [<!ENTITY file SYSTEM "{secret.as_uri()}">]>{urlset(loc, ESCAPED)}'
    assert read(in_sitemap, text.encode("latin-1"), url=A) == [1, B]


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        (urlset(A, B).replace("</loc>", "</loc><p>a<br>b</p>"), {A, B}),
        (urlset(A, B).replace("</url>", "</url></url>"), {A}),
        (urlset(A, B).replace("</url>", "", 1), {A, B}),
        (urlset(A) + urlset(B), {A}),
    ],
)
def test_broken_xml_gives_what_it_can_and_says_so(text, urls):
    *found, line = read(in_sitemap, text)
    assert (set(found), "some URLs may be missing: line 1" in line) == (urls, True)


def test_a_sitemap_cut_anywhere_says_so_and_gives_no_part_of_a_url():
    text = urlset(A, ESCAPED)
    for end in range(len(text)):
        *found, line = read(in_sitemap, text[:end])
        assert line.startswith("is ") and found == [A, B][: len(found)]


def test_a_sitemaps_own_prefix_may_be_undeclared():
    entry = f"<s:url><image:loc>{A}.jpg</image:loc><s:loc>{A}</s:loc></s:url>"
    assert read(in_sitemap, f"<s:urlset>{entry}</s:urlset>") == [A]
