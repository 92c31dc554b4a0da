#pragma once

#include "core/io/file_system.h"
#include "core/runtime/statement_context.h"

namespace osmia::engine {

struct ByteRange {
  uint64_t offset = 0;
  uint64_t size = 0;

  uint64_t end() const { return offset + size; }
  bool operator==(const ByteRange&) const = default;
};

/// Sorts ranges, and joins those that overlap or have at most `largestGap` bytes between them.
std::vector<ByteRange> mergeRanges(std::vector<ByteRange> ranges, uint64_t largestGap);

/// Reads ranges of a file, for which each read is a slow request, with few requests at once. The result is that file
/// again, but serves those ranges from memory, as far as the memory limit has room for them. `file` outlives it.
std::unique_ptr<File> fetchRanges(const File& file, std::vector<ByteRange> ranges, const StatementContext& context);

}  // namespace osmia::engine
