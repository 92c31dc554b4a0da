"""Tests the tool that derives the expected rows of case files from Spark."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TOOL = Path(__file__).with_name("spark_cases.py")
CASES = """\
# A comment.
statement ok
CREATE TABLE t USING csv LOCATION '${{TMP}}/t' AS SELECT * FROM VALUES (2), (1) AS v(n)

statement error no_such_column
SELECT no_such_column FROM t

query rowsort
SELECT n
FROM t
----
{numbers}

statement ok
SET TIME ZONE '+08:00'

# Another.
query
SELECT concat('\\n', 'a'), timestamp_seconds(0){rows}
"""
STALE = CASES.format(numbers="3", rows="")
RIGHT = CASES.format(numbers="1\n2", rows="\n----\n(empty)\na\t1970-01-01 08:00:00")
FROM_ELSEWHERE = "# expected by: Hive\nquery\nSELECT 1\n----\n2\n"


class SparkCases(unittest.TestCase):
    def run_tool(self, *options: str, **texts: str) -> tuple[int, str, dict[str, str]]:
        """Returns the status, the output, and what the files hold afterwards."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in texts.items():
            (folder / name).write_text(text)
        done = subprocess.run([sys.executable, TOOL, *options, *texts], cwd=folder, capture_output=True, text=True)
        return done.returncode, done.stdout, {path.name: path.read_text() for path in folder.iterdir()}

    def test_records_rows_and_keeps_the_rest(self) -> None:
        status, output, files = self.run_tool("--record", first=STALE, second=STALE, other=FROM_ELSEWHERE)
        self.assertEqual(files, {"first": RIGHT, "second": RIGHT, "other": FROM_ELSEWHERE})
        self.assertEqual(status, 0, output)

    def test_checks_without_writing(self) -> None:
        texts = {
            "right": "query rowsort\nVALUES (1), (2)\n----\n2\n1\n",
            "stale": "query\nSELECT 1.50\n----\n1.5\n",
            "mislabelled": "statement error\nSELECT 1\n\nstatement ok\nSELECT nothing\n",
        }
        status, output, files = self.run_tool(**texts)
        self.assertEqual((status, files), (1, texts))
        self.assertIn("-1.5\n+1.50\n", output)
        self.assertIn("mislabelled:1: Spark accepts it", output)
        self.assertIn("mislabelled:4: Spark refuses it: [UNRESOLVED_COLUMN", output)
        self.assertIn("2 of 3 files disagree", output)


if __name__ == "__main__":
    unittest.main()
