"""osmia-spark, which runs an Osmia script on a Spark cluster."""
