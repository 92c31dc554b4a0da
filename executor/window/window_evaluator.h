#pragma once

#include <algorithm>

#include "executor/window/window_input.h"

namespace osmia::engine {

/// Computes one window function on one thread, for one chunk or for several in a row.
class WindowEvaluator {
 public:
  virtual ~WindowEvaluator() = default;

  /// The cache has moved to a chunk.
  virtual void beginChunk() = 0;
  /// The values of some of the chunk's rows. Each call goes on where the last one ended.
  virtual VectorPtr values(size_t first, size_t count) = 0;
  /// How many to ask for next. It is less than a batch if they are large, as running collections are.
  virtual size_t suggestedCount() const { return kBatchSize; }
};

// `function` is a position among those of the input's shape. The cache outlives the evaluator.

/// row_number, rank, dense_rank, ntile, percent_rank and cume_dist.
std::unique_ptr<WindowEvaluator> makeRankingEvaluator(size_t function, ChunkCache& chunks);
/// lag, lead, first_value, last_value and nth_value.
std::unique_ptr<WindowEvaluator> makeValueEvaluator(size_t function, ChunkCache& chunks);
/// An aggregate over frames that start with their partition.
std::unique_ptr<WindowEvaluator> makeGrowingAggregateEvaluator(size_t function, ChunkCache& chunks);
/// An aggregate over any other frames.
std::unique_ptr<WindowEvaluator> makeSlidingAggregateEvaluator(size_t function, ChunkCache& chunks);

/// Paces an aggregate whose results can be of any size, so that a batch of them stays small. It begins with a few.
class ResultPacer {
 public:
  explicit ResultPacer(const Type& resultType) : count_(resultType.isFixedWidth() ? kBatchSize : 16) {}

  size_t count() const { return count_; }
  void observe(size_t rowCount, size_t bytes) {
    constexpr size_t kBytesPerBatch = size_t{1} << 20;
    count_ = std::clamp<size_t>(kBytesPerBatch / (bytes / rowCount + 1), 1, std::min(4 * count_, kBatchSize));
  }

 private:
  size_t count_;
};

}  // namespace osmia::engine
