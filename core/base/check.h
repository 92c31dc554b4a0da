#pragma once

/// States an invariant. It is tested in every build, so keep it out of loops over rows. One that does not hold is a
/// fault in Osmia, never in its input, and ends the statement with an internal error.
#define OSMIA_CHECK(condition) ((condition) ? void() : ::osmia::engine::failCheck(#condition, __FILE_NAME__, __LINE__))

namespace osmia::engine {

[[noreturn]] void failCheck(const char* condition, const char* file, int line);

}  // namespace osmia::engine
