"""Options, scripts, exit statuses and signals."""

import os
import shutil
import signal
import subprocess

from program import ENDLESS_QUERY, ENDLESS_ROWS, PATIENCE_SECONDS, ProgramTest


class OptionsTest(ProgramTest):
    def test_scripts_run_in_the_order_given_after_start_up_files(self) -> None:
        a, b, c, first = (self.file(f"{name}.sql", f"SELECT '{name}'") for name in ("a", "b", "c", "first"))
        output = self.output(a, "-e", "SELECT 1", "-f", b, c, a, "-e", "-- note\nSELECT 2", "-i", first)
        self.assertEqual(output.split(), ["first", "a", "1", "b", "c", "a", "2"])

    def test_standard_input_is_read_only_without_other_sql(self) -> None:
        self.assertEqual(self.output("-i", self.file("i.sql", "SET x=7"), script=b"SELECT ${x}"), "7\n")
        self.assertEqual(self.output("-e", "", script=b"SELECT 1"), "")

    def test_variables_in_every_spelling(self) -> None:
        self.environment["G"] = "7"
        output = self.output("--hivevar", "a=1", "-hivevar", "b=2", "-d", "c=3", "--hiveconf", "d=4", "-hiveconf",
                             "e=5", "--conf=f=x=6", "-d", "a=0", "-e",
                             "SELECT ${a}, ${hivevar:b}, ${c}, ${hiveconf:d}, ${e}, '${f}', ${env:G}")
        self.assertEqual(output, "0\t2\t3\t4\t5\tx=6\t7\n")

    def test_warehouse_and_database(self) -> None:
        self.output("-w", "new/store", "-e", "CREATE DATABASE shop; CREATE TABLE shop.t AS SELECT 5 AS n")
        self.assertIn("shop", self.error("--database", "shop", "-e", "SELECT 1"))
        self.environment["OSMIA_WAREHOUSE"] = "new/store"
        self.assertEqual(self.output("-database", "shop", "-e", "SELECT n FROM t"), "5\n")

    def test_limits(self) -> None:
        output = self.output("--threads", "3", "--memory-limit", "64MB", "-e", "SET osmia.threads")
        self.assertEqual(output, "osmia.threads\t3\n")

    def test_help_and_version(self) -> None:
        self.assertRegex(self.output("--version"), r"^osmia \d+\.\d+\.\d+\n$")
        self.assertIn("--memory-limit", self.output("-h"))

    def test_bad_usage_runs_nothing(self) -> None:
        for arguments in (["--nope"], ["-hivevr", "a=1"], ["-f"], ["--format", "xml"], ["--threads", "0"],
                          ["--threads", "2x"], ["--memory-limit", "1MB"], ["--memory-limit", "lots"], ["-d", "a"],
                          ["--conf", "osmia.nope=1"]):
            with self.subTest(arguments):
                status, output, errors = self.osmia("-e", "SELECT 1", *arguments)
                self.assertEqual((status, output), (2, ""))
                self.assertTrue(errors.startswith("Error: "), errors)

    def test_usage_errors_hide_passwords(self) -> None:
        for arguments in (["--password=hunter2"], ["--password", "hunter2"]):
            self.assertNotIn("hunter2", self.error(*arguments, status=2))


