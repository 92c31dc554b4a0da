"""What a client that knows the password still cannot do."""

import fcntl
import os
import re
import tempfile
import unittest
from pathlib import Path

from hive_client import Failed
from server_case import OSMIA, ServerTest

SECRET = "kept-from-clients"
PROJECT = Path(__file__).resolve().parents[2]


class GuardTest(ServerTest):
    def refuse(self, *statements: str, state: str = "42501") -> None:
        for sql in statements:
            with self.subTest(sql), self.assertRaisesRegex(Failed, f"^{state}") as caught:
                self.client.rows(sql)
            if hasattr(caught, "exception"):
                self.assertNotIn(SECRET, str(caught.exception))


class Process(GuardTest):
    def test_the_environment_and_the_owners_secrets(self) -> None:
        self.file("conf/core-site.xml",
                  """<configuration><property><name>quoted</name><value>${env.TOKEN}</value></property>
            <property><name>spark.sql.session.timeZone</name><value>${zone}</value></property></configuration>""")
        self.serve("--conf", f"fs.s3a.secret.key={SECRET}", "--conf", "zone=UTC", "--conf", "osmia.hadoop.conf=conf",
                   "--hivevar", f"url=jdbc:mysql://127.0.0.1/db?password={SECRET}", "--hivevar", "day=monday",
                   environment={"TOKEN": SECRET, "USER": SECRET})
        self.client = self.connect()
        self.refuse("SELECT '${env:TOKEN}'", "SET env:TOKEN", "SET a=${env:TOKEN}", "SELECT '${fs.s3a.secret.key}'",
                    "SELECT '${hiveconf:fs.s3a.secret.key}'", "SELECT '${spark.hadoop.fs.s3a.secret.key}'",
                    "SELECT '${url}'",
                    "BEGIN SELECT '${env:TOKEN}'; END")
        shown = self.client.rows("SET") + self.client.rows("SET quoted") + self.client.rows("SELECT '${quoted}'")
        self.assertNotIn(SECRET, str(shown))
        self.assertEqual(self.client.rows("SELECT '${day}', '${system:user.name}'"), [("monday", "ann")])
        # The site's files refer to the owner's settings alone.
        self.assertEqual(self.client.rows("SET zone=$\\{env.TOKEN}; SET zone=+08:00; SELECT current_timezone()"),
                         [("UTC",)])

    def test_programs_libraries_and_jars(self) -> None:
        self.serve("--allow-path", str(self.file("open/own.jar", "").parent))
        self.client = self.connect()
        self.refuse("!touch ran", "dfs -ls /", "SELECT TRANSFORM(1) USING 'touch ran' AS a", "ADD JAR open/own.jar",
                    "ADD FILE open/own.jar", "ADD ARCHIVE open/own.jar", "ADD LIBRARY 'open/own.jar'",
                    "CREATE VIEW v AS SELECT TRANSFORM(1) USING 'touch ran' AS a",
                    "CREATE FUNCTION f AS 'udf.Up' USING JAR 'open/own.jar'",
                    "CREATE TEMPORARY FUNCTION f AS 'udf.Up' USING LIBRARY 'open/own.jar'",
                    "CREATE TEMPORARY FUNCTION f AS 'osmia.ReflectFunction'",
                    "CREATE FUNCTION f AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFReflect'",
                    "SELECT reflect('java.lang.System', 'getenv', 'HOME')", "SELECT in_file('a', 'password')",
                    "SELECT IDENTIFIER('java_' || 'method')('java.lang.System', 'getenv', 'HOME')",
                    "EXECUTE IMMEDIATE 'ADD JAR open/own.jar'", "BEGIN ADD JAR open/own.jar; END")
        self.assertFalse((self.folder / "ran").exists())
        self.assertEqual(self.client.rows("CREATE TEMPORARY FUNCTION up AS 'udf.Up'; SELECT up('a')"), [("A",)])

    def test_limits_and_the_ways_to_stores(self) -> None:
        self.serve("--threads", "1", "--conf", f"osmia.hdfs.root={self.folder}")
        self.client = self.connect()
        tables = "".join((PROJECT / f"core/settings/{name}.inc").read_text() for name in ("stores", "metastore"))
        of_stores = {key.replace("*", "x") for key in re.findall(r'^\{\w+, "([^"]+)"', tables, re.MULTILINE)}
        self.assertIn("hive.metastore.uris", of_stores)
        own = ["memory.limit", "threads", "trace.file", "hdfs.root", "hadoop.conf", "java.options", "java.classpath",
               "tls.ca.file", "regions.path"]
        keys = [*of_stores, *(f"osmia.{key}" for key in own), "spark.hadoop.fs.defaultFS", "hiveconf:osmia.threads",
                "spark.sql.warehouse.dir"]
        self.refuse(*(f"SET {key}=2" for key in keys))
        self.assertRaisesRegex(Failed, "42501", self.client.rows, "SELECT 1", **{"osmia.threads": "2"})
        self.assertRaisesRegex(Failed, "42501", self.connect, configuration={"set:hiveconf:osmia.memory.limit": "9TB"})
        self.assertEqual(self.client.rows("RESET osmia.threads; RESET; SET osmia.dialect=spark; SET"),
                         [("osmia.dialect", "spark"), ("osmia.hdfs.root", str(self.folder)), ("osmia.threads", "1")])

    def test_hosts(self) -> None:
        self.serve("--conf", "fs.s3a.endpoint=http://127.0.0.1:1", "--conf", "fs.s3a.access.key=dummy",
                   "--conf", "fs.s3a.secret.key=dummy", "--conf", "dfs.nameservices=cluster", "--conf",
                   "dfs.namenode.http-address.cluster=127.0.0.1:1",
                   "--allow-path", "s3a://bucket/open")
        self.client = self.connect()
        jdbc = "OPTIONS (url 'jdbc:mysql://127.0.0.1:1/db', dbtable 't')"
        self.refuse(f"CREATE TEMPORARY VIEW t USING jdbc {jdbc}", f"CREATE TABLE t USING jdbc {jdbc} AS SELECT 1 AS a",
                    "SELECT * FROM csv.`hdfs://cluster/a`", "SELECT * FROM csv.`s3a://other/open`",
                    "SELECT * FROM csv.`s3a://bucket/open/../closed`", "SELECT * FROM csv.`s3a://bucket/opened`",
                    "SELECT * FROM csv.`s3a://bucket/open/{.}{.}/closed`")
        self.client.rows("CREATE DATABASE d LOCATION 's3a://bucket/open/d'")


