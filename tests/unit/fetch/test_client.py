"""The client against servers on loopback. 127.0.0.1 is allowed, and 127.0.0.2 is closed."""

import asyncio
import contextlib
import gzip
import ssl
import time
import zlib

import brotli
import pytest
import trustme
from aiohttp import web

from pagecover.fetch import body, connector
from pagecover.fetch.client import Fetcher, Referrer
from pagecover.fetch.errors import FetchError, shown
from tests.support.fixtures import config
from tests.support.origin import Origin
from tests.support.workers import until


@pytest.fixture
async def client():
    fetchers = []

    def client(**settings):
        fetchers.append(fetcher := Fetcher(config(fetch=settings).fetch))

        async def get(url, max_bytes=2**20, **options):
            try:
                async with fetcher.get(url, max_bytes=max_bytes, **options) as response:
                    return response
            except FetchError as error:
                return error

        return get

    yield client
    for fetcher in fetchers:
        await fetcher.__aexit__()


@pytest.fixture
def other():
    with contextlib.closing(Origin("127.0.0.2")) as server:
        yield server


def redirect(origin, path, to):
    return origin.serve(path, status=302, headers={"Location": to})


async def silent(_request):
    await asyncio.sleep(60)


def streaming(chunk, pause):
    async def handler(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(chunk)
            await asyncio.sleep(pause)

    return handler


@pytest.mark.parametrize(
    "host", ["127.0.0.2", "2130706434", "0x7f.2", "0177.0.0.2", "127.2.", "[::ffff:127.0.0.2]"]
)
async def test_a_closed_address_is_never_contacted(client, origin, other, host):
    url = f"http://{host}:{other.port}/"
    for start in (url, redirect(origin, "/away", url)):
        error = await client()(start)
        assert (error.reason, error.temporary) == ("forbidden", False)
    assert not other.seen


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_loopback_is_closed_by_default(client, origin, host):
    assert (await client(allowNetworks=[])(f"http://{host}:{origin.port}/")).reason == "forbidden"
    assert not origin.seen


@pytest.mark.parametrize("target", ["file:///a.jpg", "ftp://127.0.0.1/", "data:,a", "http://["])
async def test_a_redirect_may_not_leave_http(client, origin, target):
    assert (await client()(redirect(origin, "/away", target))).reason == "bad-url"


async def test_redirects_are_followed_but_not_for_ever(client, origin):
    end = origin.serve("/caf%C3%A9", b"here")
    assert (await client()(redirect(origin, "/start", "café"))).url == end
    assert (await client(maxRedirects=3)(redirect(origin, "/loop", "/loop"))).reason == "redirects"
    assert origin.paths.count("/loop") == 4


async def test_a_redirect_in_another_charset_keeps_its_bytes(client, origin):
    async def latin1(request):
        request.transport.write(b"HTTP/1.1 302 Found\r\nLocation: /caf\xe9 1.jpg \r\n\r\n")
        request.transport.close()
        return web.Response()

    origin.serve("/caf%E9%201.jpg")
    assert (await client()(origin.handle("/start", latin1))).status == 200


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://ann:p@ss@example.com/a?to=b@c", "https://example.com/a?***"),
        ("http:ann:pass@example.com", "http://example.com/"),
        ("ftp://ann:pass@example.com", "ftp://example.com"),
        ("ann:pass@example.com/a", "example.com/a"),
        ("https://example.com/@ann", "https://example.com/@ann"),
    ],
)
def test_an_address_is_shown_without_its_credentials(url, expected):
    assert shown(url) == expected


async def test_an_address_is_sent_as_it_was_written(client, origin):
    signed = "/a%7Eb%2Cc,d?s=a%2Fb%3D&t=x+y"
    origin.serve(signed)
    assert (await client()(redirect(origin, "/start", signed))).status == 200


async def test_nothing_private_follows_a_redirect_to_another_host(client, origin, other):
    headers = {"Location": other.serve("/b"), "Set-Cookie": "id=1"}
    start = origin.serve("/a", status=302, headers=headers)
    get = client(
        allowNetworks=["127.0.0.0/8"],
        userAgent="ourbot/1",
        hostHeaders={"127.0.0.1": {"X-Key": "secret"}},
    )
    for _ in range(2):
        await get(start.replace("//", "//user:secret@"), page=Referrer(f"{origin.url}/story?id=7"))
    first, second = origin.seen[-1].headers, other.seen[-1].headers
    assert (first["X-Key"], first["Referer"]) == ("secret", f"{origin.url}/story?id=7")
    assert (second["Referer"], second["User-Agent"]) == (f"{origin.url}/", "ourbot/1")
    assert not {"X-Key", "Authorization"} & set(second)
    assert "Cookie" not in first


