// Frames that start with their partition only ever grow, so one state for each partition takes each row once. It is the
// same Accumulator that GROUP BY uses.

#include <algorithm>

#include "core/vector/reshape.h"
#include "executor/aggregate/group_table.h"
#include "executor/window/frames.h"
#include "executor/window/window_evaluator.h"

namespace osmia::engine {
namespace {

/// For DISTINCT: finds the rows that are the first of their partition with their arguments.
class FirstOccurrences {
 public:
  /// A byte for each row. The chunks come in order, and none is left out of a partition whose rows are asked about.
  PodArray<uint8_t> find(WindowChunk& chunk, std::vector<VectorPtr> arguments) {
    const PodArray<RowNumber>& partitionOfRow = chunk.partitions().begins;
    const auto partitions = Vector::flat(TypeKind::BigInt, chunk.size());
    std::ranges::copy(partitionOfRow, partitions->mutableValues<RowNumber>());
    arguments.push_back(partitions);
    const Batch keys{std::move(arguments), chunk.size()};

    // What has been seen serves only the rows that go on with an earlier chunk's partition, and then is dropped.
    const size_t continuing = std::ranges::lower_bound(partitionOfRow, chunk.begin()) - partitionOfRow.begin();
    PodArray<uint8_t> isFirst;
    mark(keys, 0, continuing, isFirst);
    if (continuing < chunk.size()) seen_.reset();
    mark(keys, continuing, chunk.size(), isFirst);
    return isFirst;
  }

  size_t memoryBytes() const { return seen_ ? seen_->memoryBytes() : 0; }

 private:
  /// A GroupTable numbers keys in the order that they first come, so a key is new if its number is the next.
  void mark(const Batch& keys, size_t begin, size_t end, PodArray<uint8_t>& isFirst) {
    for (; begin < end; begin += kBatchSize) {
      if (!seen_) {
        std::vector<Type> types;
        for (const VectorPtr& key : keys.columns) types.push_back(key->type());
        seen_.emplace(std::move(types));
      }
      const Batch some = slice(keys, begin, std::min(kBatchSize, end - begin));
      size_t next = seen_->size();
      for (const uint32_t number : seen_->insert(some.columns, some.rowCount)) {
        isFirst.push_back(number == next ? 1 : 0);
        next += isFirst.back();
      }
    }
  }

  std::optional<GroupTable> seen_;
};

class GrowingAggregateEvaluator final : public WindowEvaluator {
 public:
  GrowingAggregateEvaluator(size_t index, ChunkCache& chunks)
      : index_(index),
        input_(chunks.input()),
        function_(input_.shape().functions[index]),
        call_(function_.call),
        chunks_(chunks),
        pacer_(call_.column.type),
        memory_(input_.context().memory()) {}

  void beginChunk() override { frames_ = framesOf(function_, chunks_); }
  size_t suggestedCount() const override { return pacer_.count(); }

  /// Rows with the same frame share one result.
  VectorPtr values(size_t first, size_t count) override {
    const size_t lastRow = first + count - 1;
    if (lastResult_ && !isNewFrame(lastRow)) {
      pacer_.observe(count, 0);
      return Vector::constant(lastResult_, count);
    }

    VectorBuilder results(call_.column.type, count);
    if (!isNewFrame(first)) results.appendRow(*lastResult_, 0);
    Selection resultOfRow(count);
    for (size_t row = first; row <= lastRow; ++row) {
      if (isNewFrame(row)) {
        if (frames_.begins[row] != partition_) beginPartition(frames_.begins[row]);
        addRowsUpTo(frames_.ends[row]);
        accumulator_->appendResults(state_, 1, results);
      }
      resultOfRow[row - first] = static_cast<uint32_t>(results.size() - 1);
    }
    pacer_.observe(count, results.memoryBytes());
    reserve(results.memoryBytes());

    const VectorPtr distinctResults = results.finish();
    lastResult_ = slice(distinctResults, distinctResults->size() - 1, 1);
    return distinctResults->size() == count ? distinctResults : take(distinctResults, resultOfRow);
  }

 private:
  bool isNewFrame(size_t row) const { return frames_.begins[row] != partition_ || frames_.ends[row] > added_; }

  /// Making an accumulator costs more than a small partition does, so one serves many, each with a state of its own.
  void beginPartition(RowNumber begin) {
    constexpr uint32_t kStatesPerAccumulator = 1024;
    if (!accumulator_ || ++state_ == kStatesPerAccumulator || isAccumulatorLarge_) {
      accumulator_ = call_.function.makeAccumulator();
      accumulator_->resize(kStatesPerAccumulator);
      state_ = 0;
      isAccumulatorLarge_ = false;
    }
    partition_ = added_ = begin;
  }

  void addRowsUpTo(RowNumber end) {
    while (added_ < end) {
      if (!source_ || !source_->holds(added_)) {
        const size_t chunk = input_.rows().chunkOf(added_);
        if (mergeWholeChunk(chunk, end)) continue;
        readSource(chunk);
      }
      const RowNumber until = std::min(end, source_->end());
      addSourceRows(added_ - source_->begin(), until - source_->begin());
      added_ = until;
    }
  }

  bool mergeWholeChunk(size_t chunk, RowNumber end) {
    const VectorPtr& state = input_.stateOf(index_, chunk);
    const RowNumber chunkEnd = input_.rows().beginOf(chunk + 1);
    if (!state || added_ != input_.rows().beginOf(chunk) || chunkEnd > end) return false;
    accumulator_->merge({&state_, 1}, state);
    added_ = chunkEnd;
    return true;
  }

  void readSource(size_t chunk) {
    reserve(0);
    source_ = chunks_.at(chunk);
    arguments_.clear();
    for (const size_t position : function_.arguments) arguments_.push_back(source_->column(position));
    if (call_.distinct) isFirst_ = firstOccurrences_.find(*source_, arguments_);
  }

  void addSourceRows(size_t begin, size_t end) {
    if (!call_.distinct) return accumulator_->addRange(state_, arguments_, begin, end);
    for (size_t row = begin; row < end; ++row) {
      if (isFirst_[row] != 0) accumulator_->addRange(state_, arguments_, row, row + 1);
    }
  }

  void reserve(size_t resultBytes) {
    constexpr size_t kLargeAccumulator = size_t{1} << 20;
    const size_t stateBytes = accumulator_->memoryBytes();
    isAccumulatorLarge_ = stateBytes > kLargeAccumulator;
    memory_.resize(stateBytes + firstOccurrences_.memoryBytes() + resultBytes);
  }

  size_t index_;
  const WindowInput& input_;
  const WindowFunction& function_;
  const WindowCall& call_;
  ChunkCache& chunks_;
  RowRanges frames_;
  ResultPacer pacer_;
  MemoryReservation memory_;

  /// The state has the rows from `partition_` to just before `added_`, and lastResult_ is its result.
  std::unique_ptr<Accumulator> accumulator_;
  uint32_t state_ = 0;
  RowNumber partition_ = -1;
  RowNumber added_ = -1;
  VectorPtr lastResult_;
  bool isAccumulatorLarge_ = false;

  /// The chunk that rows are being added from, which need not be the one that is being computed.
  std::shared_ptr<WindowChunk> source_;
  std::vector<VectorPtr> arguments_;
  FirstOccurrences firstOccurrences_;
  PodArray<uint8_t> isFirst_;
};

}  // namespace

std::unique_ptr<WindowEvaluator> makeGrowingAggregateEvaluator(size_t function, ChunkCache& chunks) {
  return std::make_unique<GrowingAggregateEvaluator>(function, chunks);
}

}  // namespace osmia::engine
