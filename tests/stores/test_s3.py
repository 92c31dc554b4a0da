"""S3 against a mock: its settings, what it costs in requests, and every way in which it can fail."""

import base64
import gzip
import itertools
import random
import signal
import threading
import time

from clients import ACCESS_KEY, LOOPBACK, PATIENCE_SECONDS, SECRET_KEY, Bucket
from mock_s3 import MockS3, Object, s3_error
from mock_server import HANG_UP, MockServer, Response, refusing_socket
from store_cases import DIGEST, MANY_ROWS, Every, ProgramOnStore, wait_until

COUNT = "SELECT count(*) FROM t"


class OnMockS3(ProgramOnStore):
    def setUp(self):
        super().setUp()
        self.s3 = MockS3()
        self.server = self.enterContext(MockServer(self.s3))
        self.use(Bucket(self.server.port, "data"))
        self.objects = self.s3.buckets["data"]
        self.settings |= {"fs.s3a.retry.interval": "1ms", "fs.s3a.retry.limit": "3", "fs.s3a.multipart.size": "5M"}

    def reads(self, key):
        return [r for r in self.server.requests if r.method == "GET" and r.path.startswith(f"/data/{key}")]


class Statements(OnMockS3, Every.Store):
    pass


class Listings(OnMockS3):
    def test_pages_and_markers(self):
        self.settings["fs.s3a.paging.maximum"] = "3"
        for key in ["t/", "t/sub/", "t/sub_$folder$", "t/sub", "t_$folder$", "t"]:
            self.objects[key] = Object(b"")
        for key in [f"t/{n}" for n in range(10)] + ["t/sub/deep"] + [f"t-{n}" for n in range(40)]:
            self.objects[key] = Object(b"1\n")
        self.assertEqual(self.rows(self.table() + COUNT), ["11"])
        self.assertTrue(any("continuation-token" in request.query for request in self.server.requests))

    def test_a_file_with_the_name_of_a_folder_hides_no_rows(self):
        self.objects.update({"t/a": Object(b"1\n"), "t/a/b": Object(b"2\n")})
        self.assertIn("`s3://data/t/a` is both a file and a folder", self.error(self.table() + COUNT))

    def test_a_policy_that_allows_only_the_folder(self):
        self.store.put("t/a", b"1\n")
        self.server.fault = lambda r: None if r.query.get("prefix", "t/").startswith("t/") else s3_error(403, "Denied")
        self.assertEqual(self.rows(self.table() + COUNT), ["1"])

    def test_a_listing_that_is_cut_short_is_an_error(self):
        for body in (b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>", b"<ListBucketResult><Con",
                     b"<html>Welcome</html>", b""):
            self.server.fault = lambda request: Response(body=body)
            self.assertRegex(self.error(self.table() + COUNT), "cannot .* `s3://data/t`")

    def test_a_missing_bucket(self):
        for statement in ("SELECT * FROM csv.`s3://none/a`", "INSERT OVERWRITE DIRECTORY 's3n://none/a' SELECT 1"):
            self.assertRegex(self.error(statement), "`s3://none.*the bucket `none` does not exist")


