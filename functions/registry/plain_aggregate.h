#pragma once

#include "functions/registry/function_registry.h"
#include "functions/registry/plain_types.h"

// The plain form of an aggregate: a struct with `add(arguments...)`, `merge(const State&)` and `result()`, on the types
// of plain_types.h. It never sees a row with a NULL.
//
// A state of plain data is saved as it is. Any other also has `save(ByteWriter&) const`, `load(ByteReader&)` and a
// quick `memoryBytes() const` for what it holds on the heap. In place of result(), a state may have
// `appendResult(VectorBuilder&)`.

namespace osmia::engine {

template <typename State>
class PlainAccumulator final : public Accumulator {
 public:
  /// Every group starts as a copy of `empty`, which may hold the aggregate's options.
  explicit PlainAccumulator(State empty) : empty_(std::move(empty)) {}

  void resize(size_t groupCount) override { states_.resize(groupCount, empty_); }

  void add(Rows groups, std::span<const VectorPtr> arguments) override {
    State* states = states_.data();
    forEachRow(arguments, 0, groups.size(), [&](size_t row) -> State& { return states[groups[row]]; });
  }

  void addRange(uint32_t group, std::span<const VectorPtr> arguments, size_t begin, size_t end) override {
    State state = std::move(states_[group]);  // A local one can live in registers.
    forEachRow(arguments, begin, end, [&](size_t) -> State& { return state; });
    states_[group] = std::move(state);
  }

  VectorPtr save(size_t firstGroup, size_t count) override {
    VectorBuilder saved(TypeKind::Binary, count);
    std::string bytes;
    for (const State& state : std::span(states_.data() + firstGroup, count)) {
      if constexpr (kIsPlainData) {
        saved.appendString({reinterpret_cast<const char*>(&state), sizeof(State)});
      } else {
        bytes.clear();
        ByteWriter out(bytes);
        state.save(out);
        saved.appendString(bytes);
      }
    }
    return saved.finish();
  }

  void merge(Rows groups, const VectorPtr& states) override {
    const Reader<StringRef> saved(*states);
    for (size_t row = 0; row < groups.size(); ++row) {
      State other = empty_;
      if constexpr (kIsPlainData) {
        std::memcpy(static_cast<void*>(&other), saved[row].data(), sizeof(State));
      } else {
        ByteReader in(saved[row].view());
        other.load(in);
      }
      change(states_[groups[row]], [&](State& state) { state.merge(other); });
    }
  }

  void appendResults(size_t firstGroup, size_t count, VectorBuilder& results) override {
    for (State& state : std::span(states_.data() + firstGroup, count)) {
      if constexpr (requires { state.appendResult(results); }) {
        state.appendResult(results);
      } else {
        PlainType<std::remove_cvref_t<decltype(state.result())>>::append(results, state.result());
      }
    }
  }

  size_t memoryBytes() const override { return states_.size() * sizeof(State) * 3 / 2 + heapBytes_; }

 private:
  static constexpr bool kIsPlainData = std::is_trivially_copyable_v<State>;

  template <typename Change>
  void change(State& state, const Change& apply) {
    if constexpr (!kIsPlainData) heapBytes_ -= state.memoryBytes();
    apply(state);
    if constexpr (!kIsPlainData) heapBytes_ += state.memoryBytes();
  }

  template <typename StateOfRow>
  void forEachRow(std::span<const VectorPtr> arguments, size_t begin, size_t end, const StateOfRow& stateOfRow) {
    CallShape<decltype(&State::add)>::withParameters([&]<typename... Parameters>() {
      withPlainReaders<Parameters...>(arguments, [&](const auto... readers) {
        for (size_t row = begin; row < end; ++row) {
          if ((readers.isNull(row) || ...)) continue;
          change(stateOfRow(row), [&](State& state) { state.add(readers.read(row)...); });
        }
      });
    });
  }

  State empty_;
  std::conditional_t<kIsPlainData, PodArray<State>, std::vector<State>> states_;
  size_t heapBytes_ = 0;
};

/// For a bind step that has converted the arguments itself.
template <typename State>
BoundAggregate bindPlainAggregate(const CallSite& site, Type result, State empty = {}) {
  return site.aggregate(std::move(result), TypeKind::Binary,
                        [empty] { return std::unique_ptr<Accumulator>(new PlainAccumulator<State>(empty)); });
}

template <typename State>
void FunctionRegistry::addAggregate(FunctionDescription description) {
  addAggregate(std::move(description), {CallShape<decltype(&State::add)>::parameterTypes()}, [](CallSite& site) {
    return bindPlainAggregate<State>(site, PlainType<typename CallShape<decltype(&State::result)>::Result>::type());
  });
}

}  // namespace osmia::engine
