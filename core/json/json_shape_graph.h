#pragma once

#include <optional>
#include <span>

#include "core/json/json_key_table.h"
#include "core/json/json_node.h"
#include "core/simd/json_kernels.h"

namespace osmia::engine {

/// A finite automaton, learned from parsed documents, that accepts documents of the same shapes.
///
/// Call a scalar or an empty container a leaf. A document is cut into steps after each leaf. A step is fixed text,
/// and then a hole if the leaf is a string or a number:
///
///     {"id":7,"app":{"os":"ios"},"ok":true}
///
///     From        Text             Hole     To
///     start       {"id":           number   $.id
///     $.id        ,"app":{"os":"   string   $.app.os
///     $.app.os    },"ok":true               $.ok
///     $.ok        }                         $
///
/// A state stands for "the value at this path has just ended". It does not record how the document got there, so
/// documents that differ in an optional key part ways and meet again: n optional keys take at most n * n steps, not
/// 2^n shapes.
///
/// Invariants:
/// 1. A state's path names every container that is open in it, which is all that a JSON parser remembers. Each step
///    was cut from a valid document between the same two states. So any walk from kStart to kAccept, with a valid
///    token in each hole, is valid JSON, even if no one document has taken it before.
/// 2. A step's state and text decide which paths it passes, and so what it captures.
/// 3. Each step consumes at least one byte, and each fall-through leads to a higher rank, so every walk ends.
class JsonShapeGraph {
 public:
  using StateId = uint32_t;
  static constexpr StateId kStart = 0;
  /// The outermost value has ended. Spark ignores what follows it.
  static constexpr StateId kAccept = 1;
  static constexpr StateId kNoState = UINT32_MAX;

  /// Marks where a wanted value begins or ends within a step.
  struct Capture {
    enum class Kind : uint8_t {
      Open,    ///< A container begins at `offset`.
      Close,   ///< It ends at `offset`.
      String,  ///< A string begins at `offset`, and ends with the step.
      Null,    ///< The same for `null`.
      Leaf,    ///< The same for any other leaf.
    };

    Kind kind;
    uint32_t slot;
    /// From the start of the step.
    uint32_t offset;
  };

  struct Step {
    std::string text;
    simd::JsonHole hole;
    StateId target;
    std::vector<Capture> captures;
    /// The offset in `text` of the last blank, escape or other byte that Spark may not write back as it is. Only a
    /// step that passes a part of a wanted value has one.
    std::optional<uint32_t> lastIrregularByte;
    /// How many documents have taken it.
    uint64_t uses = 0;
  };

  struct State {
    /// In any order: a document that fits two is valid by either.
    std::vector<Step> steps;
    /// Where to try a document that fits no step: the state after the object's next key, as if that key had been
    /// there. The same containers are open in both, so invariant 1 holds. This saves learning a step for each run of
    /// absent keys.
    StateId fallThrough = kNoState;
    /// The place in a topological order, as far as there is one: keys that come in varying order make cycles.
    uint32_t rank = 0;
  };

  JsonShapeGraph();

  size_t size() const { return states_.size(); }
  State& operator[](StateId state) { return states_[state]; }
  /// One more than the highest slot that any step captures.
  size_t slotCount() const { return slotCount_; }

  /// Adds the steps of a document that was parsed with the default JsonSyntax, as far as there is room. `wanted` has
  /// the node for each slot, or null. Where no key repeats, which node that is must depend only on its path and on
  /// whether it is `null`.
  void learn(std::string_view document, const JsonNode& root, std::span<const JsonNode* const> wanted);

  /// Brings the ranks and fall-throughs up to date after learn().
  void rankStates();

 private:
  class StepCutter;

  /// The states also form a tree, by their paths.
  struct PathNode {
    /// kNoState unless the path ends in a key.
    StateId enclosingObject = kNoState;
    JsonKeyTable keys;
    std::vector<StateId> stateOfKey;
    std::vector<StateId> stateOfElement;
    /// The last document that had this path, by which a repeated key shows.
    uint64_t lastDocument = 0;
  };

  // These add the state if it is new. They give kNoState if there is no room for it.
  StateId stateOfMember(StateId object, std::string_view key);
  StateId stateOfElement(StateId array, size_t index);
  StateId addState(StateId enclosingObject);

  void addStep(StateId source, Step step);
  void appendInPostorder(StateId state, std::vector<bool>& isVisited, std::vector<StateId>& order) const;
  StateId findFallThrough(StateId state) const;

  std::vector<State> states_;
  std::vector<PathNode> paths_;  ///< One for each state.
  size_t slotCount_ = 0;
  uint64_t documentCount_ = 0;
  bool areRanksStale_ = false;
};

}  // namespace osmia::engine
