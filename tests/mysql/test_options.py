"""Spark's JDBC options and the drivers' properties: each is honoured or refused."""

from server import ServerTest, literal


class OptionTest(ServerTest):
    def read(self, table: str, options: str, columns: str = "*") -> str:
        return self.osmia(self.view(table, ", " + options) + f"SELECT {columns} FROM t")

    def test_urls_that_people_write_work(self) -> None:
        self.mysql("CREATE TABLE w (s text, seen datetime); INSERT INTO w VALUES ('茶😀', '2024-01-01 08:00')")
        for properties in ("useUnicode=true&characterEncoding=utf8&useSSL=false&serverTimezone=GMT%2B8"
                           "&allowPublicKeyRetrieval=true&rewriteBatchedStatements=true&autoReconnect=true",
                           "characterEncoding=GBK&zeroDateTimeBehavior=convertToNull&serverTimezone=Asia/Shanghai"
                           "&useLegacyDatetimeCode=false&allowMultiQueries=true&createDatabaseIfNotExist=true"):
            script = f"""CREATE TEMPORARY VIEW t USING jdbc OPTIONS (url '{self.url()}?{properties}',
                user 'app', dbtable 'w', driver 'com.mysql.cj.jdbc.Driver', partitionColumn 'seen', numPartitions 2,
                lowerBound '2030-01-01', upperBound '2031-01-01', fetchsize 100, truncate true); SELECT * FROM t"""
            self.assertEqual(self.osmia(script), "茶😀\t2024-01-01 00:00:00\n")

    def test_the_connections_time_zone_moves_timestamps_and_not_dates(self) -> None:
        self.mysql("""CREATE TABLE z (clock datetime, instant timestamp NULL, day date);
            INSERT INTO z VALUES ('2024-01-01 08:00', '2024-01-01 08:00', '2024-01-01')""")
        self.environment["TZ"] = "Asia/Tokyo"
        for options, hours in (("connectionTimeZone 'LOCAL'", "8\t8"), ("serverTimezone 'UTC'", "17\t17"),
                               ("connectionTimeZone 'SERVER'", "17\t17"), ("connectionTimeZone '+08:00'", "9\t9"),
                               ("serverTimezone 'UTC', preserveInstants false", "8\t8"),
                               ("serverTimezone 'GMT+8', forceConnectionTimeZoneToSession true", "9\t17"),
                               ("connectionTimeZone 'SERVER', sessionVariables 'time_zone=\"+02:00\"'", "15\t17")):
            self.assertEqual(self.read("z", options, "hour(clock), hour(instant), day"), hours + "\t2024-01-01\n")
        self.osmia(self.view("z", ", serverTimezone 'UTC'")
                   + "INSERT OVERWRITE t VALUES ('2024-01-01 08:00', '2024-01-01 08:00', '2024-01-01')")
        self.assertEqual(self.mysql("SELECT * FROM z"), "2023-12-31 23:00:00\t2023-12-31 23:00:00\t2024-01-01\n")
        self.assertIn("serverTimezone", self.error(self.view("z", ", serverTimezone 'Mars'")))

    def test_the_session_is_set_up_as_asked(self) -> None:
        variables = literal("group_concat_max_len=5;@tag='a,b;c',character_set_results=latin1")
        self.assertEqual(self.read("(SELECT @@group_concat_max_len AS n, @tag AS a, @b AS b, '茶😀' AS c) q",
                                   f"sessionVariables {variables}, sessionInitStatement 'SET NAMES gbk, @b = \"7\"'",
                                   "n, a, string(b), c"), "5\ta,b;c\t7\t茶😀\n")
        self.assertEqual(self.read("(SELECT 'a' = 'A' AS same) q", "connectionCollation 'utf8mb4_bin'"), "0\n")
        self.assertEqual(self.read("(SELECT * FROM c) q", "prepareQuery 'WITH c AS (SELECT 4 AS n)'"), "4\n")

    def test_a_write_is_strict_unless_that_is_turned_off(self) -> None:
        self.mysql("CREATE TABLE w (s varchar(2))")
        lax, insert = ", sessionVariables 'sql_mode=\"\"'", "INSERT INTO t VALUES ('abc')"
        self.assertIn("too long", self.error(self.view("w", lax) + insert))
        self.osmia(self.view("w", lax + ", jdbcCompliantTruncation false") + insert)
        self.assertEqual(self.mysql("SELECT * FROM w"), "ab\n")

    def test_types_are_read_as_asked(self) -> None:
        self.mysql("""SET sql_mode = ''; CREATE TABLE k (id int, price decimal(9,3), bits bit(8), made year, day date);
            INSERT INTO k VALUES (7, 1.255, 5, 2024, '0000-00-00')""")
        self.assertEqual(self.read("k", "customSchema 'ID STRING, price DECIMAL(5,2), bits BINARY, other INT'",
                                   "typeof(id), price, hex(bits), made, day"), "string\t1.26\t05\t2024\tNULL\n")
        self.assertEqual(self.read("k", "yearIsDateType true, zeroDateTimeBehavior 'round'", "made, day"),
                         "2024-01-01\t0001-01-01\n")
        refusing = self.view("k", ", zeroDateTimeBehavior 'EXCEPTION'")
        self.assertIn("0000-00-00", self.error(refusing + "SELECT * FROM t"))

    def test_a_table_is_made_as_asked(self) -> None:
        options = ", createTableColumnTypes 'Name VARCHAR(9), `n` DECIMAL(5, 1), s STRING', tableComment 'it\\'s'"
        self.osmia(f"CREATE TABLE c {self.using('c', options)} AS SELECT 'a' AS name, 1 AS n, 2 AS s")
        self.assertRegex(self.mysql("SHOW CREATE TABLE c"),
                         r"(?s)`name` varchar\(9\).*`n` decimal\(5,1\).*`s` longtext.*COMMENT='it''s'")
        self.assertIn("`n`", self.error(f"CREATE TABLE d {self.using('d', options)} AS SELECT 'a' AS name, 2 AS s"))

    def test_what_is_not_honoured_is_refused_by_name(self) -> None:
        for key, value in (("maxRows", "5"), ("trustCertificateKeyStorePassword", "s3cr3t"), ("sslMode", "VERIFY"),
                           ("socksProxyHost", "127.0.0.1"), ("padCharsWithSpace", "true"),
                           ("preferTimestampNTZ", "true")):
            in_url = f"CREATE TABLE t USING jdbc OPTIONS (url '{self.url()}?{key}={value}', dbtable 'w')"
            for script in (self.view("w", f", {key} '{value}'"), in_url):
                self.assertIn(f"`{key.lower()}`", self.error(script).lower())

    def test_a_stored_table_with_a_refused_option_can_be_mended_or_dropped(self) -> None:
        self.mysql("CREATE TABLE w (n int); INSERT INTO w VALUES (1)")
        self.osmia(f"CREATE TABLE a {self.using('w')}; ALTER TABLE a SET TBLPROPERTIES ('maxRows' = '5')")
        self.assertIn("`maxRows`", self.error("SELECT * FROM a"))
        self.assertIn("maxrows", self.osmia("SHOW TABLES; DESCRIBE EXTENDED a; SHOW CREATE TABLE a").lower())
        self.assertEqual(self.osmia("""ALTER TABLE a RENAME TO b; ALTER TABLE b UNSET TBLPROPERTIES ('maxRows');
            SELECT * FROM b; ALTER TABLE b SET TBLPROPERTIES ('url' = '%'); DROP TABLE b; SHOW TABLES"""), "1\n")
