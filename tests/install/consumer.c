// Writes and reads a table from plain C.

#include <inttypes.h>
#include <osmia/c.h>
#include <stdio.h>

static int fail(void) {
  puts(osmia_last_error());
  return 1;
}

int main(void) {
  osmia_connection* connection;
  osmia_result* result;
  const osmia_parameter limit = {.kind = OSMIA_DECIMAL, .text = "2.5", .text_size = 3};
  if (osmia_connect(NULL, 0, NULL, &connection) ||
      osmia_execute(connection, "CREATE TABLE t (n BIGINT)", NULL, 0, NULL) ||
      osmia_execute(connection, "INSERT INTO t SELECT id FROM range(9) WHERE id > ?", &limit, 1, &result))
    return fail();
  printf("%" PRIu64 " rows\n", osmia_result_rows_written(result));
  osmia_result_release(result);

  struct ArrowArrayStream stream;
  struct ArrowArray rows;
  if (osmia_execute(connection, "SELECT sum(n) FROM t", NULL, 0, &result) || osmia_result_stream(result, &stream) ||
      stream.get_next(&stream, &rows))
    return fail();
  printf("sum %" PRId64 "\n%s\n", *(const int64_t*)rows.children[0]->buffers[1], osmia_version());
  rows.release(&rows);
  stream.release(&stream);
  osmia_result_release(result);
  osmia_disconnect(connection);
  return 0;
}
