#include "executor/window/segment_tree.h"

#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

/// Nodes of one level, and the range that each is added to.
struct TreeStep {
  Selection ranges;
  Selection nodes;

  void add(uint32_t range, uint32_t begin, uint32_t end) {
    for (uint32_t node = begin; node < end; ++node) {
      ranges.push_back(range);
      nodes.push_back(node);
    }
  }
};

}  // namespace

SegmentTree::SegmentTree(const BoundAggregate& function, Leaves kind, Batch leaves, size_t widestRange)
    : function_(function), kind_(kind), leaves_(std::move(leaves)) {
  size_t count = leaves_.rowCount;
  for (size_t width = kFanOut; width <= widestRange; width *= kFanOut) {
    count /= kFanOut;  // The nodes that are left over have no parent, and are always used as they are.
    Selection parentOfNode(count * kFanOut);
    for (size_t node = 0; node < parentOfNode.size(); ++node)
      parentOfNode[node] = static_cast<uint32_t>(node / kFanOut);

    const std::unique_ptr<Accumulator> parents = function.makeAccumulator();
    parents->resize(count);
    feed(*parents, states_.size(), parentOfNode, consecutiveRows(0, parentOfNode.size()));
    states_.push_back(parents->save(0, count));
  }
}

/// A range is its ragged ends at each level, and a middle at the highest level that it fills a node of. The steps go up
/// the tree on the left and down on the right. That is the order of the rows, which collect_list and first need.
void SegmentTree::appendResults(Rows begins, Rows ends, VectorBuilder& results) const {
  const size_t top = states_.size();
  std::vector<TreeStep> steps(2 * top + 1);
  for (uint32_t range = 0; range < begins.size(); ++range) {
    uint32_t begin = begins[range];
    uint32_t end = ends[range];
    size_t level = 0;
    for (; level < top; ++level) {
      const uint32_t firstParent = (begin + kFanOut - 1) / kFanOut;
      const uint32_t endParent = end / kFanOut;
      if (firstParent >= endParent) break;
      steps[level].add(range, begin, firstParent * kFanOut);
      steps[2 * top - level].add(range, endParent * kFanOut, end);
      begin = firstParent;
      end = endParent;
    }
    steps[level].add(range, begin, end);
  }

  const std::unique_ptr<Accumulator> accumulator = function_.makeAccumulator();
  accumulator->resize(begins.size());
  for (size_t step = 0; step < steps.size(); ++step)
    feed(*accumulator, std::min(step, 2 * top - step), steps[step].ranges, steps[step].nodes);
  accumulator->appendResults(0, begins.size(), results);
}

void SegmentTree::feed(Accumulator& accumulator, size_t level, Rows groups, Rows nodes) const {
  if (groups.empty()) return;
  if (level == 0 && kind_ == Leaves::Rows) return accumulator.add(groups, take(leaves_, nodes).columns);
  accumulator.merge(groups, take(level == 0 ? leaves_.columns[0] : states_[level - 1], nodes));
}

size_t SegmentTree::memoryBytes() const {
  size_t bytes = leaves_.estimatedBytes();
  for (const VectorPtr& level : states_) bytes += level->estimatedBytes();
  return bytes;
}

}  // namespace osmia::engine
