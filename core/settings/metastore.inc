// How a Hive Metastore is reached. Hive 3 gave each key a second name. They are checked once a Metastore is used.

{Session, "hive.metastore.uris", kAnyValue},

{Metastore, "hive.metastore.sasl.enabled", "false", {}, "Osmia cannot log in to a Metastore with Kerberos."},
{Metastore, "metastore.sasl.enabled", "false", {}, "Osmia cannot log in to a Metastore with Kerberos."},
{Metastore, "hive.metastore.use.SSL", "false", {}, "Reach the Metastore through a tunnel that adds TLS."},
{Metastore, "metastore.use.SSL", "false", {}, "Reach the Metastore through a tunnel that adds TLS."},
{Metastore, "hive.metastore.client.auth.mode", "NOSASL|NONE"},
{Metastore, "metastore.client.auth.mode", "NOSASL|NONE"},
{Metastore, "hive.metastore.client.transport.mode", "binary"},
{Metastore, "metastore.client.transport.mode", "binary"},
{Metastore, "hive.metastore.thrift.compact.protocol.enabled", "false"},
{Metastore, "metastore.thrift.compact.protocol.enabled", "false"},
{Metastore, "hive.metastore.service.discovery.mode", kNoValue, {}, "List the servers in hive.metastore.uris."},
{Metastore, "metastore.service.discovery.mode", kNoValue, {}, "List the servers in hive.metastore.uris."},
{Metastore, "hive.metastore.catalog.default", "hive"},
{Metastore, "metastore.catalog.default", "hive"},
