#include "core/base/check.h"

#include "core/base/error.h"

namespace osmia::engine {

void failCheck(const char* condition, const char* file, int line) {
  throw SqlError("internal error: `{}` does not hold at {}:{}", condition, file, line);
}

}  // namespace osmia::engine
