#pragma once

/// States an invariant. It is tested in every build, so keep it out of loops over rows. One that does not hold is a
/// fault in Osmia, never in its input, and ends the statement with an internal error.
#define OSMIA_CHECK(condition) ((condition) ? void() : ::osmia::engine::failCheck(#condition, __FILE_NAME__, __LINE__))

/// The same for an invariant that is costly to test. Unless debug checks are on, it is one branch that is never taken.
#define OSMIA_DCHECK(condition) \
  (__builtin_expect(::osmia::engine::debugChecksAreOn, false) ? OSMIA_CHECK(condition) : void())

namespace osmia::engine {

/// Tests link the same libraries as the program, so this is a variable and not a kind of build. It starts as true if
/// the environment has OSMIA_DEBUG_CHECKS=1, and the test programs set it before they start any thread.
extern bool debugChecksAreOn;

[[noreturn]] void failCheck(const char* condition, const char* file, int line);

}  // namespace osmia::engine
