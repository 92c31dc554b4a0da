// Any bytes either read as an Avro file or give a SqlError.

#include "tests/support/format_probe.h"
#include "tests/support/test_context.h"

using namespace osmia::engine;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr size_t kMostBatches = 8;  // A few bytes can stand for billions of rows.
  static const ScratchFolder folder;
  static const TestContext context;
  const std::string path = folder.write("file.avro", {reinterpret_cast<const char*>(data), size});
  try {
    // With a column that the file lacks, every value is skipped.
    probeFile(path, {.name = "avro"}, {{"absent", TypeKind::Int}}, context.statement, kMostBatches);
    probeFile(path, {.name = "avro", .options = {{"recursivefieldmaxdepth", "3"}}}, {}, context.statement,
              kMostBatches);
  } catch (const SqlError&) {
    return 0;
  }
  return 0;
}
