"""As much of S3 as Osmia uses, in memory and with path-style addresses."""

import hashlib
import re
import threading
import time
import uuid
from dataclasses import dataclass, field
from email.utils import formatdate
from urllib.parse import quote_plus, unquote, urlsplit
from xml.etree import ElementTree

from clients import ACCESS_KEY, SECRET_KEY, aws_signature
from mock_server import Request, Response


def s3_error(status: int, code: str, more: str = "<Message>As the mock says</Message>") -> Response:
    return Response(status, f"<Error><Code>{code}</Code>{more}</Error>".encode())


def xml(root: str, content: str = "") -> Response:
    return Response(body=f"<{root}>{content}</{root}>".encode())


@dataclass
class Object:
    content: bytes
    headers: dict[str, str] = field(default_factory=dict)
    modified: int = field(default_factory=lambda: int(time.time()))
    # As with SSE-KMS, it is no digest, so a copy has another.
    tag: str = field(default_factory=lambda: f'"{uuid.uuid4().hex}"')


class MockS3:
    def __init__(self) -> None:
        self.buckets: dict[str, dict[str, Object]] = {}
        self.uploads: dict[str, tuple[dict[str, str], dict[str, bytes]]] = {}
        self.region = "us-east-1"
        self.is_public = False
        self.lock = threading.Lock()

    def refusal(self, request: Request) -> Response | None:
        match = re.fullmatch(r"AWS4-HMAC-SHA256 Credential=([^/]*)/(\S*), SignedHeaders=(\S*), Signature=(\w*)",
                             request.headers.get("authorization", ""))
        if not match:
            return None if self.is_public else s3_error(403, "AccessDenied")
        key, scope, names, signature = match.groups()
        if key != ACCESS_KEY:
            return s3_error(403, "InvalidAccessKeyId", f"<Message>There is no key {key}</Message>")
        if scope.split("/")[1] != self.region:
            return s3_error(400, "AuthorizationHeaderMalformed", f"<Region>{self.region}</Region>")
        signed = {name: request.headers[name] for name in names.split(";")}
        if (signature != aws_signature(request.method, request.target, signed, scope, SECRET_KEY)
                or signed["x-amz-content-sha256"] != hashlib.sha256(request.body).hexdigest()
                or any(name.startswith("x-amz-") and name not in signed for name in request.headers)):
            return s3_error(403, "SignatureDoesNotMatch", f"<CanonicalRequest>{request.headers}</CanonicalRequest>")
        return None

    def __call__(self, request: Request) -> Response:
        if request.target.startswith("http://"):  # It is asked as a proxy.
            request.target = request.target.removeprefix("http://" + urlsplit(request.target).netloc)
        if refusal := self.refusal(request):
            return refusal
        name, _, key = request.path[1:].partition("/")
        with self.lock:
            if request.method == "PUT" and not key:
                self.buckets[name] = {}
                return Response()
            if name not in self.buckets:
                return s3_error(404, "NoSuchBucket")
            bucket = self.buckets[name]
            if not key:
                return self.page(bucket, request.query) if request.method == "GET" else self.delete(bucket, request)
            if "uploads" in request.query or "uploadId" in request.query:
                return self.multipart(bucket, key, request)
            if request.method == "DELETE":
                bucket.pop(key, None)
                return Response(204)
            return self.put(bucket, key, request) if request.method == "PUT" else self.get(bucket.get(key), request)

    def page(self, bucket: dict[str, Object], query: dict[str, str]) -> Response:
        prefix, most = query.get("prefix", ""), int(query.get("max-keys", 1000))
        entries = {}
        for key, found in bucket.items():
            name, slash, _ = key[len(prefix):].partition(query.get("delimiter", "\0"))
            when = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(found.modified))
            if key.startswith(prefix):
                entries[prefix + name + slash] = (
                    f"<CommonPrefixes><Prefix>{quote_plus(prefix + name + slash)}</Prefix></CommonPrefixes>" if slash
                    else f"<Contents><Key>{quote_plus(key)}</Key><Size>{len(found.content)}</Size>"
                         f"<LastModified>{when}</LastModified><ETag>{found.tag}</ETag></Contents>")
        keys = sorted(key for key in entries if key.encode().hex() > query.get("continuation-token", ""))
        more = "" if len(keys) <= most else (f"<IsTruncated>true</IsTruncated><NextContinuationToken>"
                                             f"{keys[most - 1].encode().hex()}</NextContinuationToken>")
        return xml("ListBucketResult", "<EncodingType>url</EncodingType>" + more + "".join(map(entries.__getitem__,
                                                                                               keys[:most])))

    def delete(self, bucket: dict[str, Object], request: Request) -> Response:
        for key in ElementTree.fromstring(request.body).iter("Key"):
            bucket.pop(key.text or "", None)
        return xml("DeleteResult")

    def get(self, found: Object | None, request: Request) -> Response:
        if not found:
            return s3_error(404, "NoSuchKey")
        headers = {name: value for name, value in found.headers.items() if name.startswith("x-amz-meta-")}
        headers |= {"ETag": found.tag, "Last-Modified": formatdate(found.modified, usegmt=True)}
        if "range" not in request.headers:
            return Response(200, found.content, headers)
        first, last = map(int, re.findall(r"\d+", request.headers["range"]))
        if not (part := found.content[first:last + 1]):
            return s3_error(416, "InvalidRange")
        return Response(206, part, headers | {
            "Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(found.content)}"})

    def content_of(self, request: Request) -> bytes | None:
        """Its body, or what it copies."""
        if "x-amz-copy-source" not in request.headers:
            return request.body
        _, name, key = unquote(request.headers["x-amz-copy-source"]).split("/", 2)
        source = self.buckets[name].get(key)
        if not source or source.tag != request.headers.get("x-amz-copy-source-if-match", source.tag):
            return None
        first, last = map(int, re.findall(r"\d+", request.headers.get("x-amz-copy-source-range", f"0-{1 << 40}")))
        return source.content[first:last + 1]

    def put(self, bucket: dict[str, Object], key: str, request: Request) -> Response:
        tag = bucket[key].tag if key in bucket else None
        content = self.content_of(request)
        is_taken = tag and "if-none-match" in request.headers
        if content is None or is_taken or request.headers.get("if-match", tag) != tag:
            return s3_error(412, "PreconditionFailed")
        bucket[key] = Object(content, request.headers)
        return xml("CopyObjectResult") if "x-amz-copy-source" in request.headers else Response()

    def multipart(self, bucket: dict[str, Object], key: str, request: Request) -> Response:
        name = request.query.get("uploadId", uuid.uuid4().hex)
        if "uploads" in request.query:
            self.uploads[name] = (request.headers, {})
            return xml("InitiateMultipartUploadResult", f"<UploadId>{name}</UploadId>")
        if name not in self.uploads:
            return s3_error(404, "NoSuchUpload")
        headers, parts = self.uploads[name]
        if request.method == "PUT":
            tag = f'"part-{request.query["partNumber"]}"'
            parts[tag] = self.content_of(request) or b""
            return Response(200, xml("CopyPartResult", f"<ETag>{tag}</ETag>").body, {"ETag": tag})
        del self.uploads[name]
        if request.method == "DELETE":
            return Response(204)
        chosen = [parts[tag.text or ""] for tag in ElementTree.fromstring(request.body).iter("ETag")]
        if any(len(part) < 5 << 20 for part in chosen[:-1]):
            return s3_error(400, "EntityTooSmall")
        bucket[key] = Object(b"".join(chosen), headers)
        return xml("CompleteMultipartUploadResult")
