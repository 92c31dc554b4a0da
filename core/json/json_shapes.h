#pragma once

#include <array>
#include <bitset>
#include <queue>

#include "core/json/json_shape_graph.h"
#include "core/vector/vector.h"

namespace osmia::engine {

/// Finds wanted values in documents without parsing them, by running a JsonShapeGraph over a group at a time.
///
/// The documents of a column mostly come from one program, so a few of them, parsed, show the graph nearly every step
/// that the others take. A document that the graph does not accept is a miss: the caller parses it, and offers it to
/// learn().
///
/// The graph runs as a vectorized operator does. Each state has a selection of the documents that wait in it, and
/// each of its steps is one loop over that selection. States run in topological order, so that documents that have
/// parted ways gather again before they go on.
///
/// Invariants:
/// 1. During match(), each document of the group waits in exactly one state, or is a miss.
/// 2. A state other than kAccept is in the queue if and only if documents wait in it.
/// 3. No cursor is past the end of its document.
///
/// One thread uses it at a time.
class JsonShapes {
 public:
  static constexpr size_t kGroupSize = simd::JsonCursors::kGroupSize;

  /// Documents, by their positions in the group.
  using Rows = std::span<const uint8_t>;

  enum class Form : uint8_t {
    Absent,
    Text,    ///< The value as a look-up gives it: a string without its quotes, or else JSON that is already compact.
    Source,  ///< The value as it stands in the document, for the caller to parse. `null` comes in this form.
  };

  /// One wanted value in each document of the group. It is set only for the hits.
  struct Slot {
    /// First, so that even a text that is inlined in the last has the padding that StringRef::ofPadded() needs.
    std::array<StringRef, kGroupSize> values;
    std::array<Form, kGroupSize> forms;
  };

  /// Sorts the `count` rows from `first` on, at most kGroupSize, into hits() and misses(). NULLs are misses.
  void match(const Reader<StringRef>& documents, size_t first, size_t count);
  Rows hits() const { return {hits_.rows, hits_.size}; }
  Rows misses() const { return {misses_.rows, misses_.size}; }
  /// Any slot beyond these is absent from every hit.
  std::span<const Slot> slots() const { return slots_; }

  /// Offers a miss to JsonShapeGraph::learn(), which says what `wanted` must be.
  void learn(std::string_view document, const JsonNode& root, std::span<const JsonNode* const> wanted);

 private:
  using StateId = JsonShapeGraph::StateId;
  using Step = JsonShapeGraph::Step;
  using Capture = JsonShapeGraph::Capture;
  using RankedState = std::pair<uint32_t, StateId>;

  /// Tells whether matching costs less than the parsing that it saves. It does not where keys are data, such as ids,
  /// or come in any order. The unit of both is the time to parse a byte.
  struct Trial {
    size_t groups = 0;
    size_t cost = 0;
    size_t saving = 0;
  };

  bool isWorthMatching();
  void startGroup(Reader<StringRef> documents, size_t first, size_t count);
  void finishGroup();

  void runState(StateId id);
  void enqueue(StateId state);
  /// Moves the candidates that fit the step to `passed`, and their cursors over it.
  void takeStep(const Step& step, simd::JsonSelection& candidates, simd::JsonSelection& passed);
  bool takeUncommonStep(const Step& step, uint8_t row);

  /// For documents that have just taken the capture's step.
  void record(const Capture& capture, Rows rows);
  template <typename Begin, typename End>
  void fillSlot(Slot& slot, Rows rows, size_t quoteSize, Begin beginOf, End endOf);

  JsonShapeGraph graph_;
  Trial trial_;
  size_t groupsToSkip_ = 0;

  // Of the current group.
  size_t documentsLeftToLearn_ = 0;
  simd::JsonCursors cursors_;
  std::vector<simd::JsonSelection> waiting_;  ///< For each state.
  std::priority_queue<RankedState, std::vector<RankedState>, std::greater<>> queue_;
  std::vector<Slot> slots_;
  /// For each slot and document, where the container that it captures began.
  std::vector<std::array<const char*, kGroupSize>> containerBegins_;
  /// For each document, just past the last byte so far that Spark may not write back as it is. A value that begins
  /// there or later is canonical.
  std::array<const char*, kGroupSize> regularFrom_;
  /// For each document, whether a slot was filled twice. Only the parser knows which of repeated keys counts.
  std::bitset<kGroupSize> hasRepeatedKey_;
  size_t meanDocumentSize_ = 0;
  simd::JsonSelection hits_;
  simd::JsonSelection misses_;
};

}  // namespace osmia::engine