class Paths(GuardTest):
    def setUp(self) -> None:
        super().setUp()
        self.file("open/rows/a.csv", "1\n")
        self.file("closed/a.csv", SECRET)
        self.file("opened/a.csv", SECRET)

    def untouched(self) -> None:
        self.assertEqual([(path.name, path.read_text()) for path in (self.folder / "closed").iterdir()],
                         [("a.csv", SECRET)])

    def every_use_of(self, path: str) -> list[str]:
        return [re.sub(r"\bPATH\b", path, sql) for sql in (
            "SELECT * FROM csv.`PATH`", "SELECT * FROM text.`PATH/*`", "SOURCE PATH/a.csv",
            "EXPLAIN SELECT * FROM json.`PATH`",
            "CREATE VIEW v AS SELECT * FROM text.`PATH`", "CREATE EXTERNAL TABLE x (a STRING) LOCATION 'PATH'",
            "CREATE TEMPORARY VIEW x USING csv OPTIONS (PaTh 'PATH')",
            "CREATE TABLE x USING csv LOCATION 'PATH' AS SELECT 1",
            "CREATE TABLE x (a INT) USING csv OPTIONS (basePath 'PATH') LOCATION 'open/rows'",
            "CREATE TABLE x STORED AS AVRO TBLPROPERTIES ('avro.schema.url' = 'PATH/a.csv')",
            "CREATE TEMPORARY VIEW x USING avro OPTIONS (path 'open/rows', avroSchemaUrl 'PATH/a.csv')",
            "CREATE DATABASE x LOCATION 'PATH'", "ALTER DATABASE default SET LOCATION 'PATH'",
            "ALTER TABLE folder SET LOCATION 'PATH'", "ALTER TABLE folder ADD PARTITION (p = 1) LOCATION 'PATH'",
            "ALTER TABLE folder SET SERDEPROPERTIES ('path' = 'PATH')",
            "ALTER TABLE stored SET TBLPROPERTIES ('avro.schema.url' = 'PATH/a.csv')",
            "LOAD DATA LOCAL INPATH 'PATH' INTO TABLE stored", "LOAD DATA INPATH 'PATH/a.csv' INTO TABLE stored",
            "INSERT OVERWRITE DIRECTORY 'PATH' SELECT 1", "INSERT OVERWRITE LOCAL DIRECTORY 'PATH/new' SELECT 1",
            "INSERT OVERWRITE DIRECTORY USING csv OPTIONS (path 'PATH') SELECT 1", "SET osmia.regions.path=PATH")]

    def start(self, *flags: str) -> None:
        self.as_owner("""CREATE TABLE stored (a STRING);
                         CREATE EXTERNAL TABLE folder (a STRING) PARTITIONED BY (p INT) LOCATION 'owners'""")
        self.serve(*flags)
        self.client = self.connect()

    def test_none_is_allowed_by_default(self) -> None:
        self.start()
        self.refuse(*self.every_use_of("closed"))
        self.untouched()

    def test_ways_out_of_an_allowed_folder(self) -> None:
        (self.folder / "open/link").symlink_to("../closed")
        (self.folder / "open/dangling").symlink_to("../closed/new")
        (self.folder / "open/circle").symlink_to("circle")
        self.start("--allow-path", "open")
        for path in (f"{self.folder}/closed", f"file://{self.folder}/closed", "opened", "missing", "open/../closed",
                     "open/link",
                     "open/dangling", "open/circle", "warehouse"):
            self.refuse(*(sql for sql in self.every_use_of(path) if not ("file:" in sql and sql.startswith(("SOURCE",
                                                                                                            "SET")))))
        (self.folder / "open/circle").unlink()
        self.refuse(*(f"SELECT * FROM text.`{glob}`" for glob in
                      ("ope*", "{open,closed}/a.csv", "open/{..}/closed", "open/{.}{.}/closed", "open/l*/a.csv")))
        self.untouched()

    def test_links_below_a_path_that_is_allowed(self) -> None:
        for link, target in (("open/file/a.csv", "closed/a.csv"), ("open/parts/p=1", "closed")):
            (self.folder / link).parent.mkdir()
            (self.folder / link).symlink_to(self.folder / target)
        self.start("--allow-path", "open")
        self.client.rows("""CREATE EXTERNAL TABLE file (a STRING) LOCATION 'open/file';
                            CREATE EXTERNAL TABLE parts (a STRING) PARTITIONED BY (p INT) LOCATION 'open/parts';
                            ALTER TABLE parts ADD PARTITION (p = 1)""")
        self.refuse("FROM text.`open/file`", "FROM file", "FROM parts",
                    "LOAD DATA INPATH 'open/file' INTO TABLE stored",
                    "INSERT INTO parts VALUES ('new', 1)", "INSERT OVERWRITE parts PARTITION (p = 1) VALUES ('new')")
        self.untouched()

    def test_names_do_not_lead_out_of_the_owners_folders(self) -> None:
        self.as_owner("CREATE DATABASE d LOCATION 'db'")
        self.start()
        self.assertRaises(Failed, self.client.rows, "CREATE TABLE d.`../closed` (a STRING)")
        self.client.rows("""CREATE TABLE d.t (a STRING) PARTITIONED BY (`../../closed/k` STRING);
                            INSERT INTO d.t VALUES ('new', '../../../closed')""")
        self.assertEqual(len(list(self.folder.glob("db/t/*=*/part*"))), 1)
        self.untouched()

    def test_a_name_does_not_take_over_what_lies_in_the_owners_database(self) -> None:
        (self.folder / "empty").mkdir()
        (self.folder / "link").symlink_to("empty")
        self.as_owner("CREATE DATABASE d LOCATION '.'")
        self.start()
        self.refuse(*(f"CREATE EXTERNAL TABLE d.{name} (a STRING)" for name in ("closed", "password", "warehouse",
                                                                                "link")))
        self.client.rows("CREATE TABLE d.empty AS SELECT 1 AS a; CREATE OR REPLACE TABLE d.empty AS SELECT 2 AS a")
        self.refuse("ALTER TABLE d.empty RENAME TO d.closed")
        self.assertEqual(self.client.rows("ALTER TABLE d.empty RENAME TO d.new; FROM d.new"), [(2,)])
        self.untouched()

    def test_the_records_of_a_folder_are_closed_and_lead_nowhere_else(self) -> None:
        self.as_owner("""CREATE EXTERNAL TABLE t (a STRING) PARTITIONED BY (p INT) LOCATION 'open/t';
                         ALTER TABLE t ADD PARTITION (p = 1) LOCATION 'far'""")
        self.start("--allow-path", "open")
        self.refuse("INSERT OVERWRITE DIRECTORY 'open/rows/.osmia/1.intent' SELECT 1", "FROM text.`open/{.osmia}`")
        # While a reader holds the folder, the record of a write to a partition elsewhere stays there.
        (self.folder / "open/t").mkdir(exist_ok=True)
        self.addCleanup(os.close, pin := os.open(self.folder / "open/t", os.O_RDONLY))
        fcntl.flock(pin, fcntl.LOCK_SH)
        self.as_owner(f"INSERT INTO t VALUES ('{SECRET}', 1)")
        [done] = self.folder.glob("open/t/.osmia/*.done")
        done.unlink()
        self.refuse("FROM text.`open/t`")

    def test_the_servers_own_files_stay_closed_in_an_allowed_folder(self) -> None:
        (self.folder / "open/rows/b.csv").symlink_to("../../password")
        self.start("--allow-path", "/")
        self.refuse(*(f"SELECT * FROM text.`{path}`" for path in ("password", "pass*", "warehouse/manifest", ".",
                                                                  "open/rows")),
                    "SOURCE /proc/self/environ", f"FROM text.`{tempfile.gettempdir()}/osmia-{os.getuid()}`",
                    "CREATE EXTERNAL TABLE x (a STRING) LOCATION 'warehouse/segments'")
        self.client.rows("LOAD DATA INPATH 'open/rows/a.csv' INTO TABLE stored")
        self.assertEqual(self.client.rows("FROM stored"), [("1",)])

    def test_what_is_allowed_works(self) -> None:
        (self.folder / "door").symlink_to("open")
        (self.folder / "open/rows/b.csv").symlink_to(self.file("more/b.csv", "2\n"))
        self.file("open/job.sql", "SELECT 3")
        self.start("--allow-path", "door", "--allow-path", "more")
        self.assertEqual(self.client.rows("SELECT * FROM csv.`door/rows` ORDER BY 1"), [("1",), ("2",)])
        self.assertEqual(self.client.rows("SOURCE open/job.sql"), [(3,)])
        self.assertEqual(self.client.rows("""CREATE TABLE t USING parquet LOCATION 'open/new/t' PARTITIONED BY (p)
                                             AS SELECT *, 1 AS p FROM csv.`open/{rows,none}/*.csv`;
                                             INSERT OVERWRITE t VALUES ('4', 1); FROM t"""), [("4", 1)])

    def test_the_owners_tables_and_functions_work(self) -> None:
        (self.folder / "closed/b.csv").symlink_to(self.file("elsewhere.csv", "linked\n"))
        self.file("row.avsc", '{"type": "record", "name": "r", "fields": [{"name": "n", "type": "int"}]}')
        plugin = Path(OSMIA).parent / "tests/example_plugin.so"
        self.as_owner(f"""CREATE EXTERNAL TABLE t (a STRING) LOCATION 'closed'; CREATE VIEW v AS SELECT * FROM t;
            CREATE EXTERNAL TABLE avro STORED AS AVRO LOCATION 'avro' TBLPROPERTIES ('avro.schema.url' = 'row.avsc');
            CREATE FUNCTION in_java AS 'osmia.ReflectFunction';
            CREATE FUNCTION in_cpp AS 'com.example.MaskPhone' USING LIBRARY '{plugin}'""")
        self.start()
        self.assertEqual(self.client.rows("INSERT INTO t VALUES ('new'); SELECT * FROM v ORDER BY a"),
                         [(SECRET,), ("linked",), ("new",)])
        self.assertEqual(self.client.rows("INSERT INTO avro VALUES (7); FROM avro"), [(7,)])
        self.assertEqual(self.client.rows("SELECT in_java('java.lang.Math', 'abs', -2), in_cpp('13812345678')"),
                         [("2", "138****5678")])


