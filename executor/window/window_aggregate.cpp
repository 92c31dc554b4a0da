// Any aggregate over any frame, through the same Accumulator that GROUP BY uses.

#include "core/vector/reshape.h"
#include "executor/aggregate/group_table.h"
#include "executor/window/window_rows.h"

namespace osmia::engine {
namespace {

/// For DISTINCT: whether each row is the first of its partition with its arguments.
PodArray<uint8_t> findFirstOccurrences(std::vector<VectorPtr> keys, const WindowRows& rows) {
  const auto partitionOfRow = Vector::flat(TypeKind::Int, rows.size());
  std::copy_n(rows.partitions().begins.data(), rows.size(), partitionOfRow->mutableValues<uint32_t>());
  keys.push_back(partitionOfRow);
  std::vector<Type> types;
  for (const VectorPtr& key : keys) types.push_back(key->type());
  PodArray<uint8_t> isFirst;
  uint32_t groupsSeen = 0;
  for (const uint32_t group : GroupTable(types).insert(keys, rows.size())) {
    isFirst.push_back(group == groupsSeen ? 1 : 0);
    groupsSeen += isFirst.back();
  }
  return isFirst;
}

/// Frames that start with their partition only ever grow, so one state per partition takes each row once.
VectorPtr aggregateGrowingFrames(const WindowCall& call, const std::vector<VectorPtr>& arguments,
                                 const RowRanges& frames, const WindowRows& rows) {
  constexpr uint32_t kStatesPerAccumulator = 1024;
  const PodArray<uint8_t> isFirst = call.distinct ? findFirstOccurrences(arguments, rows) : PodArray<uint8_t>();
  std::unique_ptr<Accumulator> accumulator;
  VectorBuilder results(call.column.type, rows.size());
  Selection resultOfRow(rows.size());
  uint32_t state = kStatesPerAccumulator - 1;
  for (uint32_t row = 0, added = 0; row < rows.size(); ++row) {
    const bool startsPartition = row == frames.begins[row];
    if (startsPartition && ++state == kStatesPerAccumulator) {
      accumulator = call.function.makeAccumulator();
      accumulator->resize(kStatesPerAccumulator);
      state = 0;
    }
    if (startsPartition) added = row;
    if (startsPartition || frames.ends[row] > added) {
      rows.context().checkCancelled();
      if (!call.distinct && frames.ends[row] > added) accumulator->addRange(state, arguments, added, frames.ends[row]);
      for (; call.distinct && added < frames.ends[row]; ++added) {
        if (isFirst[added] != 0) accumulator->addRange(state, arguments, added, added + 1);
      }
      added = frames.ends[row];
      accumulator->appendResults(state, 1, results);
    }
    resultOfRow[row] = static_cast<uint32_t>(results.size() - 1);
  }
  return results.size() == rows.size() ? results.finish() : take(results.finish(), resultOfRow);
}

/// Any other frame is put together from a few rows and a few saved states of 16, 256, ... neighbouring rows.
class SegmentTree {
 public:
  SegmentTree(const BoundAggregate& function, const std::vector<VectorPtr>& arguments, size_t rowCount,
              size_t widestFrame)
      : function_(function), arguments_{arguments} {
    for (size_t count = rowCount, width = kFanOut; width <= widestFrame; count /= kFanOut, width *= kFanOut) {
      Selection groups(count / kFanOut * kFanOut);
      for (size_t i = 0; i < groups.size(); ++i) groups[i] = static_cast<uint32_t>(i / kFanOut);
      const std::unique_ptr<Accumulator> accumulator = function.makeAccumulator();
      accumulator->resize(count / kFanOut);
      feed(*accumulator, states_.size(), groups, consecutiveRows(0, groups.size()));
      states_.push_back(accumulator->save(0, count / kFanOut));
    }
  }

  void appendResults(Rows begins, Rows ends, VectorBuilder& results) const {
    // Up the tree on the left and down on the right is the order of the rows, which collect_list and first need.
    const size_t top = states_.size();
    std::vector<Step> steps(2 * top + 1);
    for (uint32_t frame = 0; frame < begins.size(); ++frame) {
      uint32_t begin = begins[frame];
      uint32_t end = ends[frame];
      size_t level = 0;
      for (; level < top && (begin + kFanOut - 1) / kFanOut < end / kFanOut; ++level) {
        steps[level].add(frame, begin, (begin + kFanOut - 1) / kFanOut * kFanOut);
        steps[2 * top - level].add(frame, end / kFanOut * kFanOut, end);
        begin = (begin + kFanOut - 1) / kFanOut;
        end /= kFanOut;
      }
      steps[level].add(frame, begin, end);
    }
    const std::unique_ptr<Accumulator> accumulator = function_.makeAccumulator();
    accumulator->resize(begins.size());
    for (size_t step = 0; step < steps.size(); ++step)
      feed(*accumulator, std::min(step, 2 * top - step), steps[step].frames, steps[step].nodes);
    accumulator->appendResults(0, begins.size(), results);
  }

 private:
  static constexpr uint32_t kFanOut = 16;

  struct Step {
    Selection frames;
    Selection nodes;

    void add(uint32_t frame, uint32_t begin, uint32_t end) {
      for (uint32_t node = begin; node < end; ++node) {
        frames.push_back(frame);
        nodes.push_back(node);
      }
    }
  };

  /// Level 0 is the rows themselves.
  void feed(Accumulator& accumulator, size_t level, Rows groups, Rows nodes) const {
    if (groups.empty()) return;
    level == 0 ? accumulator.add(groups, take(arguments_, nodes).columns)
               : accumulator.merge(groups, take(states_[level - 1], nodes));
  }

  const BoundAggregate& function_;
  Batch arguments_;
  std::vector<VectorPtr> states_;
};

}  // namespace

VectorPtr computeWindowAggregate(const WindowFunction& function, WindowRows& rows) {
  constexpr size_t kFramesAtOnce = 512;
  const WindowCall& call = function.call;
  std::vector<VectorPtr> arguments;
  for (const size_t position : function.arguments) arguments.push_back(rows.column(position));
  const RowRanges frames = rows.frames(function);
  if (call.frame.start.kind == FrameBound::Kind::Unbounded)
    return aggregateGrowingFrames(call, arguments, frames, rows);

  size_t widestFrame = 0;
  for (size_t row = 0; row < rows.size(); ++row)
    widestFrame = std::max<size_t>(widestFrame, std::max(frames.ends[row], frames.begins[row]) - frames.begins[row]);
  const SegmentTree tree(call.function, arguments, rows.size(), widestFrame);
  VectorBuilder results(call.column.type, rows.size());
  for (size_t first = 0; first < rows.size(); first += kFramesAtOnce) {
    rows.context().checkCancelled();
    const size_t count = std::min(kFramesAtOnce, rows.size() - first);
    tree.appendResults(Rows(frames.begins).subspan(first, count), Rows(frames.ends).subspan(first, count), results);
  }
  return results.finish();
}

}  // namespace osmia::engine
