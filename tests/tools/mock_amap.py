"""A server on loopback that answers as Amap documents its district API, about an invented country."""

from __future__ import annotations

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

KEY = "invented0key0for0the0mock0server"
OUTLINE = "150.0,20.0;151.0,20.0;151.0,21.0|152.0,20.0;153.0,20.0;153.0,21.0"


class Area(NamedTuple):
    code: str
    name: str
    level: str
    children: tuple[Area, ...] = ()


class Reply(NamedTuple):
    """With a status of 0, the connection is closed without an answer."""

    body: str
    status: int = 200


STREETS = tuple(Area("910200", f"第{number}街道", "street") for number in range(25))
COUNTRY = Area("100000", "虚构国", "country", (
    Area("910000", "西林省", "province", (
        Area("910100", "西林市", "city", (
            Area("910101", "磨坊区", "district", (Area("910101", "磨坊街道", "street"),)),
            Area("910102", "港湾区", "district"))),
        Area("910200", "无区市", "city", STREETS))),
    Area("920000", "东岛特别行政区", "province", (Area("920001", "灯塔区", "district"),)),
    Area("930000", "无市省", "province")))


def refusal(infocode: str, info: str) -> Reply:
    return Reply(json.dumps({"status": "0", "info": info, "infocode": infocode}))


def matches(area: Area, keyword: str) -> list[Area]:
    """The deepest first, as the order is not documented."""
    below = [match for child in area.children for match in matches(child, keyword)]
    return below + ([area] if keyword == area.code or keyword in area.name else [])


def describe(area: Area, depth: int, outline: bool) -> dict[str, Any]:
    entry = {"citycode": [] if area.level in ("country", "province") else "0999", "adcode": area.code,
             "name": area.name, "center": "150.5,20.2", "level": area.level,
             "districts": [describe(child, depth - 1, False) for child in area.children if depth > 0]}
    return entry | ({"polyline": OUTLINE} if outline and area.level != "street" else {})


def answer(query: dict[str, str]) -> Reply:
    if query.get("key") != KEY:
        return refusal("10001", "INVALID_USER_KEY")
    found = matches(COUNTRY, query["keywords"])
    size = int(query.get("offset", 20))
    page = found[(int(query.get("page", 1)) - 1) * size:][:size]
    entries = [describe(area, int(query.get("subdistrict", 1)), query.get("extensions") == "all") for area in page]
    return Reply(json.dumps({"status": "1", "info": "OK", "infocode": "10000", "count": str(len(found)),
                             "suggestion": {"keywords": [], "cities": []}, "districts": entries}, ensure_ascii=False))


class MockAmap:
    def __init__(self) -> None:
        self.keywords: list[str] = []
        # What to send in place of the right answer, by the number of the request, from 0.
        self.faults: dict[int, Reply] = {}
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                query = dict(parse_qsl(urlsplit(self.path).query))
                reply = mock.faults.get(len(mock.keywords)) or answer(query)
                mock.keywords.append(query["keywords"])
                if reply.status != 0:
                    self.send_response_only(reply.status)
                    self.send_header("Location", self.path)
                    self.end_headers()
                    self.wfile.write(reply.body.encode())

        self.server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/v3/config/district"
        threading.Thread(target=self.server.serve_forever, args=(0.01,)).start()

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()