class Requests(OnMockS3):
    def test_a_footer_is_one_request(self):
        table = self.table("STORED AS PARQUET")
        self.rows(f"{table} INSERT INTO t {MANY_ROWS}", "--threads", "1")
        self.server.requests.clear()
        self.assertEqual(len(self.rows("DESCRIBE SELECT * FROM parquet.`s3://data/t`")), 2)
        self.assertEqual(len(self.reads("t/")), 1)

    def test_a_gzip_stream_comes_in_large_blocks(self):
        lines = base64.encodebytes(random.Random(1).randbytes(57 * 150000))
        self.store.put("t/rows.gz", gzip.compress(lines, 1))
        self.assertEqual(self.rows(self.table() + COUNT), ["150000"])
        self.assertLessEqual(len(self.reads("t/rows.gz")), 6)

    def test_a_range_of_text_comes_in_one_request(self):
        self.store.put("t/rows.txt", b"".join(b"%d\x01%090d\n" % (row, row) for row in range(150000)))
        self.assertEqual(self.rows(self.table() + "SELECT count(*), sum(id) FROM t"), ["150000\t11249925000"])
        # Four ranges, a look for the line end between each two, and one at the start of the file.
        self.assertLessEqual(len(self.reads("t/rows.txt")), 8)

    def test_statements_share_a_connection(self):
        self.server.requests.clear()
        self.rows(self.table() + f"{COUNT}; {COUNT}; {COUNT}")
        self.assertEqual(len({request.client_port for request in self.server.requests}), 1)

    def test_parts_are_sent_at_once(self):
        second_has_come = threading.Event()

        def hold_first_part(request):
            if request.query.get("partNumber") == "2":
                second_has_come.set()
            if request.query.get("partNumber") == "1" and not second_has_come.wait(PATIENCE_SECONDS / 2):
                return s3_error(400, "PartsCameInTurn")

        self.server.fault = hold_first_part
        self.rows(f"{self.table()} INSERT INTO t {MANY_ROWS}", "--threads", "1")
        self.assertTrue(second_has_come.is_set())

    def test_many_partitions_in_little_memory(self):
        table = self.table("PARTITIONED BY (p INT)")
        rows = "SELECT id, repeat(md5(cast(id AS STRING)), 16) AS s FROM range(50000)"
        self.assertEqual(self.rows(f"""SET osmia.memory.limit=64MB; {table}
            INSERT INTO t PARTITION (p) SELECT *, id % 7 FROM ({rows}); {DIGEST} t"""), self.rows(f"{DIGEST} ({rows})"))


class Faults(OnMockS3):
    def setUp(self):
        super().setUp()
        self.store.put("t/old", b"1\x01old\n")

    def assert_old_rows_stay(self):
        self.server.fault = lambda request: None
        self.assertEqual(self.rows(self.table() + "TABLE t"), ["1\told"])

    def test_every_request_may_fail_or_lose_its_answer(self):
        self.settings["fs.s3a.retry.limit"] = "30"
        chance = random.Random(1)

        def unreliable(request):
            kind = chance.randrange(10)
            if kind == 0:
                return s3_error(503, "SlowDown")
            if kind == 1:
                self.s3(request)
                return HANG_UP
            if kind == 2 and request.method == "GET":
                response = self.s3(request)
                response.is_cut = True
                return response
            if kind == 3 and ("x-amz-copy-source" in request.headers or request.method == "POST"):
                return s3_error(200, "InternalError")

        self.server.fault = unreliable
        self.assertEqual(self.rows(f"{self.table()} INSERT OVERWRITE TABLE t {MANY_ROWS}; {DIGEST} t"),
                         self.rows(f"{DIGEST} ({MANY_ROWS}) AS r(id, s)"))

    def test_an_upload_whose_completion_is_not_answered(self):
        completions = itertools.count()

        def lose_answer(request):
            if request.method == "POST" and "uploadId" in request.query and next(completions) == 0:
                self.s3(request)
                return HANG_UP

        self.server.fault = lose_answer
        self.assertEqual(self.rows(f"{self.table()} INSERT INTO t {MANY_ROWS}; {COUNT}", "--threads", "1"), ["100001"])

    def test_a_server_that_dies_in_a_read(self):
        def cut(request):
            response = self.s3(request)
            response.is_cut = "range" in request.headers
            return response

        self.server.fault = cut
        self.assertRegex(self.error(self.table() + "TABLE t"),
                         f"cannot read `s3://data/t/old`: {self.server.address}: .*tried 4 times")

    def test_a_server_that_dies_at_any_step_of_a_write(self):
        """The lock that it is left with is made to look old."""
        outcomes = []
        for step in itertools.count():
            self.objects.clear()
            self.objects["t/old"] = Object(b"1\x01old\n")
            self.server.requests.clear()
            self.server.fault = lambda request: HANG_UP if len(self.server.requests) > step else None
            process = self.start(self.table() + "INSERT OVERWRITE TABLE t VALUES (2, 'new')")
            errors = process.communicate(timeout=PATIENCE_SECONDS)[1]
            if len(self.server.requests) <= step:
                break
            self.server.fault = lambda request: None
            for key in self.objects:
                self.objects[key].modified -= 60 * ("osmia-lock" in key)
            before, after = self.rows(self.table() + """SELECT collect_list(s) FROM t; INSERT INTO t VALUES (3, 'z');
                                                        SELECT sort_array(collect_list(s)) FROM t""")
            self.assertIn((before, after), [('["old"]', '["old","z"]'), ('["new"]', '["new","z"]')], step)
            self.assertTrue("s3://data" in errors or not process.returncode, errors)
            self.assertTrue(before == '["old"]' and process.returncode or before == '["new"]'
                            and (not process.returncode or "is committed" in errors), errors)
            outcomes.append(before)
        self.assertEqual([outcome for outcome, _ in itertools.groupby(outcomes)], ['["old"]', '["new"]'])

    def test_a_part_that_fails_aborts_the_upload(self):
        self.server.fault = lambda request: HANG_UP if request.query.get("partNumber") == "2" else None
        self.assertIn("cannot write `s3://data/t/",
                      self.error(f"{self.table()} INSERT OVERWRITE TABLE t {MANY_ROWS}", "--threads", "1"))
        self.assertEqual(self.s3.uploads, {})
        self.assert_old_rows_stay()

    def test_a_file_that_is_replaced_or_deleted_in_a_read(self):
        for successor, cause in ((b"2\n" * 500000, "changed"), (b"2\n", "changed"), (None, "deleted")):
            self.objects["t/old"] = Object(b"1\n" * 500000)
            self.server.requests.clear()

            def replace(request):
                if len(self.reads("t/old")) == 2 and self.objects.pop("t/old", None) and successor:
                    self.objects["t/old"] = Object(successor)

            self.server.fault = replace
            self.assertRegex(self.error(self.table() + "SELECT sum(id) FROM t"), f"`s3://data/t/old`: it .*{cause}")

    def test_a_server_that_ignores_ranges(self):
        self.store.put("t/old", b"1\n" * 500000)
        self.server.fault = lambda r: Response(body=self.objects["t/old"].content) if "range" in r.headers else None
        self.assertRegex(self.error(self.table() + "TABLE t"), "`s3://data/t/old`.*more bytes than were asked for")

    def test_nothing_listens(self):
        port = self.enterContext(refusing_socket()).getsockname()[1]
        self.settings["fs.s3a.endpoint"] = f"http://{LOOPBACK}:{port}"
        self.assertRegex(self.error(self.table() + COUNT), f"`s3://data/t`: {LOOPBACK}:{port}: .*connect")

    def stall(self):
        released = threading.Event()
        self.addCleanup(released.set)
        self.server.fault = lambda request: released.wait() and HANG_UP

    def test_a_server_that_stalls_times_out(self):
        self.stall()
        self.settings |= {"fs.s3a.connection.timeout": "100ms", "fs.s3a.retry.limit": "0"}
        self.assertRegex(self.error(self.table() + COUNT), "`s3://data/t`.*no answer for 100 ms")

    def test_ctrl_c_ends_a_stall_and_a_back_off(self):
        self.settings |= {"fs.s3a.connection.timeout": "1h", "fs.s3a.retry.interval": "1h"}
        self.stall()
        for fault in (self.server.fault, lambda request: s3_error(503, "SlowDown")):
            self.server.requests.clear()
            self.server.fault = fault
            process = self.start(self.table() + "INSERT INTO t VALUES (2, 'new')")
            wait_until(lambda: self.server.requests)
            process.send_signal(signal.SIGINT)
            self.finish(process, 130)
        self.assert_old_rows_stay()