class ScriptTest(ProgramTest):
    def test_rows_go_to_standard_output_and_times_to_standard_error(self) -> None:
        status, output, errors = self.osmia("-e", "CREATE TABLE t (n INT); SET a=b; SELECT id FROM range(3)")
        self.assertEqual((status, output), (0, "0\n1\n2\n"))
        time = r"Time taken: \d+\.\d{3} seconds"
        self.assertRegex(errors, rf"^{time}\n{time}\n{time}, Fetched 3 row\(s\)\n$")

    def test_silence_keeps_warnings(self) -> None:
        self.assertRegex(self.osmia("-S", "-e", "SELECT '${unset}'")[2], "^Warning: .*unset.*\n$")

    def test_stops_at_the_first_error(self) -> None:
        status, output, errors = self.osmia("-S", "-e", "SELECT 1; SELECT nope; SELECT 2", "-e", "SELECT 3")
        self.assertEqual((status, output), (1, "1\n"))
        self.assertTrue(errors.startswith("Error: "), errors)
        self.assertIn("missing.sql", self.error("missing.sql"))

    def test_scripts_as_editors_save_them(self) -> None:
        script = "-- 区域\nSELECT '华东';\n.format csv\nSELECT 1 AS n;\nSELECT nope;\n"
        for encoding, mark in (("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff")):
            for line_end in ("\n", "\r\n"):
                saved = (mark + script.replace("\n", line_end)).encode(encoding)
                for arguments in ([self.file("job.sql", saved)], []):
                    with self.subTest(encoding=encoding, mark=mark, line_end=line_end, arguments=arguments):
                        status, output, errors = self.osmia("-S", *arguments, script=saved)
                        self.assertEqual((status, output), (1, "华东\nn\r\n1\r\n"))
                        self.assertIn("job.sql:5:8" if arguments else "<stdin>:5:8", errors)

    def test_other_encodings_are_declared(self) -> None:
        script = "SELECT '华东';".encode("gbk")
        self.assertIn("UTF-8", self.error(script=script))
        self.assertEqual(self.output("--conf", "osmia.script.encoding=GBK", script=script), "华东\n")

    def test_piped_statements_are_answered_as_they_arrive(self) -> None:
        process = self.start("-S")
        assert process.stdin and process.stdout
        for number in (b"1", b"2"):
            os.write(process.stdin.fileno(), b"SELECT\n" + number + b";\n")
            self.assertEqual(process.stdout.readline(), number + b"\n")
        self.assertIn(b"<stdin>:5:8", process.communicate(b"SELECT nope", PATIENCE_SECONDS)[1])

    def test_quit_and_exit_end_a_script(self) -> None:
        for word in ("quit;", "EXIT ;", ".quit\n"):
            self.assertEqual(self.output("-e", f"SELECT 1; {word} SELECT 2", "-e", "SELECT 3"), "1\n")

    def test_a_dot_inside_a_statement_is_no_command(self) -> None:
        self.assertEqual(self.output("-e", "SELECT\n.5, '\n.quit' /*\n.quit\n*/"), "0.5\t\n.quit\n")


class CommandTest(ProgramTest):
    def test_tables_and_schema(self) -> None:
        tables = ("-e", "CREATE TABLE city (id INT); CREATE DATABASE d; CREATE TABLE d.t (x DATE);"
                        "CREATE VIEW big AS SELECT id FROM city")
        self.assertEqual(self.output(*tables, "-e", ".tables\n.tables c*"), "big\ncity\ncity\n")
        schema = self.output(*tables, "-e", ".schema city;")
        self.assertEqual(self.output("-e", schema, "-e", "SHOW COLUMNS IN city"), "id\n")
        self.assertIn("`x` DATE", self.output(*tables, "-e", ".schema d.t"))

    def test_functions(self) -> None:
        self.assertIn("\nregexp_replace\n", self.output("-e", ".functions regexp*"))
        self.assertIn("Usage: upper(", self.output("-e", ".functions upper"))

    def test_read_output_and_timer(self) -> None:
        self.file("my job.sql", ".format csv\n.output 'my rows.csv' -- saved\nSELECT 1 AS n;\n.output\n")
        status, output, errors = self.osmia("-e", '.timer off\n.read "my job.sql"\n.format\n')
        self.assertEqual((status, output, errors), (0, "csv\n", ""))
        self.assertEqual((self.folder / "my rows.csv").read_bytes(), b"n\r\n1\r\n")

    def test_mistakes_name_their_line(self) -> None:
        self.file("loop.sql", ".read loop.sql")
        for command, cause in ((".nope", "no command"), (".timer", "usage"), (".timer 2", "on or off"),
                               (".format xml", "xml"), (".output no/file", "no/file"), (".read 'a", "not closed"),
                               (".maxrows -1", "-1"), (".schema t", "no table"), (".read loop.sql", "nested")):
            with self.subTest(command):
                self.assertRegex(self.error("-e", "SELECT 1;\n" + command), f"(?s){cause}.*at -e:2\n$")


