// Any bytes either read as a SequenceFile or give a SqlError.

#include "tests/support/format_probe.h"
#include "tests/support/test_context.h"

using namespace osmia::engine;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const ScratchFolder folder;
  const TestContext context;
  try {
    probeFile(folder.write("file", {reinterpret_cast<const char*>(data), size}),
              {.name = "sequencefile", .options = {{"replaceinvalidbytes", "true"}, {"escape.delim", "\\"}}},
              {{"n", TypeKind::Int}, {"line", TypeKind::String}}, context.statement);
  } catch (const SqlError&) {
    return 0;
  }
  return 0;
}