async def test_cookies_last_for_one_chain_of_redirects_and_stay_with_their_host(
    client, origin, other
):
    async def insists(request):
        if "edge" in request.cookies:
            return web.Response(status=302, headers={"Location": other.serve("/b")})
        cookies = [
            "edge=a/b==; Path=/",
            "elsewhere=1; Path=/x",
            "safe=1; Secure",
            "old=1; Max-Age=0",
        ]
        headers = [("Location", "/a"), *(("Set-Cookie", each) for each in cookies)]
        return web.Response(status=302, headers=headers)

    get = client(allowNetworks=["127.0.0.0/8"], hostHeaders={"127.0.0.1": {"cookie": "ours=1"}})
    assert [(await get(origin.handle("/a", insists))).status for _ in range(2)] == [200, 200]
    assert [seen.headers["Cookie"] for seen in origin.seen] == ["ours=1", "ours=1; edge=a/b=="] * 2
    assert not any("Cookie" in seen.headers for seen in other.seen)


async def test_a_redirect_may_withhold_the_referer(client, origin):
    headers = {"Location": origin.serve("/b"), "Referrer-Policy": "no-referrer"}
    await client()(origin.serve("/a", status=302, headers=headers), page=Referrer(origin.url))
    assert ["Referer" in seen.headers for seen in origin.seen] == [True, False]


HTML = b"<html>" + b"words " * 100


def coded(origin, codings, data):
    headers = [("Content-Type", "text/html"), *(("Content-Encoding", each) for each in codings)]

    async def handler(_request):
        return web.Response(body=data, headers=headers)

    return origin.handle("/coded", handler)


@pytest.mark.parametrize(
    ("codings", "data"),
    [
        (["gzip"], gzip.compress(HTML)),
        (["X-Gzip"], gzip.compress(HTML)),
        (["gzip, br"], brotli.compress(gzip.compress(HTML))),
        (["gzip", "br"], brotli.compress(gzip.compress(HTML))),
        (["gzip", "identity"], gzip.compress(HTML)),
        (["identity, deflate,gzip"], gzip.compress(zlib.compress(HTML))),
        (["UTF-8"], HTML),
    ],
    ids=lambda value: str(value) if isinstance(value, list) else "",
)
async def test_content_codings_are_undone(client, origin, codings, data):
    assert (await client()(coded(origin, codings, data))).body == HTML


@pytest.mark.parametrize(
    ("coding", "data", "cause"),
    [
        ("x-gzip", HTML, "x-gzip data is damaged"),
        ("compress", b"\x1f\x9d\x90<", "'compress' is not supported"),
        ("gzip," * 5, HTML, "over 4"),
        ("gzip, gzip", gzip.compress(gzip.compress(bytes(2**22))), "over 1048576 bytes"),
    ],
    ids=range(4),
)
async def test_a_coding_that_cannot_be_undone_fails_the_fetch(client, origin, coding, data, cause):
    error = await client()(coded(origin, [coding], data))
    assert isinstance(error, FetchError) and cause in str(error)


async def test_a_proxy_does_not_switch_the_guard_off(client, origin, other):
    other.fallback = origin.fallback
    get = client(proxy=other.url.replace("//", "//user:secret@"))
    assert (await get(f"{origin.url}/a")).status == 404
    assert (await get(f"{other.url}/a")).reason == "forbidden"
    refusal = await get(f"https://127.0.0.1:{origin.port}/a")
    assert "secret" not in str(refusal)
    assert (len(other.seen), origin.seen) == (2, [])


async def test_an_untrusted_certificate_is_refused(client):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with contextlib.closing(Origin(tls=context)) as secure:
        assert "certificate" in str(await client()(secure.serve("/a")))
        assert not secure.seen


async def test_a_body_is_cut_off_at_its_limit_however_it_comes(client, origin):
    urls = [
        origin.serve("/announced", bytes(2**20 + 1)),
        origin.serve("/bomb", gzip.compress(bytes(2**26)), headers={"Content-Encoding": "gzip"}),
        origin.handle("/endless", streaming(bytes(2**16), 0)),
    ]
    assert [(await client()(url)).reason for url in urls] == ["too-large"] * 3
    assert len((await client()(origin.serve("/exact", bytes(2**20)))).body) == 2**20


