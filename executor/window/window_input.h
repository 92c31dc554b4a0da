#pragma once

#include <list>

#include "executor/window/window_chunk.h"

namespace osmia::engine {

/// The sorted rows of a window, prepared so that each chunk can be computed on its own, by any thread and in little
/// memory, however large its partitions and frames are.
///
/// It is a parallel prefix computation. All threads first sum up a chunk each: where its runs of equal keys start, how
/// many values it has that are not NULL, and each aggregate's state over all of it. One short pass over these summaries
/// then tells each chunk its surroundings. A function thus never needs the rows of a chunk that it spans whole.
class WindowInput {
 public:
  /// The shape outlives it.
  WindowInput(const WindowShape& shape, SortedRows rows, const StatementContext& context);

  const WindowShape& shape() const { return shape_; }
  const StatementContext& context() const { return context_; }
  const SortedRows& rows() const { return rows_; }
  std::shared_ptr<WindowChunk> load(size_t chunk) const;

  /// For a function with IGNORE NULLS: how many of its values are not NULL before each chunk, and then in all.
  std::span<const int64_t> valuesBefore(size_t function) const { return valuesBefore_[function]; }
  /// For an aggregate: its saved state over a chunk that lies within one partition. Null if that was not kept.
  const VectorPtr& stateOf(size_t function, size_t chunk) const { return summaries_[chunk].states[function]; }
  /// Whether a function has to carry a state from chunk to chunk that no summary can stand for, as a DISTINCT aggregate
  /// or a running collect_set or sum of doubles over a large partition has. Then one thread must compute all chunks, in
  /// order.
  bool isSequential() const { return isSequential_; }

 private:
  /// The first and the last row of a chunk that start a run. The chunk's very first row is not looked at.
  struct InnerStarts {
    std::optional<RowNumber> first;
    std::optional<RowNumber> last;
  };
  struct Summary {
    /// The first and the last row, with just the columns of the keys.
    Batch edgeRows;
    InnerStarts partitions;
    InnerStarts peers;
    /// Those after the last inner start of a partition, or else all inner ones.
    int64_t lastPeerStarts = 0;
    // For each function.
    std::vector<int64_t> valueCounts;
    std::vector<VectorPtr> states;
  };

  Summary summarize(size_t index) const;
  void surround();
  /// Whether a chunk's first row differs from the row before it in any of the first so many sort keys.
  bool startsRun(size_t chunk, size_t keyCount) const;

  const WindowShape& shape_;
  const StatementContext& context_;
  SortedRows rows_;
  bool needsPeers_;
  std::vector<Summary> summaries_;
  std::vector<ChunkSurroundings> surroundings_;
  std::vector<std::vector<int64_t>> valuesBefore_;
  bool isSequential_ = false;
  MemoryReservation memory_;
};

/// The chunks that one thread has used last. Frames move forward, so a few are enough.
class ChunkCache {
 public:
  explicit ChunkCache(const WindowInput& input) : input_(input) {}

  const WindowInput& input() const { return input_; }
  /// The chunk that is being computed. It stays until the next call.
  WindowChunk& moveTo(size_t index);
  WindowChunk& current() const { return *current_; }

  std::shared_ptr<WindowChunk> at(size_t index);
  std::shared_ptr<WindowChunk> holding(RowNumber row) { return at(input_.rows().chunkOf(row)); }

 private:
  const WindowInput& input_;
  std::shared_ptr<WindowChunk> current_;
  /// The most recently used first.
  std::list<std::shared_ptr<WindowChunk>> others_;
};

}  // namespace osmia::engine
