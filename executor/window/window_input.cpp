#include "executor/window/window_input.h"

#include <algorithm>
#include <array>

#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

/// Whether a frame of this aggregate may span a whole chunk.
bool mayUseChunkStates(const WindowCall& call, size_t chunkSize) {
  if (call.kind != WindowCall::Kind::Aggregate || call.distinct) return false;
  const WindowFrame& frame = call.frame;
  // A running sum of doubles is rounded row by row. Summed by chunks it would differ, and jump where they meet.
  const bool isRunning =
      frame.start.kind == FrameBound::Kind::Unbounded && frame.end.kind != FrameBound::Kind::Unbounded;
  if (isRunning && call.column.type.isFloatingPoint() && !call.function.ignoresDuplicates) return false;
  const bool isBounded =
      frame.start.kind != FrameBound::Kind::Unbounded && frame.end.kind != FrameBound::Kind::Unbounded;
  const auto reach = std::max(std::abs(frame.start.rows), std::abs(frame.end.rows));
  return frame.isRange || !isBounded || reach >= static_cast<int64_t>(chunkSize);
}

/// Null if it is too large to be worth keeping.
VectorPtr stateOverChunk(const WindowFunction& function, WindowChunk& chunk) {
  constexpr size_t kLargestState = 4096;
  std::vector<VectorPtr> arguments;
  for (const size_t position : function.arguments) arguments.push_back(chunk.column(position));
  const std::unique_ptr<Accumulator> accumulator = function.call.function.makeAccumulator();
  accumulator->resize(1);
  accumulator->addRange(0, arguments, 0, chunk.size());
  const VectorPtr state = accumulator->save(0, 1);
  return state->estimatedBytes() <= kLargestState ? compacted({{state}, 1}).columns[0] : nullptr;
}

int64_t countValues(const Vector& values) {
  const auto size = static_cast<int64_t>(values.size());
  return values.mayHaveNulls() ? std::count(values.nulls(), values.nulls() + size, 0) : size;
}

}  // namespace

WindowInput::WindowInput(const WindowShape& shape, SortedRows rows, const StatementContext& context)
    : shape_(shape),
      context_(context),
      rows_(std::move(rows)),
      needsPeers_(std::ranges::any_of(shape.functions, &WindowFunction::needsPeers)),
      summaries_(rows_.chunkCount(), {.valueCounts = std::vector<int64_t>(shape.functions.size()),
                                      .states = std::vector<VectorPtr>(shape.functions.size())}),
      surroundings_(rows_.chunkCount()),
      valuesBefore_(shape.functions.size(), {0}),
      memory_(context.memory()) {
  // A single chunk has nothing around it, so nothing needs its summary.
  if (rows_.chunkCount() > 1)
    context.parallelFor("summarise chunks", summaries_.size(),
                        [&](size_t index) { summaries_[index] = summarize(index); });
  surround();
}

std::shared_ptr<WindowChunk> WindowInput::load(size_t chunk) const {
  return std::make_shared<WindowChunk>(shape_, rows_, chunk, surroundings_[chunk]);
}

WindowInput::Summary WindowInput::summarize(size_t index) const {
  WindowChunk chunk(shape_, rows_, index, {});
  const auto innerStarts = [&](const PodArray<uint8_t>& starts) -> InnerStarts {
    const uint8_t* first = std::ranges::find(starts, 1);
    if (first == starts.end()) return {};
    const uint8_t* last = starts.end() - 1;
    while (*last == 0) --last;
    return {chunk.begin() + (first - starts.begin()), chunk.begin() + (last - starts.begin())};
  };

  Summary summary{.edgeRows = {.rowCount = 2}, .partitions = innerStarts(chunk.partitionStarts())};
  const std::array<uint32_t, 2> edges{0, static_cast<uint32_t>(chunk.size() - 1)};
  SortColumns keys = shape_.sortKeys();
  if (!needsPeers_) keys.resize(shape_.partitionKeys);
  for (const SortColumn& key : keys) summary.edgeRows.columns.push_back(chunk.rows().gather(key.position, edges));
  summary.edgeRows = compacted(summary.edgeRows);

  if (needsPeers_) {
    const PodArray<uint8_t>& starts = chunk.peerStarts();
    summary.peers = innerStarts(starts);
    const RowNumber countedFrom = summary.partitions.last.value_or(chunk.begin()) + 1;
    summary.lastPeerStarts = std::count(starts.begin() + (countedFrom - chunk.begin()), starts.end(), 1);
  }

  for (const WindowFunction& function : shape_.functions) {
    summary.valueCounts.push_back(function.call.ignoreNulls ? countValues(*chunk.column(function.arguments[0])) : 0);
    const bool keepsState = !summary.partitions.first && mayUseChunkStates(function.call, chunk.size());
    summary.states.push_back(keepsState ? stateOverChunk(function, chunk) : nullptr);
  }
  return summary;
}

