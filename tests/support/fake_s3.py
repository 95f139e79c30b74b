"""An S3 server that a test can make misbehave.

fake_s3.put("b", "a.csv", "id\\n1\\n")
fake_s3.script("get", refusal(503, "SlowDown"), times=2)
dray.load("s3://b/*", endpoint_url=fake_s3.url)
"""

import hashlib
import re
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from email.message import Message
from email.utils import formatdate
from urllib.parse import parse_qsl, quote_plus, unquote

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from support.web import Reply, WebServer
from tools import minio

AUTHORIZATION = re.compile(r"Credential=([^/]+)/\d+/([^/]+)/s3/aws4_request, ?SignedHeaders=(.+), ?Signature=(\w+)")


@dataclass
class Request:
    kind: str  # list, get, delete, head or location
    bucket: str
    key: str
    query: dict
    headers: Message
    access_key_id: str | None = None
    region: str | None = None


@dataclass
class Object:
    body: bytes
    etag: str
    modified: datetime
    storage_class: str
    listed_size: int


def refusal(status, code, headers=None, **fields):
    """An error as S3 words it."""
    elements = "".join(f"<{name}>{value}</{name}>" for name, value in {"Code": code, **fields}.items())
    return Reply(status, f"<Error>{elements}</Error>".encode(), headers or {})


def listing(entries="", token=None):
    """A page of a listing, which goes on if it has a token."""
    more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{token}</NextContinuationToken>"
    end = more if token else "<IsTruncated>false</IsTruncated>"
    return Reply(body=f"<ListBucketResult>{entries}{end}<EncodingType>url</EncodingType></ListBucketResult>".encode())


def parse(method, target, headers):
    path, _, query = target.partition("?")
    host = headers["Host"].partition(":")[0]
    if host.endswith(".localhost"):
        path = f"/{host.removesuffix('.localhost')}{path}"
    bucket, _, key = unquote(path[1:]).partition("/")
    query = dict(parse_qsl(query, keep_blank_values=True))
    kind = method.lower() if key or method != "GET" else "location" if "location" in query else "list"
    return Request(kind, bucket, key, query, headers)


