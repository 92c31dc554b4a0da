#!/usr/bin/env python3
"""Fetches the boundaries that ltt_lgt needs from Amap's district API, and writes china-region.json.

It takes your Amap web service key from the environment variable AMAP_KEY, or else asks for it.
If it stops, run the same command again: it carries on where it was.
"""

from __future__ import annotations

import argparse
import getpass
import http.client
import itertools
import json
import os
import ssl
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]

ENDPOINT = "https://restapi.amap.com/v3/config/district"
COUNTRY_CODE = "100000"
# addrparser's numbers. Streets are left out: Amap gives them neither an outline nor a code of their own.
LEVELS = {"country": 0, "province": 1, "city": 2, "district": 3}
PAGE_SIZE = 20
ATTEMPTS = 6

# By infocode, as listed at https://lbs.amap.com/api/webservice/guide/tools/info
REFUSALS = {
    "10001": "the key is wrong or has expired; copy it again from Amap's console",
    "10002": "the key may not use the district service; create a web service key",
    "10003": "the key's daily quota is used up; it resets at midnight",
    "10005": "this machine's IP address is not on the key's allow list; add it in Amap's console",
    "10006": "the domain bound to the key is not valid; change it in Amap's console",
    "10007": "the key demands signed requests; turn its digital signature off in Amap's console",
    "10008": "the key demands an app's security code; create a web service key",
    "10009": "the key belongs to another platform; create a web service key",
    "10010": "this IP address has made too many requests and is blocked; ask Amap's support to lift the block",
    "10012": "the account has no permission for the district service; ask Amap for it",
    "10013": "the key has been deleted; create a new one",
    "10026": "the account is suspended; ask Amap's support",
    "10041": "the account's permission for this service has expired; ask Amap to renew it",
    "10044": "the account's daily quota is used up; carry on tomorrow",
    "40000": "the account's paid quota is used up; top it up",
    "40002": "the account's paid service has expired; renew it",
}
# These pass by themselves: the reason, and the least number of seconds to wait.
DELAYS = {
    "10004": ("the limit of requests a minute is reached; a lower --rate avoids that", 60),
    **dict.fromkeys(("10014", "10015", "10019", "10020", "10021", "10022"),
                    ("the limit of requests a second is reached; a lower --rate avoids that", 1)),
    **dict.fromkeys(("10016", "10017"), ("Amap's server is busy", 1)),
}


class FetchError(Exception):
    """Ends the run with a message for the user."""


class PassingError(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, reason: str, seconds: int = 1) -> None:
        super().__init__(reason)
        self.seconds = seconds


class Place(NamedTuple):
    code: str
    level: str
    name: str

    @staticmethod
    def of(entry: Json) -> Place:
        place = Place(text_of(entry, "adcode"), text_of(entry, "level"), text_of(entry, "name"))
        if place.level in LEVELS and not (place.code.isdecimal() and place.name):
            raise FetchError(f"Amap listed a {place.level} without a code or a name")
        return place


def text_of(entry: Json, field: str) -> str:
    """Amap writes an empty array in place of a missing string."""
    value = entry.get(field)
    return value if isinstance(value, str) else ""