class Locks(OnMockS3):
    def locks(self):
        return [key for key in list(self.objects) if key.endswith(".osmia-lock")]

    def test_a_lock_is_renewed_and_waited_for_and_once_stale_is_broken(self):
        released = threading.Event()
        self.addCleanup(released.set)
        self.server.fault = lambda r: (released.wait() and HANG_UP
                                       if "osmia-new" in r.headers.get("x-amz-copy-source", "") else None)
        holder = self.start(self.table() + "INSERT INTO t VALUES (1, 'first')")
        wait_until(lambda: any("if-match" in request.headers for request in list(self.server.requests)))
        holder.kill()
        holder.wait()
        released.set()
        self.server.fault = lambda request: None
        (lock,) = self.locks()

        self.server.requests.clear()
        waiter = self.start(self.table() + "INSERT INTO t VALUES (2, 'second'); SELECT s FROM t ORDER BY id")
        wait_until(lambda: sum(request.path.endswith(lock) for request in list(self.server.requests)) > 3)
        self.assertIsNone(waiter.poll())
        self.objects[lock].modified = int(time.time()) - 32
        self.assertEqual(self.finish(waiter)[0], "first\nsecond\n")
        self.assertEqual(self.locks(), [])

    def test_a_writer_that_has_lost_its_lock_changes_no_more(self):
        def take_lock_away(request):
            if "osmia-new" in request.headers.get("x-amz-copy-source", ""):
                (lock,) = self.locks()
                self.objects[lock] = Object(b"somebody else's!")
                seen = len(self.reads(lock))
                wait_until(lambda: len(self.reads(lock)) > seen)
                time.sleep(1)  # For the writer to take in what it has read.

        self.server.fault = take_lock_away
        self.assertRegex(self.error(self.table() + "INSERT INTO t VALUES (1, 'a')"), "(?s)is lost.*is committed")
        self.assertEqual([self.objects[lock].content for lock in self.locks()], [b"somebody else's!"])