class EndingTest(ProgramTest):
    def test_a_failed_write_is_an_error(self) -> None:
        with open("/dev/full", "wb") as full:
            status, _, errors = self.osmia("-S", "-e", "SELECT 1", stdout=full)
        self.assertEqual((status, errors), (1, "Error: cannot write to standard output: No space left on device\n"))
        self.assertEqual(self.osmia("-w", "store", "-e", "SELECT 1", preexec_fn=lambda: os.close(1))[0], 1)

    def test_a_closed_pipe_ends_quietly(self) -> None:
        process = self.start("-e", ENDLESS_ROWS)
        assert process.stdout and process.stderr
        self.assertEqual(process.stdout.readline(), b"0\n")
        process.stdout.close()
        self.assertEqual((process.wait(PATIENCE_SECONDS), process.stderr.read()), (0, b""))

    def test_a_closed_pipe_fails_if_statements_are_left(self) -> None:
        self.output("-w", "wh", "-e", "CREATE TABLE t (x int)")
        insert = "INSERT INTO t VALUES (1)"
        (self.folder / "rows.sql").write_text(ENDLESS_ROWS)
        for scripts, status in ((["-e", f"{ENDLESS_ROWS}; {insert}"], 141), (["-e", ENDLESS_ROWS, "-e", insert], 141),
                                (["-e", f".read rows.sql\n{insert}"], 141), (["-e", f"{ENDLESS_ROWS};\n.tables"], 141),
                                (["-e", f"{ENDLESS_ROWS}; -- done", "-e", ";"], 0),
                                (["-e", f"{ENDLESS_ROWS}; quit; {insert}"], 0)):
            process = self.start("-w", "wh", *scripts)
            assert process.stdout and process.stderr
            process.stdout.close()
            self.assertEqual(process.wait(PATIENCE_SECONDS), status, scripts)
            self.assertEqual(process.stderr.read(), b"")
        self.assertEqual(self.output("-w", "wh", "-e", "SELECT count(*) FROM t"), "0\n")

    def test_a_closed_pipe_fails_if_more_statements_arrive(self) -> None:
        for rest, status in ((b"SELECT 2;", 141), (b"-- done\n", 0)):
            process = self.start("-S")
            assert process.stdin and process.stdout
            os.write(process.stdin.fileno(), ENDLESS_ROWS.encode() + b";\n")
            self.assertEqual(process.stdout.readline(), b"0\n")
            process.stdout.close()
            os.write(process.stdin.fileno(), rest)
            process.stdin.close()
            self.assertEqual(process.wait(PATIENCE_SECONDS), status)

    def test_the_list_of_processes_shows_no_password(self) -> None:
        process = self.start("-d", "db_password=s3cr3t;s3cr3t", "-e", "SELECT length('${db_password}')",
                             "-e", "SET url=jdbc:mysql://127.0.0.1/db?password=s3cr3t", "-e", ENDLESS_ROWS)
        assert process.stdout
        self.assertEqual(process.stdout.readline(), b"13\n")
        with open(f"/proc/{process.pid}/cmdline", "rb") as arguments:
            shown = arguments.read()
        self.assertIn(b"db_password=***", shown)
        self.assertNotIn(b"s3cr3t", shown)

    def interrupt_after_first_row(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout
        self.assertEqual(process.stdout.readline(), b"0\n")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(PATIENCE_SECONDS), 130)

    def test_interrupt_ends_a_query_and_the_scripts_after_it(self) -> None:
        self.interrupt_after_first_row(
            self.start("-w", "store", "-e", "SELECT 0;" + ENDLESS_QUERY, "-e", "CREATE TABLE t (n INT)"))
        self.assertEqual(self.output("-w", "store", "-e", "SHOW TABLES"), "")

    def test_interrupt_ends_a_blocked_write(self) -> None:
        self.interrupt_after_first_row(self.start("-e", ENDLESS_ROWS))

    def test_interrupt_ends_a_wait_for_input(self) -> None:
        process = self.start()
        assert process.stdin
        os.write(process.stdin.fileno(), b"SELECT 0;\n")
        self.interrupt_after_first_row(process)


class TimeZoneTest(ProgramTest):
    def test_an_older_name_needs_no_file_of_its_own(self) -> None:
        for name in ("tzdata.zi", "Asia/Shanghai", "Europe/London"):
            (self.folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(f"/usr/share/zoneinfo/{name}", self.folder / name)
        self.environment.update(TZDIR=str(self.folder), TZ="PRC")
        self.assertEqual(self.output("-e", """SELECT hour(timestamp_seconds(0));
            SET TIME ZONE 'Asia/Chongqing'; SELECT date_format(timestamp_seconds(0), 'H z')"""), "8\n8 CST\n")
        self.assertIn("is not a time zone", self.error("-e", "SET TIME ZONE 'Asia/Nowhere'"))
