#pragma once

#include <algorithm>
#include <span>

#include "core/runtime/statement_context.h"

namespace osmia::engine {

/// Cuts a range of rows into equal slices for a loop on all threads: a few for each thread, so that they end together,
/// but none too short to be worth a task. A small range is one slice, which the calling thread does itself.
class Slices {
 public:
  Slices(size_t begin, size_t end, const StatementContext& context) : begin_(begin), end_(end), context_(context) {
    constexpr size_t kFewestRows = 8192;
    constexpr size_t kSlicesPerThread = 4;
    // With few threads, most short ranges are parts of other work that keeps them all busy.
    const size_t fewestRowsToCut = (context.threadCount() > 8 ? 2 : 8) * kFewestRows;
    if (context.threadCount() > 1 && end - begin >= fewestRowsToCut)
      count_ = std::min((end - begin) / kFewestRows, kSlicesPerThread * context.threadCount());
  }

  size_t count() const { return count_; }
  size_t beginOf(size_t slice) const { return begin_ + (end_ - begin_) * slice / count_; }

  /// Calls work(slice, begin, end) for each.
  template <typename Work>
  void forEach(const char* label, const Work& work) const {
    if (count_ == 1) return work(0, begin_, end_);
    context_.parallelFor(label, count_, [&](size_t slice) { work(slice, beginOf(slice), beginOf(slice + 1)); });
  }

 private:
  size_t begin_;
  size_t end_;
  size_t count_ = 1;
  const StatementContext& context_;
};

/// The middle step of a parallel counting sort. `table` has a row for each slice, with the number of its items in each
/// bucket. Each becomes the place of the first of those items. Returns where each bucket ends.
std::vector<uint32_t> turnSizesIntoPlaces(std::span<uint32_t> table, size_t bucketCount, uint32_t firstPlace);

}  // namespace osmia::engine
