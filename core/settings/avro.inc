// Avro files. storage/formats/avro/options.cpp reads the keys that have a choice.

// Columns and their types.
{Avro, "avro.schema.literal", kAnyValue},
{Avro, "avro.schema.name", kAnyValue},
{Avro, "avro.schema.namespace", kAnyValue},
{Avro, "avro.schema.retriever", kNoValue, {}, "Give the schema with `avro.schema.literal` or `avro.schema.url`."},
{Avro, "avro.schema.url", kAnyValue},
{Avro, "avroSchema", kAnyValue},
{Avro, "avroSchemaUrl", kAnyValue},
{Avro, "enableStableIdentifiersForUnionType", kTrueOrFalse},
{Avro, "positionalFieldMatching", kTrueOrFalse},
{Avro, "recordName", kAnyValue},
{Avro, "recordNamespace", kAnyValue},
{Avro, "recursiveFieldMaxDepth", kAnyValue},
{Avro, "stableIdentifierPrefixForUnionType", kAnyValue},
{Session, "spark.sql.legacy.avro.allowIncompatibleSchema", "false"},

// Which files are read.
{Avro, "ignoreExtension", "true", {}, "Add the option pathGlobFilter '*.avro'."},
{Session, "avro.mapred.ignore.inputs.without.extension", "false", {}, "Add the option pathGlobFilter '*.avro'."},

// Calendars and zones.
{Avro, "datetimeRebaseMode", "CORRECTED|LEGACY|EXCEPTION"},
{Session, "hive.avro.proleptic.gregorian", "false|true"},
{Session, "hive.avro.proleptic.gregorian.default", "false|true"},
{Session, "hive.avro.timestamp.legacy.conversion.enabled", "true"},
{Session, "hive.avro.timestamp.skip.conversion", "false", {}, "Set spark.sql.session.timeZone to UTC."},
{Session, "hive.avro.timestamp.write.legacy.conversion.enabled", "true"},
{Session, "spark.sql.avro.datetimeRebaseModeInRead", "CORRECTED|LEGACY|EXCEPTION"},
{Session, "spark.sql.avro.datetimeRebaseModeInWrite", "CORRECTED|LEGACY|EXCEPTION"},
{Session, "spark.sql.legacy.avro.datetimeRebaseModeInRead", "CORRECTED|LEGACY|EXCEPTION"},
{Session, "spark.sql.legacy.avro.datetimeRebaseModeInWrite", "CORRECTED|LEGACY|EXCEPTION"},

// Codecs. One that Avro lacks is an error when a file is written, since a script may write none.
{Avro, "avro.output.codec", kAnyValue},
{Session, "avro.output.codec", kAnyValue, "deflate"},
{Session, "spark.sql.avro.compression.codec", kAnyValue, "snappy"},