class Settings(OnMockS3):
    def setUp(self):
        super().setUp()
        self.store.put("t/a", b"1\n")
        self.server.requests.clear()

    def assert_reads(self):
        self.assertEqual(self.rows(self.table() + COUNT), ["1"])

    def forget_keys(self):
        del self.settings["fs.s3a.access.key"], self.settings["fs.s3a.secret.key"]

    def write_aws_file(self, name, text):
        (self.folder / ".aws").mkdir(exist_ok=True)
        (self.folder / ".aws" / name).write_text(text)

    def test_without_keys_nothing_is_contacted(self):
        self.forget_keys()
        self.assertRegex(self.error(self.table()), "needs fs.s3a.access.key .* or osmia.hdfs.root")
        self.settings["fs.s3a.aws.credentials.provider"] = "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"
        self.assertIn("needs fs.s3a.access.key", self.error(self.table() + COUNT))
        self.assertEqual(self.server.requests, [])

    def test_keys_from_the_environment(self):
        self.forget_keys()
        self.environment |= {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
                             "AWS_SESSION_TOKEN": "t0ken"}
        self.assert_reads()
        self.assertEqual(self.server.requests[0].headers["x-amz-security-token"], "t0ken")

    def test_keys_and_region_from_a_profile(self):
        self.forget_keys()
        self.s3.region = "eu-west-1"
        self.environment["AWS_PROFILE"] = "job"
        self.write_aws_file("config", "[default]\nregion = us-west-2\n[profile job]\nregion = eu-west-1 # Dublin\n")
        self.write_aws_file("credentials", f"[job]\r\naws_access_key_id={ACCESS_KEY}\r\n"
                                           f"aws_secret_access_key = {SECRET_KEY}\r\n[other]\naws_access_key_id=x\n")
        self.assert_reads()
        self.assertIn("/eu-west-1/", self.server.requests[0].headers["authorization"])
        self.write_aws_file("config", "[profile job]\nrole_arn = arn:aws:iam::1:role/r\n")
        self.assertIn("`role_arn` in the AWS profile is not supported", self.error(self.table() + COUNT))

    def test_a_bucket_has_settings_of_its_own(self):
        self.settings |= {"fs.s3a.secret.key": "wrong", "fs.s3a.bucket.data.secret.key": SECRET_KEY}
        self.assert_reads()

    def test_anonymous_requests(self):
        self.s3.is_public = True
        self.settings["fs.s3a.aws.credentials.provider"] = "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"
        self.assert_reads()
        self.assertFalse(any("authorization" in request.headers for request in self.server.requests))

    def test_a_wrong_key_is_not_shown(self):
        self.settings |= {"fs.s3a.secret.key": "other-s3cr3t", "fs.s3a.session.token": "t0ken"}
        self.assertRegex(self.error(self.table() + COUNT), "`s3://data/t`.*SignatureDoesNotMatch")
        self.settings["fs.s3a.access.key"] = "other-k3y"
        self.assertRegex(self.error(self.table() + COUNT), "`s3://data/t`.*InvalidAccessKeyId")
        self.assertIn("fs.s3a.session.token\t********", self.rows("SET"))

    def test_keys_in_a_path_or_endpoint_are_refused_unseen(self):
        self.assertIn("cannot hold", self.error("SELECT * FROM csv.`s3a://id:a/s3cr3t@data/t`"))
        self.settings["fs.s3a.endpoint"] = f"http://id:s3cr3t@{self.server.address}"
        self.assertIn("fs.s3a.endpoint must be a host", self.error(self.table() + COUNT))

    def test_the_region_of_the_bucket_is_followed(self):
        self.s3.region = "ap-south-1"
        self.assert_reads()

    def test_a_redirect_to_another_host_is_not_followed(self):
        other = self.enterContext(MockServer(self.s3))
        self.server.fault = lambda r: Response(307, headers={"Location": f"http://{other.address}{r.target}"})
        self.assertIn("status 307", self.error(self.table() + COUNT))
        self.assertEqual(other.requests, [])

    def test_only_the_proxy_in_the_settings_is_used(self):
        proxy = self.enterContext(MockServer(self.s3))
        self.environment["http_proxy"] = f"http://{proxy.address}"
        self.assert_reads()
        self.assertEqual(proxy.requests, [])
        self.server.requests.clear()
        self.settings |= {"fs.s3a.proxy.host": LOOPBACK, "fs.s3a.proxy.port": str(proxy.port)}
        self.assert_reads()
        self.assertEqual(self.server.requests, [])

    def test_encryption_acl_and_storage_class_reach_every_new_file(self):
        self.objects.clear()
        self.settings |= {"fs.s3a.server-side-encryption-algorithm": "SSE-KMS", "fs.s3a.encryption.key": "alias/a",
                          "fs.s3a.acl.default": "BucketOwnerFullControl", "fs.s3a.multipart.threshold": "6M",
                          "fs.s3a.create.storage.class": "intelligent_tiering"}
        self.rows(f"{self.table()} INSERT INTO t VALUES (1, 'a'); INSERT INTO t {MANY_ROWS}", "--threads", "1")
        wanted = {"x-amz-server-side-encryption": "aws:kms", "x-amz-server-side-encryption-aws-kms-key-id": "alias/a",
                  "x-amz-acl": "bucket-owner-full-control", "x-amz-storage-class": "INTELLIGENT_TIERING"}
        self.assertEqual(len(self.files()), 2)
        for request in self.server.requests:
            if "uploads" in request.query or (request.method == "PUT" and not request.query):
                self.assertLessEqual(wanted.items(), request.headers.items(), request.target)

    def test_what_is_not_done_is_refused_before_any_request(self):
        for key, value in {"encryption.algorithm": "CSE-KMS", "assumed.role.arn": "arn:aws:iam::1:role/r",
                           "aws.credentials.provider": "org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider",
                           "security.credential.provider.path": "jceks://file/a", "acl.default": "Friends",
                           "signing-algorithm": "S3SignerType", "multipart.size": "big"}.items():
            for prefix in ("fs.s3a.", "fs.s3a.bucket.data."):
                self.assertIn(f"`fs.s3a.{key}`", self.error(f"SET {prefix}{key}={value}; {self.table()} {COUNT}"))
        self.assertEqual(self.server.requests, [])

    def serve_tls(self, *certificate):
        server = self.enterContext(MockServer(self.s3, self.certificate(*certificate)))
        self.settings["fs.s3a.endpoint"] = server.address
        return server

    def test_tls_is_verified(self):
        server = self.serve_tls("store")
        self.assertRegex(self.error(self.table() + COUNT), "(?s)certificate.*osmia.tls.ca.file")
        self.assertEqual(server.requests, [])
        self.environment["AWS_CA_BUNDLE"] = "store.pem"
        self.assert_reads()
        # A connection that was verified under other terms is not used again.
        self.certificate("stranger")
        self.assertIn("certificate", self.error(f"{self.table()} {COUNT}; SET osmia.tls.ca.file=stranger.pem; {COUNT}"))

    def test_a_certificate_for_another_host(self):
        server = self.serve_tls("other", "DNS:other.invalid")
        self.settings["osmia.tls.ca.file"] = "other.pem"
        self.assertIn("certificate", self.error(self.table() + COUNT))
        self.assertEqual(server.requests, [])

    def test_a_customers_key_goes_only_over_tls(self):
        key = base64.b64encode(bytes(range(32))).decode()
        self.settings |= {"fs.s3a.encryption.algorithm": "SSE-C", "fs.s3a.encryption.key": key}
        self.assertIn("needs https", self.error(self.table() + COUNT))
        server = self.serve_tls("store")
        self.settings["osmia.tls.ca.file"] = "store.pem"
        self.assertEqual(self.rows(f"{self.table()} INSERT INTO t VALUES (2, 'b'); {COUNT}"), ["2"])
        sent = {r.headers.get("x-amz-server-side-encryption-customer-key") for r in server.requests
                if r.method != "DELETE" and not r.query}
        self.assertEqual(sent, {key})
