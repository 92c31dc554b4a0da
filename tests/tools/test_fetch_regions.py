"""Runs tools/fetch_regions.py against the mock, on a clock that only its own waiting moves."""

from __future__ import annotations

import contextlib
import io
import json
import os
import tempfile
import unittest
from pathlib import Path
from unittest.mock import patch

import fetch_regions
from mock_amap import KEY, OUTLINE, MockAmap, Reply, refusal

WHOLE_COUNTRY = {910000: 100000, 920000: 100000, 930000: 100000, 910100: 910000, 910200: 910000, 920001: 920000,
                 910101: 910100, 910102: 910100}


class Clock:
    def __init__(self) -> None:
        self.now = 0.0

    def monotonic(self) -> float:
        return self.now

    def sleep(self, seconds: float) -> None:
        self.now += seconds


class FetchRegionsTest(unittest.TestCase):
    def setUp(self) -> None:
        self.amap = MockAmap()
        self.addCleanup(self.amap.close)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.output = self.folder / "china-region.json"
        self.journal = self.folder / "china-region.json.partial"
        self.clock = Clock()
        self.enterContext(patch("fetch_regions.time", self.clock))
        self.enterContext(patch("sys.stdin", io.StringIO()))

    def fetch(self, *arguments: str, status: int = 0, key: str = KEY) -> str:
        """Checks the exit status and that the key is kept secret, and returns what was printed."""
        printed = io.StringIO()
        with (patch.dict(os.environ, AMAP_KEY=key), contextlib.redirect_stdout(printed),
              contextlib.redirect_stderr(printed), self.assertRaises(SystemExit) as ending):
            raise SystemExit(fetch_regions.main(["--endpoint", self.amap.url, f"--output={self.output}", *arguments]))
        self.assertEqual(ending.exception.code, status, printed.getvalue())
        for text in [printed.getvalue(), *(file.read_text("utf-8") for file in self.folder.iterdir())]:
            self.assertNotIn(key or KEY, text)
        return printed.getvalue()

    def parents(self) -> dict[int, int]:
        records = json.loads(self.output.read_bytes())
        self.assertEqual(len(records), len({record["code"] for record in records}))
        return {record["code"]: record["parentCode"] for record in records}

    def test_country(self) -> None:
        self.assertIn("[8/8]", self.fetch())
        self.assertEqual(self.parents(), WHOLE_COUNTRY)
        self.assertIn({"code": 910101, "parentCode": 910100, "name": "磨坊区", "level": 3, "center": "150.5,20.2",
                       "polyline": OUTLINE}, json.loads(self.output.read_bytes()))
        self.assertEqual(list(self.folder.iterdir()), [self.output])

    def test_province_includes_itself(self) -> None:
        self.fetch("--area", "东岛")
        self.assertEqual(self.parents(), {920000: 100000, 920001: 920000})

    def test_city_includes_its_province(self) -> None:
        self.fetch("--area", "910100")
        self.assertEqual(self.parents(), {910000: 100000, 910100: 910000, 910101: 910100, 910102: 910100})

    def test_unknown_and_ambiguous_areas(self) -> None:
        self.assertIn("no province or city `910101`", self.fetch("--area", "910101", status=1))
        self.assertIn("西林省 910000, 西林市 910100", self.fetch("--area", "西林", status=1))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_throttles(self) -> None:
        self.fetch("--rate", "4")
        self.assertEqual(self.clock.now, (len(self.amap.keywords) - 1) / 4)

    def test_retries_what_may_pass(self) -> None:
        self.amap.faults = {0: Reply("", 0), 1: Reply("", 502), 3: Reply("<html>"), 4: Reply('{"status":"1","dis'),
                            6: refusal("10021", "CUQPS_HAS_EXCEEDED_THE_LIMIT"), 7: refusal("10016", "SERVER_IS_BUSY"),
                            9: refusal("10004", "ACCESS_TOO_FREQUENT")}
        self.assertIn("Waiting 60 s", self.fetch())
        self.assertEqual(self.parents(), WHOLE_COUNTRY)

    def test_gives_up(self) -> None:
        self.amap.faults = dict.fromkeys(range(99), Reply("", 503))
        self.assertIn("gave up after 6 attempts: the server answered with HTTP status 503", self.fetch(status=1))
        self.assertEqual(self.clock.now, 1 + 2 + 4 + 8 + 16)

    def test_explains_refusals_without_retrying(self) -> None:
        self.assertIn("key is wrong", self.fetch(key="another0invented0key", status=1))
        for code, words in {"10002": "may not use", "10003": "daily quota", "10005": "allow list", "10009": "platform",
                            "10012": "no permission", "10044": "daily quota", "29999": "refused"}.items():
            self.amap.keywords.clear()
            self.amap.faults = {0: refusal(code, f"ECHOED_{KEY}")}
            self.assertRegex(self.fetch(status=1), f"{words}.*{code} ECHOED_")
            self.assertEqual(len(self.amap.keywords), 1)

    def test_resumes_and_keeps_the_old_file_until_then(self) -> None:
        self.output.write_text("old")
        self.amap.faults = {4: refusal("10003", "DAILY_QUERY_OVER_LIMIT")}
        self.assertIn("carry on", self.fetch(status=1))
        self.assertEqual(self.output.read_text(), "old")
        with self.journal.open("a") as journal:
            journal.write('{"adcode": "9101')
        self.fetch()
        self.assertEqual(self.parents(), WHOLE_COUNTRY)
        self.assertFalse(set(self.amap.keywords[:4]) & set(self.amap.keywords[5:]))

    def test_names_a_damaged_journal(self) -> None:
        self.journal.write_text("nonsense\n")
        self.assertIn(f"line 1 of {self.journal}", self.fetch(status=1))

    def test_does_not_follow_a_redirect(self) -> None:
        self.amap.faults = {0: Reply("", 302)}
        self.assertIn("HTTP status 302", self.fetch(status=1))
        self.assertEqual(len(self.amap.keywords), 1)

    def test_bad_usage_asks_nothing(self) -> None:
        self.assertIn("set AMAP_KEY", self.fetch(key="", status=2))
        self.assertIn("goes in the environment", self.fetch("--key", KEY, status=2))
        self.assertIn("above 0", self.fetch("--rate", "0", status=2))
        self.assertIn("https", self.fetch("--endpoint", self.amap.url.replace("http:", "ftp:"), status=2))
        self.assertIn("No such file", self.fetch("--output", str(self.folder / "missing" / "out.json"), status=1))
        self.assertEqual(self.amap.keywords, [])
