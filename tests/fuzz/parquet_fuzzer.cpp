// Any bytes either read as a Parquet file or give a SqlError.

#include "tests/support/file_probe.h"
#include "tests/support/test_context.h"

using namespace osmia::engine;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const ScratchFolder folder;
  static const TestContext context;
  try {
    probeFile("parquet", folder.write("file.parquet", {reinterpret_cast<const char*>(data), size}), context.statement);
  } catch (const SqlError&) {
    return 0;
  }
  return 0;
}
