"""How the tests themselves put and see files in a store on 127.0.0.1, be it a mock or the real thing."""

import hashlib
import hmac
import http.client
import json
import time
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, unquote_plus, urlencode, urlsplit
from xml.etree import ElementTree

LOOPBACK = "127.0.0.1"
ACCESS_KEY = "dummy-k3y-id"
SECRET_KEY = "dummy/s3cr3t+key"
# Only a failing test waits this long.
PATIENCE_SECONDS = 120


def send(port: int, method: str, target: str, body: bytes = b"",
         headers: dict[str, str] | None = None) -> tuple[http.client.HTTPResponse, bytes]:
    connection = http.client.HTTPConnection(LOOPBACK, port, timeout=PATIENCE_SECONDS)
    try:
        connection.request(method, target, body, headers or {})
        response = connection.getresponse()
        content = response.read()
    finally:
        connection.close()
    if response.status >= 400:
        raise OSError(f"{method} {target}: {response.status} {content[:300]!r}")
    return response, content


def aws_signature(method: str, target: str, signed: dict[str, str], scope: str, secret: str) -> str:
    """Version 4, over headers whose names are in lower case."""
    path, _, query = target.partition("?")
    pairs = sorted((quote(name, safe=""), quote(value, safe="")) for name, value in parse_qsl(query, True))
    request = "\n".join([method, quote(unquote(path)), "&".join(map("=".join, pairs)),
                         "".join(f"{name}:{signed[name]}\n" for name in sorted(signed)), ";".join(sorted(signed)),
                         signed["x-amz-content-sha256"]])
    text = "\n".join(["AWS4-HMAC-SHA256", signed["x-amz-date"], scope, hashlib.sha256(request.encode()).hexdigest()])
    key = b"AWS4" + secret.encode()
    for step in [*scope.split("/"), text]:
        key = hmac.digest(key, step.encode(), "sha256")
    return key.hex()


class Bucket:
    """A new bucket. Paths are its keys."""

    def __init__(self, port: int, name: str) -> None:
        self.port, self.name = port, name
        self.url = f"s3a://{name}"
        self.settings = {"fs.s3a.endpoint": f"http://{LOOPBACK}:{port}", "fs.s3a.access.key": ACCESS_KEY,
                         "fs.s3a.secret.key": SECRET_KEY}
        self.request("PUT", "")

    def request(self, method: str, key: str, body: bytes = b"", **query: str) -> bytes:
        target = quote(f"/{self.name}/{key}") + ("?" + urlencode(query, quote_via=quote) if query else "")
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        scope = f"{now[:8]}/us-east-1/s3/aws4_request"
        headers = {"host": f"{LOOPBACK}:{self.port}", "x-amz-content-sha256": hashlib.sha256(body).hexdigest(),
                   "x-amz-date": now}
        headers["authorization"] = (f"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/{scope}, "
                                    f"SignedHeaders={';'.join(headers)}, "
                                    f"Signature={aws_signature(method, target, headers, scope, SECRET_KEY)}")
        return send(self.port, method, target, body, headers)[1]

    def put(self, path: str, content: bytes) -> None:
        self.request("PUT", path, content)

    def get(self, path: str) -> bytes:
        return self.request("GET", path)

    def files(self) -> list[str]:
        listing = self.request("GET", "", b"", **{"list-type": "2", "encoding-type": "url"})
        return sorted(unquote_plus(key.text or "") for key in ElementTree.fromstring(listing).iterfind(".//{*}Key"))


class HdfsFolder:
    """A new folder, which paths are relative to."""

    def __init__(self, port: int, authority: str, name: str, user: str) -> None:
        self.port, self.name, self.user = port, name, user
        self.url = f"hdfs://{authority}/{name}"
        self.settings = {"fs.defaultFS": f"hdfs://{authority}", "dfs.namenode.http-address": f"{LOOPBACK}:{port}"}
        self.request("PUT", "", "MKDIRS")

    def request(self, method: str, path: str, operation: str, body: bytes = b"", **query: str) -> bytes:
        parameters = urlencode({"op": operation, "user.name": self.user} | query)
        response, content = send(self.port, method, quote(f"/webhdfs/v1/{self.name}/{path}") + "?" + parameters)
        if response.status != 307:
            return content
        node = urlsplit(response.headers["Location"])
        assert node.hostname == LOOPBACK and node.port, node
        return send(node.port, method, f"{node.path}?{node.query}", body)[1]

    def put(self, path: str, content: bytes) -> None:
        """By way of a plain name, since the DataNodes of Hadoop 2.7 misread a `%`."""
        self.request("PUT", "new", "CREATE", content)
        self.request("PUT", path.rpartition("/")[0], "MKDIRS")
        self.request("PUT", "new", "RENAME", destination=f"/{self.name}/{path}", renameoptions="OVERWRITE")

    def get(self, path: str) -> bytes:
        return self.request("GET", path, "OPEN")

    def status(self, path: str) -> dict[str, Any]:
        return dict(json.loads(self.request("GET", path, "GETFILESTATUS"))["FileStatus"])

    def files(self, folder: str = "") -> list[str]:
        found = []
        for entry in json.loads(self.request("GET", folder, "LISTSTATUS"))["FileStatuses"]["FileStatus"]:
            path = folder + entry["pathSuffix"]
            found += self.files(path + "/") if entry["type"] == "DIRECTORY" else [path]
        return sorted(found)
