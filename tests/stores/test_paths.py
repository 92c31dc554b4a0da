"""What a path means under osmia.hdfs.root, and the settings that Hadoop's own files give."""

from clients import Bucket
from mock_s3 import MockS3
from mock_server import MockServer
from store_cases import ProgramOnStore


def site(properties, more=""):
    entries = (f"<property><name>{key}</name><value>{value}</value></property>\n" for key, value in properties.items())
    return f'<?xml version="1.0"?>\n<configuration>\n{"".join(entries)}{more}</configuration>'


class WithFiles(ProgramOnStore):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(MockServer(MockS3()))
        self.store = Bucket(self.server.port, "data")

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text)


class LocalRoot(WithFiles):
    def setUp(self):
        super().setUp()
        self.write("root/data/t/rows", "1\x01local\n")
        self.settings = self.store.settings | {"osmia.hdfs.root": "root", "fs.defaultFS": "s3a://data",
                                               "fs.s3a.assumed.role.arn": "unused"}
        self.server.requests.clear()

    def tearDown(self):
        self.assertEqual(self.server.requests, [])

    def test_every_scheme_lies_under_it(self):
        for path in ("hdfs://any:8020/data/t", "viewfs://any/data/t", "dbfs:/data/t", "/data/t", "s3://data/t",
                     "s3a://data/t/", "s3n://id:a/b@data/t", "OSS://data/t", "hdfs:///../../data/t", "s3://data/../t"):
            self.assertEqual(self.rows(f"SELECT count(*) FROM text.`{path}`"), ["1"], path)

    def test_a_bucket_needs_a_name(self):
        for path in ("s3:///t", "s3://../t", "s3:/data/t"):
            self.assertIn("must name its bucket", self.error(f"SELECT * FROM text.`{path}`"))

    def test_the_root_of_a_bucket_is_not_overwritten(self):
        self.rows("CREATE EXTERNAL TABLE whole (a INT) LOCATION 's3a://data/'", "-w", "warehouse")
        for statement in ("INSERT OVERWRITE DIRECTORY 's3://data' SELECT 1", "INSERT OVERWRITE TABLE whole SELECT 1"):
            self.assertIn("root of a bucket", self.error(statement, "-w", "warehouse"))
        self.assertIn("osmia.hdfs.root", self.error("INSERT OVERWRITE DIRECTORY 'dbfs:/' SELECT 1"))
        self.assertEqual(self.rows(self.table() + "TABLE t"), ["1\tlocal"])

    def test_a_table_that_was_declared_without_it_stays_off_the_network(self):
        self.assertIn("no path uses the network",
                      self.error(f"RESET osmia.hdfs.root; {self.table()} SET osmia.hdfs.root=root; TABLE t"))


class Undescribed(WithFiles):
    def test_a_remote_path_names_the_settings(self):
        for path, named in {"hdfs:///a": "fs.defaultFS", "s3://data/a": "fs.s3a.access.key",
                            "oss://data/a": "fs.s3a.endpoint", "viewfs://c/a": "osmia.hdfs.root",
                            "dbfs:/a": "osmia.hdfs.root", "gs://data/a": "`gs:` are not supported"}.items():
            self.assertIn(named, self.error(f"CREATE EXTERNAL TABLE t (a INT) LOCATION '{path}'"))


class SiteFiles(WithFiles):
    def values(self, *keys, before=""):
        return [row.split("\t")[1] for row in self.rows(before + "".join(f"SET {key};" for key in keys))]

    def test_they_describe_a_store_only_when_asked_for(self):
        self.store.put("t/a", b"1\x01remote\n")
        self.write("conf/core-site.xml", site(self.store.settings | {"fs.defaultFS": "s3a://data"}))
        self.environment["HADOOP_CONF_DIR"] = "conf"
        self.assertIn("needs fs.s3a.access.key", self.error(self.table()))
        self.settings["osmia.hadoop.conf"] = "conf"
        self.assertEqual(self.rows("CREATE TABLE t (a INT, b STRING) LOCATION '/t'; TABLE t"), ["1\tremote"])
        self.assertEqual(self.values("fs.s3a.secret.key", "fs.s3a.access.key"), ["********"] * 2)

    def test_precedence_and_references(self):
        self.write("a/core-site.xml", site(
            {"x": "core", "y": "core", "ref": "${x}/${env.HADOOP_USER_NAME}/${env.NONE:-${y}}/${none}",
             "loop": "${loop}"},
            """<property><name> fixed </name><value>a<!-- b -->&amp;c</value><final>true</final></property>
               <xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="more.xml"/>"""))
        self.write("a/more.xml", site({"included": "yes"}))
        self.write("b/core-site.xml", site({"y": "hidden"}))
        self.write("b/hive-site.xml", site({"x": "hive", "fixed": "changed"}))
        self.settings["osmia.hadoop.conf"] = "a:b"
        self.assertEqual(self.values("x", "y", "fixed", "included", "ref", "loop"),
                         ["hive", "core", "a&c", "yes", "hive/etl/core/${none}", "${loop}"])
        self.assertEqual(self.values("x", "ref", before="SET x=set;"), ["set", "set/etl/core/${none}"])
        self.assertEqual(self.values("x", before="SET x=set; RESET x;"), ["hive"])
        self.assertEqual(self.values("x", before="RESET osmia.hadoop.conf;"), ["<undefined>"])

    def test_keys_that_set_would_refuse(self):
        self.write("conf/hive-site.xml", site({
            "hive.metastore.warehouse.dir": "/warehouse", "hadoop.security.authentication": "kerberos",
            "hive.exec.default.partition.name": "none", "hive.exec.drop.ignorenonexistent": "false"}))
        self.settings["osmia.hadoop.conf"] = "conf"
        output, errors = self.finish(self.start("SELECT 1"))
        self.assertEqual(output, "1\n")
        self.assertRegex(errors, "do not hold: `hive.exec.default.partition.name`\n")
        self.assertIn("none", self.error("DROP TABLE none"))

    def test_a_bad_file_or_folder_is_named(self):
        self.write("cut/core-site.xml", "<configuration>\n<property>\n</configuration>")
        self.write("circle/core-site.xml", site({}, '<include href="core-site.xml"/>'))
        for folder, cause in {"cut": "core-site.xml` is not valid XML, in line 3",
                              "none": "none`, which is not a folder", "circle": "includes itself"}.items():
            self.assertIn(cause, self.error(f"SET osmia.hadoop.conf={folder}"))
