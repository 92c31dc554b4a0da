#pragma once

#include <cstddef>
#include <cstdint>

// The innermost loops of core/json/json_shapes.h. Each takes one short step in many documents, so that the CPU
// overlaps their loads instead of waiting for each token's end before it can start on the next.
//
// This header is part of the per-instruction-set files, so it must not bring in inline code.

namespace osmia::engine::simd {

/// A group of documents, with a cursor in each. Each document lies in a Buffer, and no cursor is past its end, so the
/// padding covers a short text and the first load after it.
struct JsonCursors {
  static constexpr size_t kGroupSize = 128;

  const char* positions[kGroupSize];
  /// Where each cursor was before it last moved.
  const char* previous[kGroupSize];
  const char* ends[kGroupSize];
  /// The byte this far ahead of a cursor is worth fetching into the cache.
  uintptr_t prefetchDistance;
};

/// A selection vector: the numbers of some documents of a group, each at most once.
struct JsonSelection {
  uint8_t rows[JsonCursors::kGroupSize];
  size_t size = 0;
};

/// What follows the fixed text of a step.
enum class JsonHole : uint8_t {
  None,
  String,  ///< Its characters and the closing quote. The common form has only bytes that pass isPlainStringByte().
  Number,  ///< The common form is fewer digits than a register holds, with no sign, fraction or exponent.
};

struct JsonKernels {
  /// Takes out of `candidates` the documents that have `text` at their cursor. Those in which the common form of the
  /// hole comes next are appended to `passed`, with their cursors moved over both. The others are appended to
  /// `uncommon`, with their cursors as they were. `text` is not empty.
  void (*takeStep)(const char* text, size_t textSize, JsonHole hole, JsonCursors& cursors, JsonSelection& candidates,
                   JsonSelection& passed, JsonSelection& uncommon);
};

// Each is defined only on its own family of CPUs. Tokens are too short to gain from AVX-512.
extern const JsonKernels kSse42JsonKernels;
extern const JsonKernels kAvx2JsonKernels;
extern const JsonKernels kNeonJsonKernels;

}  // namespace osmia::engine::simd
