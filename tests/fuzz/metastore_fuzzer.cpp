// The input is a Metastore's answer with a table. Reading it either fails with an error, or gives a table that can be
// written back.

#include <utility>

#include "functions/json/schema_text.h"
#include "storage/metastore/columns.h"
#include "storage/metastore/formats.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace osmia::engine;
  using namespace osmia::engine::metastore;
  std::string_view rest(reinterpret_cast<const char*>(data), size);
  try {
    const ThriftMessage answer = ThriftReader([&] { return std::exchange(rest, {}); }).readMessage(false);
    TableRecord table(answer.body[0][1]);
    const DeclaredColumns declared(table, formatOf(table).spec.isSparkSource, parseSchemaText);
    declared.write(declared.columns(), declared.partitionColumnCount(), table);
    std::string written;
    table.toThrift().appendTo(written);
  } catch (const SqlError&) {
    return 0;
  }
  return 0;
}
