// Frames whose start moves are answered from a segment tree.
//
// If a chunk's frames stay within it, the leaves are its rows. Otherwise the rows that they cover, which may be far
// more than fit in memory, are cut at every begin and end of a frame. No frame has just a part of the rows between two
// such cuts, so each of these segments is aggregated into one state, and those are the leaves: at most two for each
// row.

#include <algorithm>

#include "executor/window/frames.h"
#include "executor/window/segment_tree.h"
#include "executor/window/window_evaluator.h"

namespace osmia::engine {
namespace {

/// The place of each edge among the cuts. Both rise.
Selection placesAmong(const std::vector<RowNumber>& cuts, const PodArray<RowNumber>& edges) {
  Selection places(edges.size());
  uint32_t place = 0;
  for (size_t row = 0; row < edges.size(); ++row) {
    while (cuts[place] < edges[row]) ++place;
    places[row] = place;
  }
  return places;
}

Selection offsetsFrom(RowNumber first, const PodArray<RowNumber>& edges) {
  Selection offsets(edges.size());
  std::ranges::transform(edges, offsets.begin(),
                         [first](RowNumber edge) { return static_cast<uint32_t>(edge - first); });
  return offsets;
}

class SlidingAggregateEvaluator final : public WindowEvaluator {
 public:
  SlidingAggregateEvaluator(size_t index, ChunkCache& chunks)
      : index_(index),
        input_(chunks.input()),
        function_(input_.shape().functions[index]),
        chunks_(chunks),
        pacer_(function_.call.column.type),
        memory_(input_.context().memory()) {}

  void beginChunk() override {
    WindowChunk& chunk = chunks_.current();
    const RowRanges frames = framesOf(function_, chunks_);
    const bool staysWithinChunk = std::min(frames.begins[0], frames.ends[0]) >= chunk.begin() &&
                                  std::max(frames.begins.back(), frames.ends.back()) <= chunk.end();
    if (staysWithinChunk) {
      begins_ = offsetsFrom(chunk.begin(), frames.begins);
      ends_ = offsetsFrom(chunk.begin(), frames.ends);
      return buildTree(SegmentTree::Leaves::Rows, argumentsOf(chunk, chunk.begin(), chunk.end()));
    }

    std::vector<RowNumber> cuts;
    std::ranges::merge(frames.begins, frames.ends, std::back_inserter(cuts));
    cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
    begins_ = placesAmong(cuts, frames.begins);
    ends_ = placesAmong(cuts, frames.ends);
    buildTree(SegmentTree::Leaves::States, statesBetween(cuts));
  }

  size_t suggestedCount() const override { return pacer_.count(); }

  VectorPtr values(size_t first, size_t count) override {
    constexpr size_t kFramesAtOnce = 512;  // Each takes dozens of nodes, whose lists should stay in the cache.
    VectorBuilder results(function_.call.column.type, count);
    for (size_t done = 0; done < count; done += kFramesAtOnce) {
      const size_t frames = std::min(kFramesAtOnce, count - done);
      tree_->appendResults(Rows(begins_).subspan(first + done, frames), Rows(ends_).subspan(first + done, frames),
                           results);
    }
    pacer_.observe(count, results.memoryBytes());
    return results.finish();
  }

 private:
  Batch argumentsOf(const WindowChunk& chunk, RowNumber begin, RowNumber end) const {
    Batch arguments{.rowCount = static_cast<size_t>(end - begin)};
    for (const size_t position : function_.arguments)
      arguments.columns.push_back(chunk.column(position, begin - chunk.begin(), arguments.rowCount));
    return arguments;
  }

  void buildTree(SegmentTree::Leaves kind, Batch leaves) {
    size_t widest = 0;
    for (size_t row = 0; row < begins_.size(); ++row)
      widest = std::max<size_t>(widest, std::max(ends_[row], begins_[row]) - begins_[row]);
    tree_.emplace(function_.call.function, kind, std::move(leaves), widest);
    memory_.resize(tree_->memoryBytes());
  }

  /// A state for the rows from each cut to the next.
  Batch statesBetween(const std::vector<RowNumber>& cuts) {
    const size_t segmentCount = cuts.size() - 1;
    const std::unique_ptr<Accumulator> states = function_.call.function.makeAccumulator();
    states->resize(segmentCount);

    uint32_t segment = 0;
    for (RowNumber next = cuts.front(); next < cuts.back();) {
      while (cuts[segment + 1] <= next) ++segment;
      const size_t chunk = input_.rows().chunkOf(next);
      const RowNumber chunkEnd = input_.rows().beginOf(chunk + 1);
      const VectorPtr& wholeChunk = input_.stateOf(index_, chunk);
      if (wholeChunk && next == input_.rows().beginOf(chunk) && chunkEnd <= cuts[segment + 1]) {
        states->merge({&segment, 1}, wholeChunk);
        next = chunkEnd;
        continue;
      }

      const Batch arguments = argumentsOf(*chunks_.at(chunk), next, std::min(chunkEnd, cuts.back()));
      Selection segmentOfRow(arguments.rowCount);
      for (uint32_t& segmentOfThis : segmentOfRow) {
        if (cuts[segment + 1] == next) ++segment;
        segmentOfThis = segment;
        ++next;
      }
      states->add(segmentOfRow, arguments.columns);
      memory_.resize(2 * states->memoryBytes());
    }
    return {{states->save(0, segmentCount)}, segmentCount};
  }

  size_t index_;
  const WindowInput& input_;
  const WindowFunction& function_;
  ChunkCache& chunks_;
  ResultPacer pacer_;
  MemoryReservation memory_;

  /// Each row's frame, as a range of the tree's leaves.
  std::optional<SegmentTree> tree_;
  Selection begins_;
  Selection ends_;
};

}  // namespace

std::unique_ptr<WindowEvaluator> makeSlidingAggregateEvaluator(size_t function, ChunkCache& chunks) {
  return std::make_unique<SlidingAggregateEvaluator>(function, chunks);
}

}  // namespace osmia::engine
