// Statements on tables and partitions, and which files a table has.

{Session, "hive.variable.substitute", kTrueOrFalse},
{Session, "spark.sql.variable.substitute", kTrueOrFalse},
{Session, "hive.exec.drop.ignorenonexistent", kTrueOrFalse},

// The format and place of a table that states none.
{Session, "hive.default.fileformat", kAnyValue, "textfile"},
{Session, "hive.default.fileformat.managed", kAnyValue, "none"},
{Session, "hive.default.serde", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"},
{Session, "spark.sql.sources.default", kAnyValue},
{Session, "spark.sql.legacy.createHiveTableByDefault", kTrueOrFalse},
{Session, "spark.sql.warehouse.dir", kNoValue, {}, "Keep tables with -w DIR, or as files with CREATE DATABASE ... LOCATION."},
{Session, "hive.metastore.warehouse.dir", kNoValue, {}, "Keep tables with -w DIR, or as files with CREATE DATABASE ... LOCATION."},

// Partitions.
{Session, "hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__"},
{Session, "hive.msck.path.validation", "throw|skip|ignore"},
{Session, "spark.sql.sources.partitionColumnTypeInference.enabled", kTrueOrFalse},
{Session, "spark.sql.sources.validatePartitionColumns", "true"},
{Session, "spark.sql.sources.partitionOverwriteMode", "dynamic|static"},
{Table, "partitionOverwriteMode", "dynamic|static"},
{Table, "discover.partitions", kTrueOrFalse},
{Table, "partition.retention.period", kNoValue, {}, "Drop old partitions with ALTER TABLE."},
{Table, "basePath", kAnyValue},

// Which files are read.
{Session, "mapred.input.dir.recursive", kTrueOrFalse},
{Session, "mapreduce.input.fileinputformat.input.dir.recursive", kTrueOrFalse},
{Session, "mapred.input.pathFilter.class", kNoValue},
{Session, "mapreduce.input.pathFilter.class", kNoValue},
{Session, "spark.sql.files.ignoreCorruptFiles", "false", {}, "A damaged file is an error that names it."},
{Session, "spark.sql.files.ignoreMissingFiles", "false", {}, "A file that goes missing is an error that names it."},
{Table, "ignoreCorruptFiles", "false", {}, "A damaged file is an error that names it."},
{Table, "ignoreMissingFiles", "false", {}, "A file that goes missing is an error that names it."},
{Table, "modifiedAfter", kAnyValue},
{Table, "modifiedBefore", kAnyValue},
{Table, "pathGlobFilter", kAnyValue},
{Table, "paths", kNoValue, {}, "Name several paths with a glob, as in '/data/{a,b}'."},
{Table, "recursiveFileLookup", kTrueOrFalse},
{Table, "storage_handler", kNoValue},
{Table, "table_type", kNoValue},
{Table, "transactional", kTrueOrFalse},

// Which files are written and deleted.
{Session, "mapreduce.fileoutputcommitter.marksuccessfuljobs", "false|true"},
{Session, "spark.sql.files.maxRecordsPerFile", kAnyValue, "0"},
{Table, "maxRecordsPerFile", kAnyValue},
{Table, "external", kTrueOrFalse},
{Table, "external.table.purge", kTrueOrFalse},
