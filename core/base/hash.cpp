#include "core/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace osmia::engine {

uint64_t hashBytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace osmia::engine
