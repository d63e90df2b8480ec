"""The object store on real MinIO and SeaweedFS."""

import asyncio
import gzip
import io
import json
import os
from unittest.mock import Mock
from uuid import uuid4

import pytest
import urllib3
from minio import MinioAdmin
from minio.credentials import providers
from minio.credentials.credentials import Credentials
from minio.error import S3Error
from minio.sse import SseCustomerKey

from infra.stack import Minio, Seaweed, free_port
from pagecover import Config, ConfigError, PageEvent
from pagecover.client.bodies import Bodies
from pagecover.config.load import parse_config
from pagecover.errors import BadEvent, Unavailable
from pagecover.prune import stores
from pagecover.storage import lifecycle, marker, s3, uploads
from pagecover.storage.s3 import S3Store, connect
from tests.support.clients import run, set_lifecycle
from tests.support.workers import until

REGION = "eu-north-1"
S3_ERROR_FIELDS = ("response", "message", "resource", "request_id", "host_id")
NO_KEYS = {"accessKey": None, "secretKey": None}


class NoRole(providers.Provider):
    """Stands in for the chain's last step, which would ask a cloud's metadata address."""

    asked = 0

    def __init__(self, **_):
        pass

    def retrieve(self):
        NoRole.asked += 1
        raise ValueError("no role")


