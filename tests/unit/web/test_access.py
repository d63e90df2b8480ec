import asyncio
import logging

import pytest
from yarl import URL

from pagecover.web import access

TOKEN = "correct-horse"
GUARDED = [
    ("GET", "/"),
    ("GET", "/metrics"),
    ("GET", "/lookup"),
    ("POST", "/explain"),
    ("POST", "/recrawl/check"),
    ("POST", "/recrawl/record"),
    ("POST", "/inspector/share"),
    ("GET", "/skips"),
    ("GET", "/dead-letters"),
    ("GET", f"/pictures/{'0' * 64}.png"),
    ("GET", "/unknown"),
]


async def status(http, url, method="GET", **options):
    async with http.request(method, url, allow_redirects=False, **options) as response:
        return response.status


async def test_probes_need_no_token_and_tell_no_cause(serve, http):
    view = await serve(web={"token": TOKEN})
    for path in ("/healthz", "/readyz"):
        assert await status(http, view.url + path, headers={"Host": "pod-7"}) == 200
    view.serving = False
    assert await status(http, f"{view.url}/healthz") == 200
    assert await status(http, f"{view.url}/readyz") == 503
    view.failure = "broker-3 refuses"
    response = await http.get(f"{view.url}/healthz")
    assert (response.status, await response.text()) == (503, "failing\n")


async def test_all_else_needs_the_token(serve, http):
    view = await serve(web={"token": f"{TOKEN}\r\n"})
    wrong = ["", "Bearer", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", "Bearer é", TOKEN]
    for method, path in GUARDED:
        for header in wrong:
            headers = {"Authorization": header}
            assert await status(http, view.url + path, method, headers=headers) == 401
        headers = {"Authorization": f"bearer {TOKEN}", "Host": "any-name:6066"}
        assert await status(http, view.url + path, method, headers=headers) in (200, 400, 404)


async def test_a_login_gives_a_cookie_that_holds_no_token_and_expires(serve, http, monkeypatch):
    view, other = await serve(web={"token": TOKEN}), await serve(web={"token": "another"})

    async def log_in():
        form = {"token": TOKEN, "wanted": "//elsewhere.test"}
        response = await http.post(f"{view.url}/login", data=form, allow_redirects=False)
        assert response.headers["Location"] == "./"
        (cookie,) = response.cookies.values()
        assert cookie["httponly"] and TOKEN not in cookie.value
        return {"Cookie": f"{cookie.key}={cookie.value}"}

    assert await status(http, f"{view.url}/login", "POST", data={"token": "no"}) == 401
    cookie = await log_in()
    assert await status(http, view.url, headers=cookie) == 200
    assert await status(http, other.url, headers=cookie) == 401
    prolonged = {"Cookie": cookie["Cookie"].replace("=", "=9")}
    assert await status(http, view.url, headers=prolonged) == 401
    monkeypatch.setattr(access, "SESSION_SECONDS", -1)
    assert await status(http, view.url, headers=await log_in()) == 401


@pytest.mark.parametrize(
    ("method", "headers", "expected"),
    [
        ("GET", {"Host": "localhost:8000"}, 200),
        ("GET", {"Host": "[::1]:8000"}, 200),
        ("GET", {"Host": "rebound.test"}, 403),
        ("GET", {"Host": "127.0.0.1.rebound.test"}, 403),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ("POST", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403),
        ("POST", {"Sec-Fetch-Site": "same-site"}, 403),
        ("POST", {"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.test"}, 200),
        ("POST", {"Origin": "http://localhost:8000", "Host": "localhost:8000"}, 200),
        ("POST", {"Origin": "http://localhost:3000", "Host": "localhost:8000"}, 403),
        ("POST", {"Origin": "null"}, 403),
        ("OPTIONS", {"Origin": "https://elsewhere.test"}, 403),
    ],
)
async def test_other_sites_are_refused(serve, http, method, headers, expected):
    url = (await serve()).url + ("/" if method == "GET" else "/recrawl/check")
    response = await http.request(method, url, headers=headers, json={"urls": []})
    assert response.status == expected
    assert "Access-Control-Allow-Origin" not in response.headers


async def test_a_malformed_request_does_not_put_the_token_in_the_log(serve, caplog):
    caplog.set_level(logging.DEBUG)
    url = URL((await serve(web={"token": TOKEN})).url)
    reader, writer = await asyncio.open_connection(url.host, url.port)
    # As from a token file with a Windows line ending.
    writer.write(f"GET / HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {TOKEN}\r\r\n\r\n".encode())
    assert b" 400 " in await reader.readline()
    writer.close()
    assert TOKEN not in caplog.text


@pytest.mark.parametrize(
    ("body", "content_type", "expected"),
    [
        (b"token=\xff", "application/x-www-form-urlencoded", 400),
        (b"token=a", "application/x-www-form-urlencoded; charset=none", 400),
        (b"--a\r\nno colon\r\n\r\n", "multipart/form-data; boundary=a", 400),
        pytest.param(b"a" * 5_000_000, "application/x-www-form-urlencoded", 413, id="large"),
    ],
)
async def test_a_broken_login_form_is_refused(serve, http, body, content_type, expected):
    url, headers = f"{(await serve()).url}/login", {"Content-Type": content_type}
    assert await status(http, url, "POST", data=body, headers=headers) == expected