bool WindowInput::startsRun(size_t chunk, size_t keyCount) const {
  if (chunk == 0) return true;
  SortColumns keys;
  for (size_t key = 0; key < keyCount; ++key) keys.push_back({key});
  return compareByKeys(keys, summaries_[chunk - 1].edgeRows, 1, summaries_[chunk].edgeRows, 0) != 0;
}

void WindowInput::surround() {
  const size_t chunkCount = rows_.chunkCount();
  const auto reachOut = [&](InnerStarts Summary::* inner, RunReach ChunkSurroundings::* reach, size_t keyCount) {
    RowNumber runBegin = 0;
    for (size_t chunk = 0; chunk < chunkCount; ++chunk) {
      if (startsRun(chunk, keyCount)) runBegin = rows_.beginOf(chunk);
      (surroundings_[chunk].*reach).beginOfFirst = runBegin;
      runBegin = (summaries_[chunk].*inner).last.value_or(runBegin);
    }
    RowNumber runEnd = rows_.beginOf(chunkCount);
    for (size_t chunk = chunkCount; chunk-- > 0;) {
      (surroundings_[chunk].*reach).endOfLast = runEnd;
      runEnd = (summaries_[chunk].*inner).first.value_or(runEnd);
      if ((surroundings_[chunk].*reach).beginOfFirst == rows_.beginOf(chunk)) runEnd = rows_.beginOf(chunk);
    }
  };
  reachOut(&Summary::partitions, &ChunkSurroundings::partitions, shape_.partitionKeys);
  if (needsPeers_) reachOut(&Summary::peers, &ChunkSurroundings::peers, shape_.partitionKeys + shape_.orderBy.size());

  int64_t denseRank = 0;  // Of the row before the chunk.
  size_t bytes = 0;
  for (size_t chunk = 0; chunk < chunkCount; ++chunk) {
    const Summary& summary = summaries_[chunk];
    ChunkSurroundings& around = surroundings_[chunk];
    if (around.partitions.beginOfFirst == rows_.beginOf(chunk)) denseRank = 0;
    if (around.peers.beginOfFirst == rows_.beginOf(chunk)) ++denseRank;
    around.firstDenseRank = denseRank;
    denseRank = (summary.partitions.last ? 1 : denseRank) + summary.lastPeerStarts;

    bytes += bytesToHold(summary.edgeRows);
    const bool isWithinPartition = chunkCount > 1 && !summary.partitions.first;
    for (size_t function = 0; function < shape_.functions.size(); ++function) {
      valuesBefore_[function].push_back(valuesBefore_[function].back() + summary.valueCounts[function]);
      const WindowCall& call = shape_.functions[function].call;
      const bool grows =
          call.kind == WindowCall::Kind::Aggregate && call.frame.start.kind == FrameBound::Kind::Unbounded;
      isSequential_ |= grows && isWithinPartition && !summary.states[function];
      if (summary.states[function]) bytes += summary.states[function]->estimatedBytes();
    }
  }
  memory_.resize(bytes);
}

WindowChunk& ChunkCache::moveTo(size_t index) {
  std::shared_ptr<WindowChunk> next = at(index);
  others_.remove(next);
  if (current_) others_.push_front(std::move(current_));
  current_ = std::move(next);
  return *current_;
}

std::shared_ptr<WindowChunk> ChunkCache::at(size_t index) {
  constexpr size_t kMostOthers = 3;
  if (current_ && current_->index() == index) return current_;
  const auto known = std::ranges::find_if(others_, [&](const auto& chunk) { return chunk->index() == index; });
  if (known != others_.end()) {
    others_.splice(others_.begin(), others_, known);
  } else {
    input_.context().checkCancelled();
    others_.push_front(input_.load(index));
  }
  while (others_.size() > kMostOthers) others_.pop_back();
  return others_.front();
}

}  // namespace osmia::engine
