"""The five formats, and charts."""

import csv
import io
import json
from xml.etree import ElementTree

from program import ProgramTest

VALUES = "SELECT 1 AS n, 1e10 AS d, NULL AS z, '' AS e, array('a', 'b') AS l, map('k', 1) AS m"
SALES = "SELECT * FROM VALUES ('华东', 'tea', 100, 1), ('west', 'rice', 25, 1), ('华东', 'jam', 50, 2) " \
        "AS t(area, product, clicks, rank);\n"


class FormatTest(ProgramTest):
    def formatted(self, name: str, sql: str) -> str:
        return self.output("--format", name, "-e", sql)

    def test_hive(self) -> None:
        row = '1\t1.0E10\tNULL\t\t["a","b"]\t{"k":1}\n'
        self.assertEqual(self.output("-e", VALUES), row)
        self.assertEqual(self.output("-e", "SET hive.cli.print.header=true;" + VALUES), "n\td\tz\te\tl\tm\n" + row)

    def test_csv(self) -> None:
        self.assertEqual(self.formatted("csv", VALUES), 'n,d,z,e,l,m\r\n1,1.0E10,,"","[""a"",""b""]","{""k"":1}"\r\n')
        text = self.formatted("csv", r"""SELECT 'a,b' AS `x,y`, 'say "hi"' AS q, '1\n2' AS l""")
        self.assertEqual(list(csv.reader(io.StringIO(text))), [["x,y", "q", "l"], ["a,b", 'say "hi"', "1\n2"]])

    def test_csv_text_is_no_formula(self) -> None:
        text = self.formatted("csv", r"SELECT '=1+1' AS `=a`, '@x' b, '-1+2' c, ' +A1' d, '\t1' e, '-1.5' f, -2 g")
        self.assertEqual(text, "'=a,b,c,d,e,f,g\r\n'=1+1,'@x,'-1+2,' +A1,'\t1,-1.5,-2\r\n")

    def test_json(self) -> None:
        self.assertEqual(json.loads(self.formatted("json", VALUES)),
                         [{"n": 1, "d": 1e10, "z": None, "e": "", "l": ["a", "b"], "m": {"k": 1}}])
        text = self.formatted("json", r"""SELECT '\001"' AS `a"`, double('NaN') AS `a"`""")
        self.assertEqual(json.loads(text), [{'a"': '\x01"', 'a"_2': "NaN"}])
        for count in (0, 10000):
            self.assertEqual(json.loads(self.formatted("json", f"SELECT id FROM range({count})")),
                             [{"id": i} for i in range(count)])

    def test_markdown_text_is_no_markup(self) -> None:
        self.assertEqual(self.formatted("markdown", r"SELECT 'a|b\n<i>*c*</i> [d](e) _f_' AS my_text, 2 AS n"),
                         "| my_text | n |\n| --- | ---: |\n"
                         r"| a\|b<br>&lt;i&gt;\*c\*&lt;/i&gt; \[d\](e) \_f\_ | 2 |" "\n\n")

    def test_table(self) -> None:
        text = self.formatted("table", r"SELECT * FROM VALUES ('华东地区', 7), ('\033[2J\n', NULL) AS t(area, n)")
        self.assertEqual(text.splitlines(), ["┌───────────┬──────┐",
                                             "│ area      │    n │",
                                             "│ string    │  int │",
                                             "├───────────┼──────┤",
                                             "│ 华东地区  │    7 │",
                                             "│ \\x1B[2J\\n │ NULL │",
                                             "└───────────┴──────┘"])

    def test_a_table_in_a_pipe_leaves_nothing_out(self) -> None:
        words = self.formatted("table", "SELECT id FROM range(120000)").split()
        self.assertEqual([int(word) for word in words if word.isdigit()], list(range(120000)))
        self.assertIn("x" * 500, self.formatted("table", "SELECT repeat('x', 500)"))


class ChartTest(ProgramTest):
    def chart(self, sql: str, arguments: str = "") -> list[str]:
        return self.output("-e", f".output rows.txt\n{sql};\n.output\n.chart {arguments}").splitlines()

    def test_two_labels_make_groups(self) -> None:
        self.assertEqual(self.chart(SALES), ["clicks by area and product", "",
                                             "华东  tea   100 " + "█" * 50,
                                             "      jam    50 " + "█" * 25, "",
                                             "west  rice   25 " + "█" * 12 + "▌"])

    def test_columns_can_be_named(self) -> None:
        self.assertEqual(self.chart(SALES, "product RANK")[:3], ["rank by product", "", "tea   1 " + "█" * 25])

    def test_numbers_can_be_labels(self) -> None:
        self.assertEqual(self.chart("SELECT 2024 AS year, 3 AS total")[0], "total by year")

    def test_negative_and_missing_values(self) -> None:
        lines = self.chart("SELECT * FROM VALUES ('a', -1d), ('b', 4d), ('c', NULL), ('d', double('NaN')) AS t(k, v)")
        self.assertEqual(lines[2:], ["a  -1.0 " + "█" * 10, "b   4.0 " + " " * 10 + "█" * 40, "c  NULL", "d   NaN"])
        self.assertEqual(self.chart("SELECT 'a' AS k, 0 AS v")[2:], ["a  0"])

    def test_svg(self) -> None:
        self.chart(SALES.replace("tea", r"<script>&\001"), "report.svg")
        svg = ElementTree.parse(self.folder / "report.svg")
        self.assertEqual([float(bar.attrib["width"]) for bar in svg.iterfind("{*}rect")], [440, 220, 110])
        self.assertEqual([text.text for text in svg.iterfind("{*}text")][1:4], ["华东", r"<script>&\x01", "100"])

    def test_what_cannot_be_drawn(self) -> None:
        for script, cause in ((".chart", "run a query"), ("SELECT 'a';\n.chart", "no column of numbers"),
                              ("SELECT id FROM range(501);\n.chart", "at most 500"),
                              (SALES + ".chart area", "not a number"), (SALES + ".chart a.png", ".svg")):
            self.assertIn(cause, self.error("-e", script))