class FakeS3(WebServer):
    """Serves paths, and hosts of the form BUCKET.localhost. It checks signatures, and admits unsigned requests.

    `hook(request)` sees every request first, on its connection's thread, so it may block. It returns a Reply, or None
    for the usual one. `requests` is the log.
    """

    def __init__(self, tls=None):
        self.buckets = {}
        self.secrets = {minio.ACCESS_KEY_ID: minio.SECRET_ACCESS_KEY}
        self.page_size = 1000
        self.requests = []
        self.hook = lambda request: None
        self._scripts = []
        self._lock = threading.Lock()
        super().__init__(self._respond, tls)

    def put(self, bucket, key, body, modified=None, storage_class=None, listed_size=None):
        """`modified` is a datetime with a zone, or seconds since 1970."""
        body = body.encode() if isinstance(body, str) else body
        if isinstance(modified, int | float):
            modified = datetime.fromtimestamp(modified, UTC)
        self.buckets.setdefault(bucket, {})[key] = Object(
            body,
            f'"{hashlib.md5(body).hexdigest()}"',
            modified or datetime.now(UTC),
            storage_class or "STANDARD",
            len(body) if listed_size is None else listed_size,
        )

    def delete(self, bucket, key):
        del self.buckets[bucket][key]

    def script(self, kind, action, times=1):
        """Answers the next requests of a kind with `action`: a Reply, or a function like `hook`."""
        with self._lock:
            self._scripts += [(kind, action)] * times

    def seen(self, kind):
        return [request for request in self.requests if request.kind == kind]

    def answer(self, request):
        """What a healthy server would say."""
        if request.bucket not in self.buckets:
            return refusal(404, "NoSuchBucket")
        return getattr(self, f"_{request.kind}")(request, self.buckets[request.bucket])

    def _respond(self, method, target, headers):
        request = parse(method, target, headers)
        rejection = self._authenticate(request, method, target)
        self.requests.append(request)
        return rejection or self.hook(request) or self._follow_script(request) or self.answer(request)

    def _follow_script(self, request):
        with self._lock:
            index = next((i for i, (kind, _) in enumerate(self._scripts) if kind == request.kind), None)
            action = None if index is None else self._scripts.pop(index)[1]
        return action(request) if callable(action) else action

    def _authenticate(self, request, method, target):
        if "Authorization" not in request.headers:
            return None
        request.access_key_id, request.region, names, signature = AUTHORIZATION.search(
            request.headers["Authorization"]
        ).groups()
        if request.access_key_id not in self.secrets:
            return refusal(403, "InvalidAccessKeyId")
        required = {"host", *(name.lower() for name in request.headers if name.lower().startswith("x-amz-"))}
        signed = {name: request.headers[name] for name in {*names.split(";"), *required}}
        copy = AWSRequest(method, f"http://{request.headers['Host']}{target}", signed)
        copy.context["timestamp"] = request.headers["x-amz-date"]
        signer = S3SigV4Auth(Credentials("", self.secrets[request.access_key_id]), "s3", request.region)
        expected = signer.signature(signer.string_to_sign(copy, signer.canonical_request(copy)), copy)
        return None if signature == expected else refusal(403, "SignatureDoesNotMatch")

    def _list(self, request, objects):
        objects = objects.copy()
        # The token holds characters that must be escaped on the way back.
        after = bytes.fromhex(request.query.get("continuation-token", "").removeprefix("+/=")).decode()
        after = after or request.query.get("start-after", "")
        prefix = request.query.get("prefix", "")
        names = {key: key for key in objects if key.startswith(prefix)}
        if "delimiter" in request.query:
            names = {key: prefix + "".join(key.removeprefix(prefix).partition("/")[:2]) for key in names}
        keys = sorted({name for name in names.values() if name > after})
        page = keys[: int(request.query.get("max-keys", self.page_size))]
        folders = {name for name in page if "delimiter" in request.query and name != prefix and name.endswith("/")}
        entries = "".join(
            f"<Contents><Key>{quote_plus(key, '/')}</Key>"
            f"<LastModified>{objects[key].modified.astimezone(UTC):%Y-%m-%dT%H:%M:%S}.000Z</LastModified>"
            f"<ETag>{objects[key].etag.replace('"', '&quot;')}</ETag><Size>{objects[key].listed_size}</Size>"
            f"<StorageClass>{objects[key].storage_class}</StorageClass></Contents>"
            for key in page
            if key not in folders
        )
        entries += "".join(
            f"<CommonPrefixes><Prefix>{quote_plus(name, '/')}</Prefix></CommonPrefixes>" for name in folders
        )
        return listing(entries, f"+/={page[-1].encode().hex()}" if page != keys else None)

    def _get(self, request, objects):
        found = objects.get(request.key)
        if not found:
            return refusal(404, "NoSuchKey")
        if request.headers.get("If-Match", found.etag) != found.etag:
            return refusal(412, "PreconditionFailed")
        if found.storage_class in ("GLACIER", "DEEP_ARCHIVE"):
            return refusal(403, "InvalidObjectState", StorageClass=found.storage_class)
        if "Range" not in request.headers:
            return Reply(
                200,
                found.body,
                {"ETag": found.etag, "Last-Modified": formatdate(found.modified.timestamp(), usegmt=True)},
            )
        first, last = map(int, request.headers["Range"].removeprefix("bytes=").split("-"))
        part = found.body[first : last + 1]
        if not part:
            return refusal(416, "InvalidRange")
        content_range = f"bytes {first}-{first + len(part) - 1}/{len(found.body)}"
        return Reply(206, part, {"ETag": found.etag, "Content-Range": content_range})

    def _delete(self, request, objects):
        found = objects.get(request.key)
        if found and request.headers.get("If-Match", found.etag) != found.etag:
            return refusal(412, "PreconditionFailed")
        objects.pop(request.key, None)
        return Reply(204)

    def _head(self, request, objects):
        return self._get(request, objects) if request.key else Reply()

    def _location(self, request, objects):
        return Reply(body=b"<LocationConstraint/>")
