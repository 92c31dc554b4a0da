"""The shell, driven through a pseudo-terminal."""

from program import COLOUR, ENDLESS_QUERY, ProgramTest, Terminal, cells

UP, LEFT, BACKSPACE, CTRL_C, CTRL_D, CTRL_R = "\x1b[A", "\x1b[D", "\x7f", "\x03", "\x04", "\x12"


def box(shown: str) -> list[str]:
    return [line for line in shown.splitlines() if line.startswith(tuple("┌│├└"))]


def rows(shown: str) -> list[list[str]]:
    return [[cell.strip() for cell in line.split("│")[1:-1]] for line in box(shown)[4:-1]]


class ShellTest(ProgramTest):
    def shell(self, *arguments: str, width: int = 80) -> Terminal:
        terminal = Terminal(self, *arguments, width=width)
        terminal.prompt()
        return terminal


class EditingTest(ShellTest):
    def test_a_statement_goes_on_until_its_semicolon(self) -> None:
        terminal = self.shell()
        terminal.press("SELECT 'a;\r")
        terminal.expect(r"\.\.\.> ")
        self.assertEqual(rows(terminal.query("b'; -- done")), [[r"a;\nb"]])

    def test_a_recalled_statement_is_edited_across_its_lines(self) -> None:
        terminal = self.shell()
        terminal.query("SELECT 10\r      + 2;")
        self.assertEqual(rows(terminal.query(UP + LEFT + UP + BACKSPACE + "5")), [["17"]])

    def test_alt_enter_keeps_the_line_above_editable(self) -> None:
        self.assertEqual(rows(self.shell().query("SELECT 1\x1b\r      + 2;" + LEFT + UP + "0")), [["12"]])

    def test_chinese_is_edited_by_character(self) -> None:
        self.assertEqual(rows(self.shell().query("SELECT '华东区';" + LEFT * 3 + BACKSPACE + "北")), [["华北区"]])

    def test_pasted_tabs_do_not_complete(self) -> None:
        pasted = "\x1b[200~SELECT 1 AS sel\t,\r\n" + " " * 3000 + "2 AS b;\x1b[201~"
        self.assertEqual(rows(self.shell().query(pasted)), [["1", "2"]])

    def test_completion(self) -> None:
        terminal = self.shell("-i", self.file("i.sql", "CREATE DATABASE shop; CREATE TABLE shop.goods AS SELECT 8 AS "
                                              "price_yuan; CREATE TABLE visits AS SELECT 'x' AS visitor, 3 AS `点击数`"))
        self.assertEqual(rows(terminal.query("sele\tuppe\tvisito\t), 点\t FROM vi\t;")), [["X", "3"]])
        self.assertEqual(rows(terminal.query("SELECT  FROM sho\tgo\t;\x01" + "\x06" * 7 + "price\t")), [["8"]])
        terminal.press("SELECT visit\t")
        terminal.expect("visitor +visits")

    def test_completion_of_commands_and_files(self) -> None:
        self.file("report.sql", "SELECT 42;")
        self.assertEqual(rows(self.shell().query(".rea\trep\t")), [["42"]])


class HistoryTest(ShellTest):
    def test_is_saved_and_searched(self) -> None:
        first = self.shell()
        first.query("SELECT '华东',\r6 * 7;")
        first.query("SELECT 2;")
        first.process.kill()
        self.assertEqual(rows(self.shell().query(CTRL_R + "6 ")), [["华东", "42"]])

    def test_is_private_and_holds_no_passwords(self) -> None:
        history = self.folder / self.file(".osmia_history", "")
        history.chmod(0o644)
        self.shell().query("SET db.password=hunter2;")
        self.assertEqual(history.read_text(), "SET db.password=*******;\n")
        self.assertEqual(history.stat().st_mode & 0o777, 0o600)

    def test_a_file_that_cannot_be_written_is_a_warning(self) -> None:
        self.environment["OSMIA_HISTORY"] = "no/such/file"
        shown = self.shell().query("SELECT 1;")
        self.assertIn("Warning: history cannot be saved", shown)
        self.assertEqual(rows(shown), [["1"]])


