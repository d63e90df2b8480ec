"""Uploads from the event loop, at half the cost of the S3 client in a thread.

The client still signs each one, through private parts of minio's pinned version.
"""

import asyncio

import aiohttp
from minio import Minio
from minio.credentials.credentials import Credentials
from minio.signer import sign_v4_s3
from yarl import URL

from pagecover.storage.s3_client import CONNECTIONS

_SECONDS = 5  # short, since it delays the news of an outage
# A page's body may be far larger: it would hold up the loop while it is hashed, and time out.
MOST_BYTES = 2**20


class Uploader:
    """It explains no failure. Its caller then uploads through the client, which does."""

    def __init__(self, client: Minio, bucket: str) -> None:
        self._client, self._bucket, self._region = client, bucket, ""
        self._credentials: Credentials | None = None
        self._slots = asyncio.Semaphore(CONNECTIONS)
        self._session = aiohttp.ClientSession(
            # It finds the store and trusts its certificate just as the client does.
            connector=aiohttp.TCPConnector(
                resolver=aiohttp.ThreadedResolver(),
                ssl=client._http.connection_pool_kw["ssl_context"] or True,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=_SECONDS),
        )

    async def close(self) -> None:
        await self._session.close()

    def prepare(self) -> None:
        """Call it after each upload by the client. It may block, to renew a role's credentials."""
        assert self._client._provider
        self._region = self._client._get_region(self._bucket)
        self._credentials = self._client._provider.retrieve()

    async def put(self, key: str, data: bytes, headers: dict[str, str]) -> bool:
        """False if it failed or was not tried. After a failure, none is tried until `prepare`."""
        if len(data) > MOST_BYTES:
            return False
        async with self._slots:
            if not self._credentials or self._credentials.is_expired():
                return False
            url, signed = self._signed(key, data, headers, self._credentials)
            try:
                async with self._session.put(
                    url, data=data, headers=signed, allow_redirects=False
                ) as answer:
                    stored = answer.status == 200
            except (aiohttp.ClientError, TimeoutError):
                stored = False
            if not stored:
                self._credentials = None
            return stored

    def _signed(
        self, key: str, data: bytes, headers: dict[str, str], credentials: Credentials
    ) -> tuple[URL, dict[str, str]]:
        url = self._client._base_url.build(
            method="PUT", region=self._region, bucket_name=self._bucket, object_name=key
        )
        unsigned, date = self._client._build_headers(url.netloc, {**headers}, data, credentials)
        signed = sign_v4_s3(
            method="PUT",
            url=url,
            region=self._region,
            headers=unsigned,
            credentials=credentials,
            content_sha256=str(unsigned["x-amz-content-sha256"]),
            date=date,
        )
        return URL(url.geturl(), encoded=True), {name: str(text) for name, text in signed.items()}