@pytest.fixture(autouse=True)
def no_ambient_credentials(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(providers, "IamAwsProvider", NoRole)
    monkeypatch.setattr(NoRole, "asked", 0)


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    """With TLS and a region."""
    with Minio(tmp_path_factory.mktemp("minio"), tls=True, env={"MINIO_REGION": REGION}) as server:
        yield server


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    with Seaweed(tmp_path_factory.mktemp("weed")) as server:
        yield server


@pytest.fixture(autouse=True)
def trust(minio, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(minio.ca_file))


@pytest.fixture(params=["minio", "seaweed"])
def server(request):
    return request.getfixturevalue(request.param)


def settings(server, **changes):
    section = server.config(f"b-{uuid4().hex[:10]}") | changes
    return parse_config({"objectStore": section}).object_store


def opened(settings, patient=False):
    return S3Store.open(settings, patient=patient)


async def round_trip(settings):
    async with opened(settings) as store:
        await store.put("app/a.png", b"picture", "image/png")
        return await store.body(f"s3://{settings.bucket}/app/a.png", 100)


async def test_racing_starts_make_one_bucket_and_an_object_keeps_its_type(server):
    shared = settings(server)
    assert await asyncio.gather(*(round_trip(shared) for _ in range(3))) == [b"picture"] * 3
    stored = connect(shared).stat_object(shared.bucket, "app/a.png")
    assert stored.content_type == "image/png"
    assert "immutable" in stored.metadata["cache-control"]


@pytest.mark.parametrize("kind", ["minio", "seaweed", "narrow"])
async def test_uploads_after_the_first_need_no_thread_and_give_the_same_object(
    kind, request, monkeypatch
):
    server = request.getfixturevalue("minio" if kind == "narrow" else kind)
    await round_trip(owner := settings(server))
    keys = ["app/first.png", "app/a.b_c-d.png", "app/é+%20/ü ~&.png"]
    async with opened(narrowed(server, owner.bucket) if kind == "narrow" else owner) as store:
        monkeypatch.setattr(store.client, "put_object", spy := Mock(wraps=store.client.put_object))
        for key in keys:
            await store.put(key, key.encode(), "image/png")
            with store.client.get_object(owner.bucket, key) as stored:
                assert stored.read() == key.encode()
                assert stored.headers["Content-Type"] == "image/png"
                assert "immutable" in stored.headers["Cache-Control"]
    assert spy.call_count == 1


async def test_a_large_object_is_left_to_the_client(minio, monkeypatch):
    async with opened(settings(minio)) as store:
        await store.put("app/a.png", b"picture", "image/png")
        monkeypatch.setattr(store.client, "put_object", spy := Mock(wraps=store.client.put_object))
        await store.put("app/large", bytes(uploads.MOST_BYTES + 1), "application/octet-stream")
        assert await store.has("app/large")
    assert spy.call_count == 1


async def test_a_refused_upload_is_made_again_by_the_client(server):
    async with opened(own := settings(server)) as store:
        await store.put("app/a.png", b"picture", "image/png")
        empty(own)
        store.client.remove_bucket(own.bucket)
        await store.put("app/b.png", b"picture", "image/png")
        assert await store.has("app/b.png")


async def test_expired_credentials_are_renewed_before_an_upload(minio, monkeypatch):
    async with opened(settings(minio)) as store:
        await store.put("app/a.png", b"picture", "image/png")
        monkeypatch.setattr(store.client, "put_object", spy := Mock(wraps=store.client.put_object))
        monkeypatch.setattr(Credentials, "is_expired", lambda _: not spy.called)
        for key in ("app/b.png", "app/c.png"):
            await store.put(key, b"picture", "image/png")
            assert await store.has(key)
    assert spy.call_count == 1


async def test_a_body_is_read_from_allowed_buckets_and_only_so_far(server):
    extra = settings(server)
    own = settings(server, bodyBuckets=[extra.bucket])
    async with opened(extra) as crawler, opened(own) as store:
        key = "a b/é+%2e?x#y"
        await crawler.put(key, b"x" * 6_000_000, "text/html")
        assert len(await store.body(f"s3://{extra.bucket}/{key}", 10**7)) == 6_000_000
        assert await store.body(f"s3://{extra.bucket}/{key}", 10) == b"x" * 11
        bomb, encoding = gzip.compress(bytes(10**7)), {"Content-Encoding": "gzip"}
        store.client.put_object(own.bucket, "bomb", io.BytesIO(bomb), len(bomb), metadata=encoding)
        assert await store.body(f"s3://{own.bucket}/bomb", 10) == bytes(11)


async def test_a_bad_reference_is_the_events_fault(server):
    own = settings(server)
    causes = {
        "elsewhere/a": "not in objectStore.bodyBuckets",
        f"{own.bucket}/missing": "no such object",
        f"{own.pages_bucket}/missing": "no such object",
        f"{own.bucket}/a//b": "no such object",
        f"{own.bucket}/{'a' * 1000}": "body_ref",
        f"{own.bucket}/../elsewhere/a": "not valid",
        f"{own.bucket}/a/./b": "not valid",
        f"{own.bucket}/..\\elsewhere": "not valid",
        f"{own.bucket}//": "not valid",
        f"{own.bucket}/ ": "not valid",
        f"{own.bucket}/a\0": "not valid",
        f"{own.bucket}/{'é' * 513}": "not valid",
    }
    async with opened(own) as store:
        for reference, cause in causes.items():
            with pytest.raises(BadEvent, match=cause):
                await asyncio.wait_for(store.body(f"s3://{reference}", 100), 10)
        assert not store.down


async def test_an_object_under_its_owners_key_is_the_events_fault(minio):
    async with opened(own := settings(minio)) as store:
        store.client.put_object(own.bucket, "a", io.BytesIO(b"a"), 1, sse=SseCustomerKey(bytes(32)))
        with pytest.raises(BadEvent, match="cannot be read"):
            await asyncio.wait_for(store.body(f"s3://{own.bucket}/a", 100), 10)


@pytest.mark.parametrize("key", ["accessKey", "secretKey"])
async def test_a_wrong_key_is_named_at_start_but_not_shown(server, key):
    with pytest.raises(Unavailable, match=f"check objectStore.{key}") as raised:
        await round_trip(settings(server, **{key: "wrong-and-secret"}))
    assert "wrong-and-secret" not in str(raised.value)


async def test_the_region_comes_from_the_setting_a_variable_or_the_store(minio, monkeypatch):
    assert await round_trip(settings(minio))
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-west-2")
    assert await round_trip(settings(minio, region=REGION))
    with pytest.raises(Unavailable, match=r"check objectStore\.region"):
        await round_trip(settings(minio))


async def test_a_certificate_must_be_trusted(minio, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(Unavailable, match="SSL_CERT_FILE"):
        await round_trip(settings(minio))


async def test_keys_come_from_variables_before_the_credentials_file(minio, monkeypatch, tmp_path):
    (tmp_path / "credentials").write_text(
        "[default]\naws_access_key_id = wrong\naws_secret_access_key = wrong\n"
        f"[work]\naws_access_key_id = {minio.access_key}\n"
        f"aws_secret_access_key = {minio.secret_key}\n"
    )
    with pytest.raises(Unavailable, match="InvalidAccessKeyId"):
        await round_trip(settings(minio, **NO_KEYS))
    with monkeypatch.context() as patch:
        patch.setenv("AWS_PROFILE", "work")
        assert await round_trip(settings(minio, **NO_KEYS))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", minio.access_key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", minio.secret_key)
    assert await round_trip(settings(minio, **NO_KEYS))
    assert not NoRole.asked


@pytest.mark.parametrize(
    ("file", "disabled", "cause", "asked"),
    [
        ("", "", "set objectStore.accessKey", 1),
        ("", "true", "set objectStore.accessKey", 0),
        ("aws_secret_access_key = hush", "", "file is not valid$", 0),
    ],
)
async def test_missing_credentials_are_named(
    minio, monkeypatch, tmp_path, file, disabled, cause, asked
):
    (tmp_path / "credentials").write_text(file)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", disabled)
    with pytest.raises(Unavailable, match=cause):
        await round_trip(settings(minio, **NO_KEYS))
    assert NoRole.asked == asked


async def test_prune_lists_deletes_and_ages_by_the_server(server, monkeypatch):
    monkeypatch.setattr(stores, "PAGE", 2)
    keys = [f"app/{n}.png" for n in range(5)]
    async with opened(settings(server)) as store:
        for key in (*keys, "app2/0.png"):
            await store.put(key, b"picture", "image/png")
        bucket_store = stores.Bucket(store)
        listed = [each async for page in bucket_store.pages("app/") for each in page]
        assert [each.key for each in listed] == keys
        assert all(-2 < each.age_seconds < 600 for each in listed)
        assert await bucket_store.take(keys[0], 600) is None
        assert await bucket_store.take(keys[0], -2) == (b"picture", "image/png")
        assert await bucket_store.take(keys[0], -2) is None


async def test_a_large_body_is_stored_under_a_lifecycle_rule(server):
    config = Config().model_copy(update={"object_store": settings(server)})
    for _ in range(2):
        async with Bodies.open(config) as bodies:
            page = await bodies.move(PageEvent(url="http://site.test/", body_base64=b"page"))
    async with opened(config.object_store) as store:
        assert await store.body(page.body_ref, 10) == b"page"
        (rule,) = store.client.get_bucket_lifecycle(config.object_store.pages_bucket).rules
        assert rule.expiration.days == 37


def test_our_rule_grows_with_the_retention_and_never_shrinks(server):
    own = settings(server)
    client = connect(own)
    client.make_bucket(own.bucket)
    for days, expected in ((37, 37), (90, 90), (3, 90)):
        assert lifecycle.expire_bodies(client, own.bucket, "app", days)
        (rule,) = client.get_bucket_lifecycle(own.bucket).rules
        assert rule.expiration.days == expected


async def test_a_store_with_no_conditional_writes_has_an_identity(minio, monkeypatch):
    async with opened(settings(minio)) as store:
        put = store.client._put_object

        def unconditional(bucket, key, data, headers):
            if "If-None-Match" in headers:
                raise S3Error(**dict.fromkeys(S3_ERROR_FIELDS), code="NotImplemented")
            return put(bucket, key, data, headers)

        monkeypatch.setattr(store.client, "_put_object", unconditional)
        assert await store.identity("app") != marker.UNREADABLE


@pytest.mark.parametrize(
    "scope",
    [
        "<Prefix>raw/</Prefix>",
        "<Filter/>",
        "<Filter><ObjectSizeGreaterThan>1000</ObjectSizeGreaterThan></Filter>",
    ],
)
async def test_an_owners_lifecycle_rules_are_never_rewritten(minio, scope):
    own = settings(minio)
    client = connect(own)
    client.make_bucket(own.pages_bucket)
    set_lifecycle(client, own.pages_bucket, scope)

    def rules():
        return client._execute("GET", own.pages_bucket, query_params={"lifecycle": ""}).data

    before = rules()
    async with Bodies.open(Config().model_copy(update={"object_store": own})) as bodies:
        assert (await bodies.move(PageEvent(url="http://site.test/", body="page"))).body_ref
    assert rules() == before


def anonymous(url):
    return urllib3.PoolManager().request("GET", url).status


@pytest.mark.parametrize("public", [True, False])
async def test_public_read_opens_only_our_pictures(server, public):
    keys = ["app/a.jpg", "app/a.webp", "app/body", "app/a.html", "app2/a.jpg", "a.jpg"]
    async with opened(settings(server, publicRead=public)) as store:
        await store.identity("app")
        for key in keys:
            await store.put(key, b"picture", "image/png")
        answered = [
            key for key in (*keys, marker.key("app"), "") if anonymous(store.url(key)) != 403
        ]
    assert answered == (keys[:2] if public else [])


async def test_public_read_keeps_the_owners_policy_and_adds_to_it_once(minio):
    client = connect(own := settings(minio, publicRead=True))
    client.make_bucket(own.bucket)
    theirs = {
        "Sid": "Office",
        "Effect": "Allow",
        "Principal": "*",
        "Action": "s3:GetObject",
        "Resource": f"arn:aws:s3:::{own.bucket}/reports/*",
        "Condition": {"IpAddress": {"aws:SourceIp": "192.0.2.0/24"}},
    }
    policy = {"Version": "2012-10-17", "Statement": [theirs]}
    client.set_bucket_policy(own.bucket, json.dumps(policy))
    before = json.loads(client.get_bucket_policy(own.bucket))["Statement"]
    for prefix in ("app", "other", "app"):
        async with opened(own) as store:
            await store.identity(prefix)
    after = json.loads(client.get_bucket_policy(own.bucket))["Statement"]
    assert (after[:1], len(after)) == (before, 3)


async def test_public_read_without_the_right_is_named(minio):
    await round_trip(owner := settings(minio))
    async with opened(
        narrowed(minio, owner.bucket).model_copy(update={"public_read": True})
    ) as store:
        with pytest.raises(ConfigError, match=r"publicRead.*s3:PutBucketPolicy"):
            await store.identity("app")


def narrowed(minio, bucket, actions=("s3:GetObject", "s3:PutObject")):
    """The settings of a user who may only get and put objects under `app/`."""
    root = providers.StaticProvider(minio.access_key, minio.secret_key)
    secure = minio.endpoint.startswith("https")
    admin = MinioAdmin(endpoint=minio.address, credentials=root, region=REGION, secure=secure)
    rights = {"Effect": "Allow", "Action": list(actions)}
    statement = rights | {"Resource": [f"arn:aws:s3:::{bucket}*/app/*"]}
    admin.policy_add("objects", policy={"Version": "2012-10-17", "Statement": [statement]})
    admin.user_add("narrow", "narrow-secret")
    admin.policy_set("objects", user="narrow")
    return settings(minio, bucket=bucket, accessKey="narrow", secretKey="narrow-secret")


async def test_a_producer_that_may_not_set_the_rule_warns(minio, caplog):
    owner = settings(minio)
    connect(owner).make_bucket(owner.pages_bucket)
    config = parse_config({"kafka": {"appId": "app"}})
    narrow = config.model_copy(update={"object_store": narrowed(minio, owner.bucket)})
    async with Bodies.open(narrow) as bodies:
        assert (await bodies.move(PageEvent(url="http://site.test/", body="page"))).body_ref
    assert "prune expires those bodies" in caplog.text


async def test_a_policy_for_objects_alone_is_enough(minio):
    owner = settings(minio)
    await round_trip(owner)
    narrow = narrowed(minio, owner.bucket)
    assert await round_trip(narrow) == b"picture"
    async with opened(narrow, patient=True) as store:
        with pytest.raises(BadEvent, match="AccessDenied"):
            await asyncio.wait_for(store.body(f"s3://{owner.bucket}/other/a", 100), 10)


async def test_that_policy_is_enough_on_a_server_that_names_no_region(stack):
    owner = settings(stack.minio)
    await round_trip(owner)
    assert await round_trip(narrowed(stack.minio, owner.bucket)) == b"picture"


def empty(owner):
    client = connect(owner)
    for listed in client.list_objects(owner.bucket, recursive=True):
        client.remove_object(owner.bucket, listed.object_name)


@pytest.mark.parametrize("kind", ["minio", "seaweed", "narrow"])
async def test_an_emptied_store_has_a_new_identity_and_takes_uploads_again(
    kind, request, monkeypatch
):
    monkeypatch.setattr(s3, "_IDENTITY_SECONDS", 0)
    server = request.getfixturevalue("minio" if kind == "narrow" else kind)
    await round_trip(owner := settings(server))
    own = narrowed(server, owner.bucket) if kind == "narrow" else owner
    async with opened(own) as store, opened(own) as other:
        (first,) = set(await asyncio.gather(store.identity("app"), other.identity("app")))
        await store.put("app/b.png", b"picture", "image/png")
        assert await store.identity("app") == first
        empty(owner)
        assert await store.identity("app") not in (first, marker.UNREADABLE)
        for _ in range(2):
            await store.put("app/b.png", b"picture", "image/png")
            assert await store.has("app/b.png")
            connect(owner).remove_object(owner.bucket, "app/b.png")
            assert not await store.has("app/b.png")


async def test_a_recent_upload_is_skipped_unless_it_is_asked_for_again(minio):
    async with opened(own := settings(minio)) as store:
        for data, again, stored in [(b"1", False, b"1"), (b"2", False, b"1"), (b"3", True, b"3")]:
            await store.put("app/a", data, "image/png", again=again)
            assert await store.body(f"s3://{own.bucket}/app/a", 1) == stored


async def test_a_deleted_bucket_is_made_again_and_callers_share_a_request(minio, monkeypatch):
    monkeypatch.setattr(marker, "read_or_create", spy := Mock(wraps=marker.read_or_create))
    async with opened(own := settings(minio)) as store:
        store.client.remove_bucket(own.bucket)
        assert not await store.has("app/a.png")
        assert len(set(await asyncio.gather(*(store.identity("app") for _ in range(20))))) == 1
    assert spy.call_count == 2  # before and after the bucket was made


async def test_keys_that_cannot_read_see_one_identity_and_every_object(minio, monkeypatch):
    monkeypatch.setattr(s3, "_IDENTITY_SECONDS", 0)
    monkeypatch.setattr(s3, "_UNREADABLE_IDENTITY_SECONDS", 0)
    async with opened(owner := settings(minio)) as reader:
        before = await reader.identity("app")
        async with opened(narrowed(minio, owner.bucket, ["s3:PutObject"])) as store:
            assert await store.identity("app") == await store.identity("app")
            assert await store.has("app/a.png")
        assert await reader.identity("app") == before


async def test_a_server_that_is_not_s3_is_named(minio, origin):
    with pytest.raises(Unavailable, match="does not speak S3"):
        await round_trip(settings(minio, endpoint=origin.url))


async def test_an_unreachable_store_stops_a_command_with_one_line(minio, tmp_path):
    section = minio.config() | {"endpoint": f"http://127.0.0.1:{free_port()}"}
    (tmp_path / "pages.jsonl").write_text('{"url": "http://site.test/"}')
    done = await run({"objectStore": section}, tmp_path, "enrich", "pages.jsonl")
    assert done.returncode == 3
    assert (
        done.stderr == f"pagecover: the object store at {section['endpoint']} cannot be reached\n"
    )


async def test_a_patient_store_waits_out_a_restart_and_another_gives_up(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(s3, "_IMPATIENT_SECONDS", 0.5)
    with Minio(tmp_path) as server:
        own = settings(server)
        async with opened(own, patient=True) as patient, opened(own) as hasty:
            for store in (patient, hasty):
                await store.put("first", b"1", "text/plain")
            server.kill()
            waiting = asyncio.create_task(patient.put("a", b"kept", "text/plain"))
            with pytest.raises(Unavailable, match="cannot be reached"):
                await hasty.put("b", b"", "text/plain")
            await until(lambda: patient.down)
            await asyncio.to_thread(server.start)
            await waiting
            assert not patient.down
            # Its pooled connections are now stale, which is no outage.
            await asyncio.to_thread(server.restart)
            assert await patient.body(f"s3://{own.bucket}/a", 10) == b"kept"
    assert caplog.text.count("waiting for it") == 1
