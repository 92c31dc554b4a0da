#include "core/base/check.h"

#include <cstdlib>

#include "core/base/error.h"

namespace osmia::engine {
namespace {

bool environmentAsksForDebugChecks() noexcept {
  const char* value = std::getenv("OSMIA_DEBUG_CHECKS");
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace

bool debugChecksAreOn = environmentAsksForDebugChecks();

void failCheck(const char* condition, const char* file, int line) {
  throw SqlError(ErrorClass::Internal, "internal error: `{}` does not hold at {}:{}", condition, file, line);
}

}  // namespace osmia::engine