@pytest.mark.parametrize("handler", [silent, streaming(b"x", 0.02)], ids=["silent", "dripping"])
async def test_a_download_ends_at_its_deadline(client, origin, handler):
    error = await client(timeoutSeconds=0.2)(origin.handle("/slow", handler))
    assert (error.reason, error.temporary) == ("timeout", True)


async def test_a_response_that_breaks_off_is_a_temporary_failure(client, origin):
    async def broken(request):
        response = web.StreamResponse(headers={"Content-Length": "100"})
        await response.prepare(request)
        await response.write(b"half")
        request.transport.close()
        return response

    error = await client()(origin.handle("/broken", broken))
    assert (error.reason, error.temporary) == ("connection", True)


async def test_a_long_body_is_given_up_once_its_start_rules_it_out(client, origin):
    async def screen(start):
        raise FetchError("screened", str(len(start)))

    error = await client()(origin.serve("/film", bytes(2**24)), 2**25, screen=screen)
    assert (error.reason, int(str(error)) < 2**22) == ("screened", True)


async def test_bodies_larger_than_the_memory_budget_take_turns(client, origin, monkeypatch):
    monkeypatch.setattr(body, "_BUDGET_BYTES", 1000)
    get, url = client(), origin.serve("/large", bytes(2**20))
    responses = await asyncio.gather(*(get(url) for _ in range(20)))
    assert {len(response.body) for response in responses} == {2**20}


async def test_one_host_gets_only_so_many_connections_and_the_queue_is_no_timeout(client, origin):
    active = peak = 0

    async def counted(_request):
        nonlocal active, peak
        peak = max(peak, active := active + 1)
        await asyncio.sleep(0.3)
        active -= 1
        return web.Response()

    get, url = client(connectionsPerHost=2, timeoutSeconds=2), origin.handle("/a", counted)
    responses = await asyncio.gather(*(get(url) for _ in range(16)))
    assert ({response.status for response in responses}, peak) == ({200}, 2)


async def test_one_host_gets_only_so_many_requests_a_second(client, origin):
    get, started = client(requestsPerHostSecond=10), time.monotonic()
    await asyncio.gather(*(get(origin.url) for _ in range(15)))
    assert time.monotonic() - started > 0.45


async def test_a_short_retry_after_is_waited_for(client, origin):
    arrivals = []

    async def busy_once(_request):
        arrivals.append(time.monotonic())
        return web.Response(status=200 if arrivals[1:] else 429, headers={"Retry-After": "1"})

    assert (await client()(origin.handle("/a", busy_once))).status == 200
    assert arrivals[1] - arrivals[0] >= 0.99


@pytest.mark.parametrize("value", ["120", "Fri, 01 Jan 2100 00:00:00 GMT", "9" * 400])
async def test_a_long_retry_after_spares_the_whole_host(client, origin, value):
    get = client()
    await get(origin.serve("/a", status=503, headers={"Retry-After": value}))
    error = await get(origin.serve("/b"))
    assert (error.reason, error.kind, origin.paths) == ("host-paused", "waiting", ["/a"])
    assert error.retry_after > 100


async def test_a_host_that_answers_a_bare_429_is_slowed_until_it_serves_all(
    client, origin, monkeypatch
):
    monkeypatch.setattr("pagecover.fetch.hosts._BARE_PAUSE_SECONDS", 0.1)
    monkeypatch.setattr("pagecover.fetch.hosts._FIRST_GAP_SECONDS", 0.01)
    served = []

    async def twenty_a_second(_request):
        if sum(at > time.monotonic() - 0.1 for at in served) >= 2:
            return web.Response(status=429)
        served.append(time.monotonic())
        return web.Response()

    get, url = client(), origin.handle("/a", twenty_a_second)
    responses = await asyncio.gather(*(get(url) for _ in range(50)))
    assert [response.status for response in responses] == [200] * 50
    assert len(origin.seen) < 80


async def test_a_host_that_only_ever_says_429_fails_its_queue(client, origin, monkeypatch):
    monkeypatch.setattr("pagecover.fetch.hosts._THROTTLED_SECONDS", 0.5)
    get, url = client(connectionsPerHost=2), origin.serve("/a", status=429)
    errors = await asyncio.gather(*(get(url) for _ in range(40)))
    assert {(error.reason, error.kind) for error in errors} == {("host-down", "temporary")}
    assert len(origin.seen) < 6
    await asyncio.sleep(1.1)
    responses = await asyncio.gather(*(get(origin.serve("/b")) for _ in range(5)))
    assert [response.status for response in responses] == [200] * 5