class DisplayTest(ShellTest):
    def test_long_results_are_abridged(self) -> None:
        terminal = self.shell()
        for count in (41, 4100, 100000):
            shown = terminal.query(f"SELECT id FROM range({count});")
            self.assertEqual([row[0] for row in rows(shown)],
                             [*map(str, range(20)), "⋮", *map(str, range(count - 20, count))])
            self.assertIn(f"{count} rows, 40 shown", shown)
        self.assertEqual(rows(terminal.query("SELECT id FROM range(40);")), [[str(i)] for i in range(40)])
        terminal.command(".maxrows 0")
        self.assertEqual(len(rows(terminal.query("SELECT id FROM range(100);"))), 100)

    def test_wide_results_fit(self) -> None:
        self.file("wide.sql", "SELECT " + ", ".join(f"repeat('华', 30) AS c{i}" for i in range(12)))
        terminal = self.shell()
        for width in (20, 41, 80, 250):
            terminal.resize(width)
            lines = box(terminal.query(".read wide.sql"))
            self.assertEqual(len({cells(line) for line in lines}), 1, lines)
            self.assertLessEqual(cells(lines[0]), width)
            self.assertIn("华…", lines[4])

    def test_plans_are_not_cut_short(self) -> None:
        shown = self.shell().query("EXPLAIN SELECT id FROM range(3) ORDER BY id DESC;")
        self.assertIn(self.output("-e", "EXPLAIN SELECT id FROM range(3) ORDER BY id DESC"), shown)

    def test_control_characters_are_shown_in_every_format(self) -> None:
        for name in ("table", "hive", "csv"):
            self.assertIn(r"\x1B[2J\x07", self.shell("--format", name).query(r"SELECT '\033[2J\007' AS a;"))

    def test_colour_unless_refused(self) -> None:
        for refusal in ("", "1"):
            self.environment["NO_COLOR"] = refusal
            terminal = self.shell()
            terminal.query("SELECT 1;")
            terminal.query("SELECT nope;")
            self.assertEqual(bool(COLOUR.search(terminal.everything)), not refusal)

    def test_chart_and_help_fit(self) -> None:
        terminal = self.shell(width=50)
        terminal.query("SELECT repeat('华', 40) AS k, 5 AS v;")
        self.assertEqual(max(map(cells, terminal.command(".chart").splitlines())), 50)
        self.assertLessEqual(max(map(cells, terminal.command(".help").splitlines())), 80)


class LifeTest(ShellTest):
    def test_an_error_keeps_the_shell(self) -> None:
        terminal = self.shell()
        self.assertIn("Error: ", terminal.query("SELECT nope;"))
        self.assertIn("Error: ", terminal.query(".nope"))
        terminal.query("CREATE DATABASE shop;")
        terminal.press("USE shop;\r")
        terminal.expect(r"osmia \(shop\)> ")

    def test_a_long_query_shows_progress_and_can_be_cancelled(self) -> None:
        terminal = self.shell()
        terminal.press(ENDLESS_QUERY + "\r")
        terminal.expect(r"░ +\d+%")
        terminal.press(CTRL_C)
        self.assertIn("Error: ", terminal.prompt())
        self.assertEqual(rows(terminal.query("SELECT 1;")), [["1"]])

    def test_ctrl_c_drops_what_was_typed(self) -> None:
        terminal = self.shell()
        terminal.press("SELECT 'open\rmore")
        terminal.expect(r"\.\.\.> more")
        terminal.press(CTRL_C)
        terminal.prompt()
        self.assertEqual(rows(terminal.query("SELECT 1;")), [["1"]])

    def test_ways_to_leave(self) -> None:
        for keys in ("quit;\r", "exit;\r", ".quit\r", CTRL_D):
            terminal = self.shell()
            terminal.press(keys)
            self.assertEqual(terminal.status(), 0)
