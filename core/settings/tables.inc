// Statements on tables and partitions, and which files a table has.

{Session, "hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__"},
{Session, "hive.variable.substitute", "true"},
{Session, "spark.sql.sources.partitionOverwriteMode", "dynamic"},
{Session, "spark.sql.variable.substitute", "true"},
