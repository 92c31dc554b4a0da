#include "core/json/json_shape_graph.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/check.h"
#include "core/json/json_text.h"
#include "core/json/json_tokens.h"

namespace osmia::engine {
namespace {

// These bound the memory of a graph, and the depth to which appendInPostorder() recurses.
constexpr size_t kMaxStates = 2048;
constexpr size_t kMaxStepsFromState = 24;
constexpr size_t kMaxStepTextSize = 256;
constexpr size_t kMaxLearnedDepth = 32;

std::optional<uint32_t> findLastIrregularByte(std::string_view text) {
  for (size_t offset = text.size(); offset-- > 0;) {
    const char byte = text[offset];
    const bool isRegular = byte == '"' || (isPlainStringByte(byte) && byte != ' ' && byte != '\'');
    if (!isRegular) return static_cast<uint32_t>(offset);
  }
  return std::nullopt;
}

}  // namespace

/// Cuts one document into steps. None enters the graph before the whole document has proved free of repeated keys,
/// as only then do its wanted nodes say what a path captures in every document (invariant 2).
class JsonShapeGraph::StepCutter {
 public:
  StepCutter(JsonShapeGraph& graph, std::string_view document, const JsonNode& root,
             std::span<const JsonNode* const> wanted)
      : graph_(graph), root_(root), stepStart_(document.data()) {
    for (uint32_t slot = 0; slot < wanted.size(); ++slot) {
      if (wanted[slot] != nullptr) slotsByNode_.emplace(wanted[slot], slot);
    }
  }

  /// Empty for a document that cannot be learned.
  std::vector<Step> cut() && {
    if (!visit(root_, kAccept, 0)) return {};
    if (stepStart_ != root_.end) endStep(root_.end, simd::JsonHole::None, root_.end, kAccept);
    return std::move(steps_);
  }

 private:
  bool visit(const JsonNode& value, StateId state, size_t depth) {
    if (state == kNoState || depth > kMaxLearnedDepth) return false;
    const uint64_t lastDocument = std::exchange(graph_.paths_[state].lastDocument, graph_.documentCount_);
    const bool isRepeated = lastDocument == graph_.documentCount_;
    if (isRepeated) return false;
    if (value.extent == 1) return visitLeaf(value, state);

    const size_t slotCount = slotsByNode_.count(&value);
    capture(value, Capture::Kind::Open, value.begin);
    openCaptures_ += slotCount;
    if (value.is(JsonKind::Object)) {
      for (const JsonNode& key : value.keys()) {
        const StateId member = graph_.stateOfMember(state, jsonStringValue(key, scratch_));
        if (!visit(key.value(), member, depth + 1)) return false;
      }
    } else {
      size_t index = 0;
      for (const JsonNode& element : value.elements()) {
        if (!visit(element, graph_.stateOfElement(state, index), depth + 1)) return false;
        ++index;
      }
    }
    capture(value, Capture::Kind::Close, value.end);
    openCaptures_ -= slotCount;
    return true;
  }

  bool visitLeaf(const JsonNode& leaf, StateId state) {
    if (leaf.is(JsonKind::String)) {
      if (*leaf.begin != '"') return false;  // No hole takes single quotes.
      capture(leaf, Capture::Kind::String, leaf.begin);
      endStep(leaf.begin + 1, simd::JsonHole::String, leaf.end, state);
    } else if (leaf.isNumber()) {
      capture(leaf, Capture::Kind::Leaf, leaf.begin);
      endStep(leaf.begin, simd::JsonHole::Number, leaf.end, state);
    } else {
      capture(leaf, leaf.is(JsonKind::Null) ? Capture::Kind::Null : Capture::Kind::Leaf, leaf.begin);
      endStep(leaf.end, simd::JsonHole::None, leaf.end, state);
    }
    return true;
  }

  void capture(const JsonNode& value, Capture::Kind kind, const char* position) {
    const auto [first, last] = slotsByNode_.equal_range(&value);
    for (auto entry = first; entry != last; ++entry) {
      captures_.push_back({kind, entry->second, static_cast<uint32_t>(position - stepStart_)});
    }
  }

  void endStep(const char* textEnd, simd::JsonHole hole, const char* stepEnd, StateId target) {
    Step step{.text = std::string(stepStart_, textEnd), .hole = hole, .target = target};
    step.captures = std::exchange(captures_, {});
    const bool touchesWantedValue = openCaptures_ > 0 || !step.captures.empty();
    if (touchesWantedValue) step.lastIrregularByte = findLastIrregularByte(step.text);
    steps_.push_back(std::move(step));
    stepStart_ = stepEnd;
  }