class Amap:
    """Asks the district API at a steady pace, and again after a failure that may pass."""

    def __init__(self, endpoint: str, key: str, rate: float) -> None:
        self.endpoint = endpoint
        self.key = key
        self.interval = 1 / rate
        self.next_call = time.monotonic()
        # Without a redirect handler, a redirect is an error and cannot take the key elsewhere.
        self.opener = urllib.request.OpenerDirector()
        self.opener.add_handler(urllib.request.HTTPHandler())
        if endpoint.startswith("https:"):
            self.opener.add_handler(urllib.request.HTTPSHandler(context=ssl.create_default_context()))
            self.opener.add_handler(urllib.request.ProxyHandler())

    def hide_key(self, message: str) -> str:
        return message.replace(self.key, "***")

    def search(self, keyword: str, outline: bool = False, children: bool = False) -> Iterator[Json]:
        """The entries that match a name or a code. A page is asked for only when the one before is used up."""
        for page in itertools.count(1):
            query = {"keywords": keyword, "subdistrict": int(children), "extensions": "all" if outline else "base"}
            reply = self.ask(query | {"page": page, "offset": PAGE_SIZE})
            entries = reply.get("districts") or []
            yield from entries
            if len(entries) < PAGE_SIZE or page * PAGE_SIZE >= int(reply.get("count", 0)):
                return

    def ask(self, query: Json) -> Json:
        attempt = 0
        while True:
            time.sleep(max(0, self.next_call - time.monotonic()))
            self.next_call = time.monotonic() + self.interval
            try:
                return self.ask_once(query)
            except PassingError as error:
                seconds = max(error.seconds, 2**attempt)
                attempt += 1
                if attempt == ATTEMPTS:
                    raise FetchError(f"gave up after {ATTEMPTS} attempts: {error}") from None
                print(self.hide_key(f"Waiting {seconds} s: {error}"), file=sys.stderr)
                time.sleep(seconds)

    def ask_once(self, query: Json) -> Json:
        try:
            reply = json.loads(self.download(query))
        except ValueError:
            reply = None
        if not isinstance(reply, dict) or "status" not in reply:
            raise PassingError("the reply is not Amap's JSON; a proxy or a login page may be in the way")
        if reply["status"] == "1":
            return reply
        code = str(reply.get("infocode"))
        label = f"({code} {reply.get('info')})"
        if code in DELAYS:
            reason, seconds = DELAYS[code]
            raise PassingError(f"{reason} {label}", seconds)
        raise FetchError(f"{REFUSALS.get(code, 'Amap refused the request')} {label}")

    def download(self, query: Json) -> bytes:
        url = f"{self.endpoint}?{urllib.parse.urlencode(query | {'key': self.key})}"
        try:
            with self.opener.open(url, timeout=60) as response:
                status, body = response.status, bytes(response.read())
        except (OSError, http.client.HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise FetchError(f"the server's certificate is not trusted: {cause.verify_message}") from None
            raise PassingError(f"the connection failed: {cause}") from None
        if status == 429 or status >= 500:
            raise PassingError(f"the server answered with HTTP status {status}")
        if status != 200:
            raise FetchError(f"the server answered with HTTP status {status}")
        return body


class Journal:
    """Amap's entry for each place fetched so far, a line each, so that a later run need not ask again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.entries: dict[tuple[str, str], Json] = {}
        with path.open("a+b") as file:
            file.seek(0)
            whole_lines = file.read().split(b"\n")[:-1]
            file.truncate(sum(len(line) + 1 for line in whole_lines))  # A killed run can leave half a line.
        for number, line in enumerate(whole_lines, 1):
            try:
                entry = json.loads(line)
                self.entries[entry["adcode"], entry["level"]] = entry
            except (ValueError, KeyError, TypeError):
                raise FetchError(f"line {number} of {path} is damaged; delete that line, or the file") from None

    def add(self, entry: Json) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(entry, ensure_ascii=False) + "\n")
        self.entries[entry["adcode"], entry["level"]] = entry


class Crawler:
    def __init__(self, amap: Amap, journal: Journal) -> None:
        self.amap = amap
        self.journal = journal

    def find_area(self, area: str) -> Place:
        if area == COUNTRY_CODE:
            return Place(COUNTRY_CODE, "country", "the country")
        found = sorted({Place.of(entry) for entry in self.amap.search(area)})
        found = [place for place in found if place.level in ("country", "province", "city")]
        found = [place for place in found if area in (place.code, place.name)] or found
        if not found:
            raise FetchError(f"Amap knows no province or city `{area}`")
        if len(found) > 1:
            choices = ", ".join(f"{place.name} {place.code}" for place in found)
            raise FetchError(f"`{area}` may mean {choices}; give one of the codes")
        return found[0]

    def entry_of(self, place: Place) -> Json:
        """One request brings a place's outline and the list of its children."""
        if (place.code, place.level) not in self.journal.entries:
            entries = self.amap.search(place.code, outline=place.level != "country", children=place.level != "district")
            # Streets share the code of the place that they are in.
            entry = next((entry for entry in entries if Place.of(entry)[:2] == place[:2]), None)
            if entry is None:
                raise FetchError(f"Amap has no entry for {place.name} ({place.code})")
            self.journal.add(entry)
        return self.journal.entries[place.code, place.level]

    def record_of(self, place: Place, parent_code: str) -> Json:
        entry = self.entry_of(place)
        if not text_of(entry, "polyline"):
            print(f"Warning: Amap has no outline for {place.name} ({place.code})", file=sys.stderr)
        return {"code": int(place.code), "parentCode": int(parent_code), "name": entry["name"],
                "level": LEVELS[place.level], "center": text_of(entry, "center"),
                "polyline": text_of(entry, "polyline")}

    def crawl(self, area: Place) -> list[Json]:
        """The records of an area and all that is under it, and of a city's province, which names its points."""
        records = []
        parent_code = COUNTRY_CODE
        if area.level == "city":
            parent_code = area.code[:2] + "0000"
            records.append(self.record_of(Place(parent_code, "province", f"the province of {area.name}"), COUNTRY_CODE))
        waiting = deque([(area, parent_code)])
        while waiting:
            place, parent_code = waiting.popleft()
            for child in map(Place.of, self.entry_of(place).get("districts") or []):
                if LEVELS.get(child.level, 0) > LEVELS[place.level]:
                    waiting.append((child, place.code))
            if place.level != "country":
                records.append(self.record_of(place, parent_code))
                print(f"[{len(records)}/{len(records) + len(waiting)}] {place.name} {place.code}", file=sys.stderr)
        if not any(record["polyline"] for record in records):
            raise FetchError(f"Amap has no outlines for {area.name}")
        return records


def write_records(records: list[Json], path: Path) -> None:
    """Any older file stays until the new one is whole."""
    draft = path.with_name(path.name + ".new")
    with draft.open("w", encoding="utf-8") as file:
        json.dump(records, file, ensure_ascii=False, separators=(",", ":"))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def parse_arguments(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--area", default=COUNTRY_CODE, help="a province or a city, by name or code (default: all)")
    parser.add_argument("--output", type=Path, default=Path("china-region.json"), help="default: %(default)s")
    parser.add_argument("--rate", type=float, default=2, help="the most requests a second (default: %(default)s)")
    parser.add_argument("--endpoint", default=ENDPOINT, help="default: %(default)s")
    options, unknown = parser.parse_known_args(arguments)
    if unknown:  # Not echoed, as it is likely to be the key.
        parser.error("unrecognised arguments; the key goes in the environment variable AMAP_KEY")
    if not options.rate > 0:
        parser.error("--rate must be above 0")
    if options.output.is_dir():
        parser.error("--output must name a file, not a folder")
    endpoint = urllib.parse.urlsplit(options.endpoint)
    if endpoint.scheme != "https" and (endpoint.scheme, endpoint.hostname) != ("http", "127.0.0.1"):
        parser.error("--endpoint must use https, as requests carry the key")
    options.key = os.environ.get("AMAP_KEY", "").strip()
    if not options.key and sys.stdin.isatty():
        options.key = getpass.getpass("Amap web service key: ").strip()
    if not options.key:
        parser.error("set AMAP_KEY to a web service key from https://console.amap.com")
    return options


def main(arguments: list[str] | None = None) -> int:
    options = parse_arguments(arguments)
    amap = Amap(options.endpoint, options.key, options.rate)
    journal_path = options.output.with_name(options.output.name + ".partial")
    try:
        crawler = Crawler(amap, Journal(journal_path))
        records = crawler.crawl(crawler.find_area(options.area))
        write_records(records, options.output)
    except (FetchError, OSError, KeyboardInterrupt) as error:
        print(amap.hide_key(f"Error: {str(error) or 'interrupted'}"), file=sys.stderr)
        if journal_path.exists() and journal_path.stat().st_size > 0:
            print(f"The regions so far are in {journal_path}. Run the same command to carry on.", file=sys.stderr)
        else:
            journal_path.unlink(missing_ok=True)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    journal_path.unlink()
    print(f"Wrote {len(records)} regions. Use them with: SET osmia.regions.path={options.output.resolve()};")
    return 0


if __name__ == "__main__":
    sys.exit(main())
