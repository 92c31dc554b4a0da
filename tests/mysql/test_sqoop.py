"""osmia sqoop import and export."""

from server import PASSWORD, ServerTest

TOWNS = """CREATE TABLE towns (town_id int, town varchar(20), area varchar(20));
    INSERT INTO towns VALUES (1, '苏州', 'EC'), (2, 'NINGBO', 'EC'), (3, 'LANZHOU', 'NW'), (NULL, NULL, 'NW');"""


class SqoopTest(ServerTest):
    def test_the_area_ranking_job_makes_its_round_trip(self) -> None:
        self.mysql(TOWNS + "CREATE TABLE report (area varchar(9), title varchar(9), cnt int, rk int, day date)")
        del self.environment["MYSQL_PWD"]
        (self.folder / "key").write_text(PASSWORD + "\n")
        self.osmia("""CREATE DATABASE mart; CREATE TABLE mart.taps (town_id int, title string);
            INSERT INTO mart.taps VALUES (1, '茶'), (2, '茶'), (1, 'oil'), (2, 'salt'), (3, 'rice')""")
        for _ in range(2):
            self.assertIn("Imported 4 row", self.sqoop(
                "import", "--password", PASSWORD, "--table", "towns", "-m", "1", "--direct", "--hive-import",
                "--hive-overwrite", "--hive-database", "mart", "--fields-terminated-by", "\\t",
                "--mapreduce-job-name", "towns", "--delete-target-dir"))
        self.osmia("""USE mart; CREATE TABLE ranks AS SELECT *, rank() OVER (PARTITION BY area ORDER BY cnt DESC) AS rk
            FROM (SELECT area, title, count(*) AS cnt FROM taps JOIN towns USING (town_id) GROUP BY area, title)""")
        self.sqoop("export", "--password-file", "key", "--table", "report", "--columns", "area, title,cnt,rk",
                   "--export-dir", "/user/hive/warehouse/mart.db/ranks/*", "--fields-terminated-by", "\\001")
        self.assertEqual(self.mysql("SELECT area, title, cnt, rk FROM report ORDER BY area, rk, title"),
                         "EC\t茶\t2\t1\nEC\toil\t1\t2\nEC\tsalt\t1\t2\nNW\trice\t1\t1\n")

    def test_a_query_goes_into_a_partition_and_back(self) -> None:
        self.mysql(TOWNS + "CREATE TABLE back (id int PRIMARY KEY, town text); INSERT INTO back VALUES (3, 'old')")
        for area in ("EC", "NW"):
            self.sqoop("import", "--query", f"SELECT town_id, town FROM towns WHERE area = '{area}' AND $CONDITIONS;",
                       "--where", "town_id > 0", "--hive-import", "--hive-table", "default.parts",
                       "--hive-partition-key", "area", "--hive-partition-value", area)
        self.sqoop("export", "--table", "back", "--export-dir", "/user/hive/warehouse/parts/area=NW",
                   "--update-key", "id", "--update-mode", "allowinsert")
        self.assertEqual(self.mysql("SELECT * FROM back"), "3\tLANZHOU\n")

    def test_files_go_out_and_back(self) -> None:
        self.mysql(TOWNS + "CREATE TABLE back LIKE towns")
        flags = ["--table", "towns", "--columns", "town_id,town", "--where", "area = 'NW'", "--target-dir", "out",
                 "--null-string", "\\\\N", "--null-non-string=-", "--fields-terminated-by", "\\001"]
        self.sqoop("import", *flags)
        self.assertIn("already holds files", self.sqoop("import", *flags, status=1))
        self.sqoop("import", *flags, "--delete-target-dir")
        self.assertEqual([file.read_text() for file in (self.folder / "out").glob("[!._]*")],
                         ["3\x01LANZHOU\n-\x01\\N\n"])
        flags = ["--table", "back", "--columns", "town_id,town", "--export-dir", "out",
                 "--input-fields-terminated-by", "\\0x01", "--input-null-string", "\\\\N"]
        self.assertIn("Incorrect integer value", self.sqoop("export", *flags, status=1))
        self.sqoop("export", *flags, "--input-null-non-string", "-")
        self.assertEqual(self.mysql("SELECT town_id, town FROM back"), "3\tLANZHOU\nNULL\tNULL\n")

    def test_an_export_refuses_a_source_that_is_missing_or_does_not_fit(self) -> None:
        self.mysql("CREATE TABLE back (a text, b text)")
        self.osmia("CREATE TABLE parts (a string, b string) PARTITIONED BY (day string)")
        (self.folder / "tabs").mkdir()
        (self.folder / "tabs/part").write_text("x\ty\n")
        for source, cause in (("nowhere", "nowhere"), ("tabs", "fewer than 2 fields"),
                              ("/user/hive/warehouse/parts/day=1", "no partition")):
            self.assertIn(cause, self.sqoop("export", "--table", "back", "--export-dir", source, status=1))
        self.assertEqual(self.mysql("SELECT count(*) FROM back"), "0\n")

    def test_mistakes_are_named(self) -> None:
        errors = self.sqoop("import", "--table", "towns", "--password", "s3cr3t but wrong", status=1)
        self.assertIn("Access denied", errors)
        self.assertEqual(errors.count("\n"), 1, errors)
        self.assertIn("--incremental", self.sqoop("import", "--incremental", "append", status=2))
        self.assertIn("--export-dir", self.sqoop("export", "--table", "towns", status=2))
        self.assertIn("not a flag of sqoop export", self.sqoop("export", "--where", "1 = 0", status=2))
        self.assertIn("--password-file", self.sqoop("import", "-ps3cr3t", status=2))
        del self.environment["OSMIA_WAREHOUSE"]
        self.assertIn("warehouse", self.sqoop("import", "--table", "towns", "--hive-import", status=2))
