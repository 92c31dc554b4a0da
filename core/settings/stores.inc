// S3 and HDFS. SET takes any value, because a script with these settings may still run wholly under osmia.hdfs.root.
// They are checked when a store is first used.

{Session, "fs.s3a.*", kAnyValue},
{Session, "fs.defaultFS", kAnyValue},
{Session, "fs.default.name", kAnyValue},
{Session, "fs.permissions.umask-mode", kAnyValue},
{Session, "dfs.*", kAnyValue},
{Session, "hadoop.security.authentication", kAnyValue},

// Who is asking.
{S3, "fs.s3a.assumed.role.arn", kNoValue, {}, "Assume the role first, and give its keys and fs.s3a.session.token."},
{S3, "fs.s3a.security.credential.provider.path", kNoValue, {}, "Give the keys in fs.s3a.access.key and fs.s3a.secret.key."},
{S3, "fs.s3a.delegation.token.binding", kNoValue},
{S3, "fs.s3a.signing-algorithm", "AWSS3V4SignerType|AWS4SignerType|S3V4SignerType"},
{S3, "fs.s3a.custom.signers", kNoValue},
{S3, "fs.s3a.access.grants.enabled", "false"},
{Hdfs, "hadoop.security.authentication", "simple", {}, "Kerberos is not supported."},
{Hdfs, "dfs.webhdfs.oauth2.enabled", "false"},

// By which way.
{S3, "fs.s3a.accesspoint.arn", kNoValue},
{S3, "fs.s3a.accesspoint.required", "false"},
{S3, "fs.s3a.endpoint.fips", "false", {}, "Name the FIPS endpoint in fs.s3a.endpoint."},
{Hdfs, "dfs.http.policy", "HTTP_ONLY|HTTPS_ONLY|HTTP_AND_HTTPS"},
{Hdfs, "dfs.webhdfs.enabled", "true", {}, "Osmia reaches HDFS over WebHDFS."},
{Hdfs, "dfs.client.https.need-auth", "false"},

// How objects are stored.
{S3, "fs.s3a.encryption.algorithm", "AES256|SSE-KMS|DSSE-KMS|SSE-C"},
{S3, "fs.s3a.server-side-encryption-algorithm", "AES256|SSE-KMS|DSSE-KMS|SSE-C"},
{S3, "fs.s3a.server-side-encryption-key", kNoValue, {}, "Give it in fs.s3a.encryption.key."},
{S3, "fs.s3a.encryption.context", kNoValue},
{S3, "fs.s3a.create.storage.class", "standard|reduced_redundancy|intelligent_tiering"},
{S3, "fs.s3a.object.content.encoding", kNoValue},

// The same, as other connectors spell it.
{S3, "fs.s3.enableServerSideEncryption", "false", {}, "Use fs.s3a.encryption.algorithm."},
{S3, "fs.s3n.server-side-encryption-algorithm", kNoValue, {}, "Use fs.s3a.encryption.algorithm."},
{S3, "fs.oss.server-side-encryption-algorithm", kNoValue, {}, "Use fs.s3a.encryption.algorithm."},
{S3, "fs.s3.cse.enabled", "false"},
{S3, "fs.s3.canned.acl", kNoValue, {}, "Use fs.s3a.acl.default."},
{S3, "fs.oss.acl.default", kNoValue, {}, "Use fs.s3a.acl.default."},