  JsonShapeGraph& graph_;
  const JsonNode& root_;
  std::multimap<const JsonNode*, uint32_t> slotsByNode_;
  std::vector<Step> steps_;
  /// The Open captures so far that no Close has followed.
  size_t openCaptures_ = 0;
  std::string scratch_;

  // Of the step that is being cut.
  const char* stepStart_;
  std::vector<Capture> captures_;
};

JsonShapeGraph::JsonShapeGraph() : states_(kAccept + 1), paths_(kAccept + 1) {}

void JsonShapeGraph::learn(std::string_view document, const JsonNode& root, std::span<const JsonNode* const> wanted) {
  // A member of an object is two nodes and one state.
  if (!root.isContainer() || root.extent > 2 * kMaxStates) return;
  ++documentCount_;
  StateId source = kStart;
  for (Step& step : StepCutter(*this, document, root, wanted).cut()) {
    const StateId target = step.target;
    addStep(source, std::move(step));
    source = target;
  }
}

JsonShapeGraph::StateId JsonShapeGraph::stateOfMember(StateId object, std::string_view key) {
  const uint32_t known = paths_[object].keys.find(key);
  if (known != JsonKeyTable::kNone) return paths_[object].stateOfKey[known];
  const StateId added = addState(object);
  if (added == kNoState) return kNoState;
  paths_[object].keys.insert(key);
  paths_[object].stateOfKey.push_back(added);
  return added;
}

JsonShapeGraph::StateId JsonShapeGraph::stateOfElement(StateId array, size_t index) {
  if (index < paths_[array].stateOfElement.size()) return paths_[array].stateOfElement[index];
  OSMIA_CHECK(index == paths_[array].stateOfElement.size());
  const StateId added = addState(kNoState);
  if (added != kNoState) paths_[array].stateOfElement.push_back(added);
  return added;
}

JsonShapeGraph::StateId JsonShapeGraph::addState(StateId enclosingObject) {
  if (states_.size() == kMaxStates) return kNoState;
  states_.emplace_back();
  paths_.push_back({.enclosingObject = enclosingObject});
  return static_cast<StateId>(states_.size() - 1);
}

void JsonShapeGraph::addStep(StateId source, Step step) {
  OSMIA_CHECK(!step.text.empty() && step.target != source);
  std::vector<Step>& steps = states_[source].steps;
  if (steps.size() == kMaxStepsFromState || step.text.size() > kMaxStepTextSize) return;
  const auto hasSameText = [&](const Step& known) { return known.text == step.text; };
  if (std::ranges::any_of(steps, hasSameText)) return;

  for (const Capture& capture : step.captures) slotCount_ = std::max<size_t>(slotCount_, capture.slot + 1);
  steps.push_back(std::move(step));
  areRanksStale_ = true;
}

void JsonShapeGraph::rankStates() {
  if (!areRanksStale_) return;
  areRanksStale_ = false;

  // The reverse of a depth-first postorder is a topological order.
  std::vector<bool> isVisited(states_.size());
  std::vector<StateId> order;
  appendInPostorder(kStart, isVisited, order);
  std::ranges::reverse(order);
  for (uint32_t rank = 0; rank < order.size(); ++rank) states_[order[rank]].rank = rank;
  for (const StateId state : order) states_[state].fallThrough = findFallThrough(state);
}

void JsonShapeGraph::appendInPostorder(StateId state, std::vector<bool>& isVisited, std::vector<StateId>& order) const {
  isVisited[state] = true;
  for (const Step& step : states_[state].steps) {
    if (!isVisited[step.target]) appendInPostorder(step.target, isVisited, order);
  }
  order.push_back(state);
}

/// The nearest state ahead that one step reaches within the same object.
JsonShapeGraph::StateId JsonShapeGraph::findFallThrough(StateId state) const {
  const StateId object = paths_[state].enclosingObject;
  if (object == kNoState) return kNoState;
  StateId nearest = kNoState;
  for (const Step& step : states_[state].steps) {
    const uint32_t rank = states_[step.target].rank;
    if (paths_[step.target].enclosingObject != object || rank <= states_[state].rank) continue;
    if (nearest == kNoState || rank < states_[nearest].rank) nearest = step.target;
  }
  return nearest;
}

}  // namespace osmia::engine
