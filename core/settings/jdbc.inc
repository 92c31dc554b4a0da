// Spark's JDBC options, and the properties of Connector/J and of MariaDB's driver.

{Jdbc, "url", kAnyValue},