class ReadOnly(GuardTest):
    def files(self) -> dict[Path, bytes | None]:
        return {path: path.read_bytes() if path.is_file() else None for path in self.folder.rglob("*")}

    def test_only_the_session_changes(self) -> None:
        self.file("open/a.csv", "1\n")
        self.as_owner("""CREATE TABLE t AS SELECT 1 AS a; CREATE VIEW v AS FROM t; CREATE DATABASE d;
                         CREATE TABLE f USING csv LOCATION 'open/f' AS FROM t; CREATE FUNCTION one() RETURN 1""")
        self.serve("--read-only", "--allow-path", "open")
        self.client = self.connect()
        before = self.files()
        self.client.rows("""DROP TABLE IF EXISTS own; CREATE TEMPORARY TABLE own AS FROM t; INSERT INTO own FROM f;
            UPDATE own SET a = 2; CREATE TEMPORARY VIEW w AS FROM own; CREATE TEMPORARY FUNCTION two() RETURN 2;
            CREATE TEMPORARY TABLE files (a INT) LOCATION 'open/f' TBLPROPERTIES ('external.table.purge' = 'true')""")
        self.refuse("INSERT INTO t VALUES (1)", "INSERT OVERWRITE f VALUES (2)", "UPDATE t SET a = 2", "DELETE FROM t",
                    "MERGE INTO t USING own ON false WHEN NOT MATCHED THEN INSERT *", "TRUNCATE TABLE t",
                    "DROP TABLE t",
                    "DROP VIEW v", "DROP FUNCTION one", "DROP DATABASE d", "CREATE DATABASE e",
                    "CREATE TABLE u (a INT)",
                    "CREATE VIEW u AS SELECT 1", "CREATE FUNCTION u() RETURN 1", "ALTER TABLE t RENAME TO u",
                    "ALTER TABLE t COMPACT 'major'", "MSCK REPAIR TABLE f", "ALTER DATABASE d SET LOCATION 'open'",
                    "LOAD DATA INPATH 'open/a.csv' INTO TABLE own", "INSERT OVERWRITE DIRECTORY 'open/new' SELECT 1",
                    "FROM t INSERT INTO own SELECT a INSERT INTO t SELECT a", "EXECUTE IMMEDIATE 'DROP TABLE t'",
                    "BEGIN DROP TABLE t; END", "INSERT INTO files VALUES (1)", "TRUNCATE TABLE files",
                    "DROP TABLE files",
                    "CREATE TEMPORARY TABLE u USING csv LOCATION 'open/u' AS SELECT 1",
                    "CREATE TEMPORARY TABLE u (a INT) LOCATION 'open/u' TBLPROPERTIES ('external' = 'false')",
                    state="25006")
        self.client.rows("EXPLAIN ANALYZE DELETE FROM t")
        self.assertEqual(self.client.rows("SELECT sum(a) + one() + two() FROM w"), [(7,)])
        self.assertEqual(self.files(), before)


if __name__ == "__main__":
    unittest.main()
