// ORC files. storage/formats/orc/options.cpp reads the keys that have a choice.

// Columns and their types.
{Orc, "mergeSchema", kTrueOrFalse},
{Orc, "orc.force.positional.evolution", kTrueOrFalse},
{Orc, "orc.schema.evolution.case.sensitive", "false", {}, "Columns are matched by name, in any letter case."},
{Session, "hive.exec.schema.evolution", "true"},
{Session, "orc.force.positional.evolution", "false|true"},
{Session, "orc.force.positional.evolution.level", kAnyValue},
{Session, "orc.schema.evolution.case.sensitive", "false", {}, "Columns are matched by name, in any letter case."},
{Session, "spark.sql.orc.mergeSchema", "false|true"},

// The calendar of files that are read.
{Orc, "orc.proleptic.gregorian.default", kTrueOrFalse},
{Session, "orc.proleptic.gregorian.default", "false|true"},

// Which rows are read.
{Orc, "orc.skip.corrupt.data", "false", {}, "A damaged file is an error that names it."},
{Session, "hive.exec.orc.skip.corrupt.data", "false", {}, "A damaged file is an error that names it."},
{Session, "orc.skip.corrupt.data", "false", {}, "A damaged file is an error that names it."},

// Files that are written. A table's `orc.` options are checked against these when it is written to.
{Session, "hive.exec.orc.default.buffer.size", kAnyValue},
{Session, "hive.exec.orc.default.compress", "zlib|snappy|zstd|lz4|lzo|brotli|none"},
{Session, "hive.exec.orc.default.row.index.stride", kAnyValue},
{Session, "hive.exec.orc.dictionary.key.size.threshold", kAnyValue},
{Session, "hive.exec.orc.write.format", "0.12|0.11"},
{Session, "orc.compress", "zstd|snappy|zlib|lz4|lzo|brotli|none"},
{Session, "orc.compress.size", kAnyValue},
{Session, "orc.create.index", kTrueOrFalse},
{Session, "orc.dictionary.key.threshold", kAnyValue},
{Session, "orc.proleptic.gregorian", "false|true"},
{Session, "orc.row.index.stride", kAnyValue},
{Session, "orc.write.format", "0.12|0.11"},
{Session, "spark.sql.orc.compression.codec", "zstd|snappy|zlib|lz4|lzo|brotli|none|uncompressed"},

// Encryption.
{Session, "orc.encrypt", kNoValue, {}, "ORC files cannot be encrypted or decrypted."},
{Session, "orc.mask", kNoValue, {}, "ORC files cannot be encrypted or decrypted."},