@pytest.mark.parametrize("handler", [silent, streaming(b"x", 0.02)], ids=["silent", "dripping"])
async def test_a_dead_host_is_asked_by_one_request_at_a_time(client, origin, monkeypatch, handler):
    monkeypatch.setattr("pagecover.fetch.hosts._PROBE_SECONDS", 0.05)
    get, url = client(timeoutSeconds=0.5), origin.handle("/a", handler)
    await asyncio.gather(*(get(url) for _ in range(3)))
    reasons = [error.reason for error in await asyncio.gather(*(get(url) for _ in range(5)))]
    assert reasons == ["timeout", *["host-down"] * 4]


async def test_a_host_thought_dead_serves_everyone_as_soon_as_it_answers(client, origin):
    get, url = client(timeoutSeconds=1), origin.handle("/a", silent)
    await asyncio.gather(*(get(url) for _ in range(3)))
    responses = await asyncio.gather(*(get(origin.serve("/b")) for _ in range(5)))
    assert [response.status for response in responses] == [200] * 5


async def test_a_silent_host_does_not_keep_the_others_places(client, origin, monkeypatch):
    monkeypatch.setattr("pagecover.fetch.slots._RELEASE_SECONDS", 0.05)
    get = client(connections=1)
    stuck = asyncio.create_task(get(origin.handle("/a", silent)))
    await asyncio.sleep(0)
    assert (await get(origin.serve("/b"))).status == 200
    assert stuck.cancel()


async def test_no_more_connections_open_while_bodies_wait_for_memory(client, origin, monkeypatch):
    monkeypatch.setattr("pagecover.fetch.slots._RELEASE_SECONDS", 0.3)
    monkeypatch.setattr(body, "_BUDGET_BYTES", 1000)
    get = client(connections=1, timeoutSeconds=1)
    url = origin.handle("/a", streaming(bytes(2000), 60))
    first = asyncio.create_task(get(url))
    await asyncio.sleep(0)
    await get(origin.serve("/b", status=404))
    assert first.done()


async def test_one_hosts_long_slow_bodies_leave_memory_for_others(client, origin, other):
    async def stalled(request):
        response = web.StreamResponse(headers={"Content-Length": str(2**25)})
        await response.prepare(request)
        await response.write(bytes(3 * 2**20))
        await silent(request)

    get = client(connectionsPerHost=20, allowNetworks=["127.0.0.0/8"])
    url = origin.handle("/long", stalled)
    stuck = [asyncio.create_task(get(url, 2**25)) for _ in range(18)]
    await asyncio.sleep(0.5)
    assert (await get(origin.serve("/short", b"short"))).body == b"short"
    assert len((await get(other.serve("/long", bytes(2**21)), 2**25)).body) == 2**21
    assert all(task.cancel() for task in stuck)


async def test_only_a_host_that_is_asked_again_displaces_a_connection(client, origin, monkeypatch):
    monkeypatch.setattr(connector, "MOST_IDLE", 1)

    async def port(request):
        return web.Response(text=str(request.transport.get_extra_info("peername")[1]))

    get, url = client(), origin.handle("/a", port)
    kept, by_name = (await get(url)).body, url.replace("127.0.0.1", "localhost")
    once = (await get(by_name)).body
    assert (await get(url)).body == kept
    assert once != (await get(by_name)).body == (await get(by_name)).body
    assert (await get(url)).body != kept


async def test_connections_are_used_again_and_the_oldest_idle_ones_are_closed(
    client, origin, monkeypatch
):
    monkeypatch.setattr(connector, "MOST_IDLE", 2)
    transports, together = [], asyncio.Barrier(4)

    async def answer(request):
        transports.append(request.transport)
        if request.path != "/a":
            await together.wait()
        return web.Response(body=b"x")

    get, url = client(), origin.handle("/a", answer)
    for _ in range(3):
        assert (await get(url)).body == b"x"
    assert len(set(transports)) == 1
    responses = await asyncio.gather(*(get(origin.handle(f"/{n}", answer)) for n in range(4)))
    assert [response.body for response in responses] == [b"x"] * 4
    await until(lambda: sum(not each.is_closing() for each in set(transports)) == 2)
    assert (await get(url)).body == b"x"
    assert len(set(transports)) == 4
