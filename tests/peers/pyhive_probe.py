"""Prints what PyHive gets from the server at a port of 127.0.0.1: pyhive_probe.py PORT PASSWORD SQL..."""

import sys

from pyhive import exc, hive

port, password, *statements = sys.argv[1:]
with hive.connect("127.0.0.1", int(port), username="ann", password=password, auth="CUSTOM", database="shop",
                  configuration={"set:hiveconf:spark.sql.session.timeZone": "+08:00"}) as connection:
    cursor = connection.cursor(arraysize=7)
    for sql in statements:
        try:
            cursor.execute(sql)
            print(cursor.description, *cursor.fetchall(), sep="\n")
        except exc.OperationalError as error:
            print(sql, "fails with", error.args[0].status.sqlState)
    cursor.execute("SELECT %s AS text", ["it's \\ 城"], async_=True)
    while cursor.poll().operationState != hive.ttypes.TOperationState.FINISHED_STATE:
        cursor.fetch_logs()
    print(cursor.fetchall())
