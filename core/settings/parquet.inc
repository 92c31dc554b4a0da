// Parquet files.

{Parquet, "mergeSchema", kTrueOrFalse},
