#include "core/json/json_shapes.h"

#include <algorithm>

#include "core/base/check.h"
#include "core/json/json_parser.h"
#include "core/simd/kernels.h"

namespace osmia::engine {
namespace {

using simd::JsonHole;
using simd::JsonSelection;

/// The misses of one group mostly lack the same steps, so learning more of them adds little.
constexpr size_t kMaxLearnedInGroup = 8;
constexpr size_t kGroupsInTrial = 32;
constexpr size_t kGroupsSkippedAfterFailedTrial = 1024;

// Costs, in the time that it takes to parse a byte.
constexpr size_t kCostOfStep = 16;
constexpr size_t kCostOfStepPerDocument = 1;
constexpr size_t kCostOfLearningPerByte = 4;

/// Up to this size, the next group fits in the cache beside this one.
constexpr size_t kMaxPrefetchedGroupBytes = size_t{128} << 10;
constexpr size_t kCacheLineSize = 64;

void append(JsonSelection& selection, size_t row) {
  selection.rows[selection.size] = static_cast<uint8_t>(row);
  ++selection.size;
}

JsonShapes::Rows rowsOf(const JsonSelection& selection) { return {selection.rows, selection.size}; }

void moveAll(JsonSelection& from, JsonSelection& to) {
  std::copy_n(from.rows, from.size, to.rows + to.size);
  to.size += from.size;
  from.size = 0;
}

}  // namespace

void JsonShapes::match(const Reader<StringRef>& documents, size_t first, size_t count) {
  OSMIA_CHECK(count <= kGroupSize);
  hits_.size = 0;
  misses_.size = 0;
  if (!isWorthMatching()) {
    documentsLeftToLearn_ = 0;
    for (size_t row = 0; row < count; ++row) append(misses_, row);
    return;
  }

  documentsLeftToLearn_ = kMaxLearnedInGroup;
  startGroup(documents, first, count);
  while (!queue_.empty()) {
    const StateId state = queue_.top().second;
    queue_.pop();
    runState(state);
  }
  finishGroup();
  OSMIA_CHECK(hits_.size + misses_.size == count);
}

void JsonShapes::learn(std::string_view document, const JsonNode& root, std::span<const JsonNode* const> wanted) {
  if (documentsLeftToLearn_ == 0) return;
  --documentsLeftToLearn_;
  trial_.cost += kCostOfLearningPerByte * document.size();
  graph_.learn(document, root, wanted);
}

/// After a failed trial the graph starts anew, as later documents may be of another kind.
bool JsonShapes::isWorthMatching() {
  if (!usesFastJsonPaths()) return false;
  if (trial_.groups == kGroupsInTrial) {
    if (trial_.cost > trial_.saving) {
      graph_ = JsonShapeGraph();
      groupsToSkip_ = kGroupsSkippedAfterFailedTrial;
    }
    trial_ = {};
  }
  if (groupsToSkip_ > 0) {
    --groupsToSkip_;
    return false;
  }
  ++trial_.groups;
  return true;
}

void JsonShapes::startGroup(Reader<StringRef> documents, size_t first, size_t count) {
  graph_.rankStates();
  waiting_.resize(graph_.size());
  slots_.resize(graph_.slotCount());
  containerBegins_.resize(graph_.slotCount());
  for (Slot& slot : slots_) slot.forms.fill(Form::Absent);
  hasRepeatedKey_.reset();

  JsonSelection& started = waiting_[JsonShapeGraph::kStart];
  size_t startedCount = 0;
  size_t groupBytes = 0;
  for (size_t row = 0; row < count; ++row) {
    if (documents.isNull(first + row)) {
      append(misses_, row);
      continue;
    }
    const std::string_view text = documents[first + row].view();
    cursors_.positions[row] = text.data();
    cursors_.ends[row] = text.data() + text.size();
    regularFrom_[row] = text.data();
    groupBytes += text.size();
    started.rows[startedCount] = static_cast<uint8_t>(row);
    ++startedCount;
  }
  if (startedCount == 0) return;
  started.size = startedCount;
  enqueue(JsonShapeGraph::kStart);
  meanDocumentSize_ = groupBytes / startedCount;

  // The CPU's own prefetcher cannot follow this many cursors. Documents mostly lie back to back, so those of the next
  // group are one group's bytes ahead. Large documents fetch their own next lines instead.
  cursors_.prefetchDistance = groupBytes <= kMaxPrefetchedGroupBytes ? groupBytes : 2 * kCacheLineSize;
}

void JsonShapes::finishGroup() {
  JsonSelection& accepted = waiting_[JsonShapeGraph::kAccept];
  if (hasRepeatedKey_.none()) {
    moveAll(accepted, hits_);
  } else {
    for (const uint8_t row : rowsOf(accepted)) append(hasRepeatedKey_[row] ? misses_ : hits_, row);
    accepted.size = 0;
  }
  trial_.saving += hits_.size * meanDocumentSize_;
}

/// For a state that has just ceased to be empty.
void JsonShapes::enqueue(StateId state) {
  if (state != JsonShapeGraph::kAccept) queue_.emplace(graph_[state].rank, state);
}

void JsonShapes::runState(StateId id) {
  JsonShapeGraph::State& state = graph_[id];
  JsonSelection& candidates = waiting_[id];
  for (size_t i = 0; i < state.steps.size() && candidates.size > 0; ++i) {
    Step& step = state.steps[i];
    JsonSelection& target = waiting_[step.target];
    const size_t waitedBefore = target.size;
    takeStep(step, candidates, target);
    const Rows passed = rowsOf(target).subspan(waitedBefore);
    if (passed.empty()) continue;

    if (waitedBefore == 0) enqueue(step.target);
    for (const Capture& capture : step.captures) record(capture, passed);
    // The more common step moves forward, so that the others are tried on fewer documents.
    step.uses += passed.size();
    if (i > 0 && step.uses > state.steps[i - 1].uses) std::swap(step, state.steps[i - 1]);
  }

  if (candidates.size == 0) return;
  if (state.fallThrough == JsonShapeGraph::kNoState) {
    moveAll(candidates, misses_);
    return;
  }
  if (waiting_[state.fallThrough].size == 0) enqueue(state.fallThrough);
  moveAll(candidates, waiting_[state.fallThrough]);
}

void JsonShapes::takeStep(const Step& step, JsonSelection& candidates, JsonSelection& passed) {
  trial_.cost += kCostOfStep + kCostOfStepPerDocument * candidates.size;
  const size_t passedBefore = passed.size;

  // The kernel settles nearly every document, and leaves a few to be looked at byte by byte.
  JsonSelection uncommon;
  simd::kernels().json->takeStep(step.text.data(), step.text.size(), step.hole, cursors_, candidates, passed, uncommon);
  if (step.lastIrregularByte) {
    const size_t regularOffset = *step.lastIrregularByte + 1;
    for (const uint8_t row : rowsOf(passed).subspan(passedBefore)) {
      regularFrom_[row] = cursors_.previous[row] + regularOffset;
    }
  }
  for (const uint8_t row : rowsOf(uncommon)) {
    append(takeUncommonStep(step, row) ? passed : candidates, row);
  }
}

/// For a document that has the step's text at its cursor, though perhaps not before its end. Takes any token that the
/// plain parser does, such as a string with escapes or a fraction.
bool JsonShapes::takeUncommonStep(const Step& step, uint8_t row) {
  const char* start = cursors_.positions[row];
  const char* end = cursors_.ends[row];
  if (step.text.size() >= static_cast<size_t>(end - start)) return false;
  OSMIA_CHECK(step.hole != JsonHole::None);
  const char* hole = start + step.text.size();
  const JsonToken token =
      step.hole == JsonHole::String ? scanJsonString(hole, end, '"', {}) : scanJsonNumber(hole, end, {});
  if (token.end == nullptr) return false;

  cursors_.previous[row] = start;
  cursors_.positions[row] = token.end;
  if (!token.isCanonical) {
    regularFrom_[row] = token.end;
  } else if (step.lastIrregularByte) {
    regularFrom_[row] = start + *step.lastIrregularByte + 1;
  }
  return true;
}

template <typename Begin, typename End>
void JsonShapes::fillSlot(Slot& slot, Rows rows, size_t quoteSize, Begin beginOf, End endOf) {
  for (const uint8_t row : rows) {
    if (slot.forms[row] != Form::Absent) [[unlikely]] {
      hasRepeatedKey_[row] = true;
    }
    const char* begin = beginOf(row);
    const size_t size = endOf(row) - begin;
    if (begin >= regularFrom_[row]) [[likely]] {
      slot.forms[row] = Form::Text;
      slot.values[row] = StringRef::ofPadded(begin + quoteSize, size - 2 * quoteSize);
    } else {
      slot.forms[row] = Form::Source;
      slot.values[row] = StringRef::ofPadded(begin, size);
    }
  }
}

void JsonShapes::record(const Capture& capture, Rows rows) {
  Slot& slot = slots_[capture.slot];
  const char** containerBegins = containerBegins_[capture.slot].data();
  const auto atOffset = [this, offset = capture.offset](uint8_t row) { return cursors_.previous[row] + offset; };
  const auto atEndOfStep = [this](uint8_t row) { return cursors_.positions[row]; };
  const auto atContainerBegin = [containerBegins](uint8_t row) { return containerBegins[row]; };

  switch (capture.kind) {
    case Capture::Kind::Open:
      for (const uint8_t row : rows) containerBegins[row] = atOffset(row);
      break;
    case Capture::Kind::Close: fillSlot(slot, rows, 0, atContainerBegin, atOffset); break;
    case Capture::Kind::String: fillSlot(slot, rows, 1, atOffset, atEndOfStep); break;
    case Capture::Kind::Leaf: fillSlot(slot, rows, 0, atOffset, atEndOfStep); break;
    case Capture::Kind::Null:
      fillSlot(slot, rows, 0, atOffset, atEndOfStep);
      for (const uint8_t row : rows) slot.forms[row] = Form::Source;
      break;
  }
}

}  // namespace osmia::engine
