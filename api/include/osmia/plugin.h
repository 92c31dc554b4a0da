#pragma once

#include <stddef.h>
#include <stdint.h>

// Your own SQL functions. A plugin needs this header alone, and links to nothing:
//
//   #include <osmia/plugin.h>
//
//   OSMIA_PLUGIN(plugin) {
//     plugin.addFunction(osmia::scalar({.name = "twice"}, [](int64_t n) { return 2 * n; }));
//   }
//
//   c++ -std=c++20 -O2 -shared -fPIC twice.cpp -o twice.so
//
// A host program hands the same thing to Database::addFunction().
//
// First comes the C interface, which is all that crosses between the engine and a function. Its rules:
//
// 1. Later versions only add members at the ends of structs, and never to OsmiaString or OsmiaList. No other struct is
//    passed by value or in an array.
// 2. A function that returns `const char*` returns NULL, or a message that ends the statement and stays valid until
//    the thread's next call. Nothing is thrown across.
// 3. What is passed by pointer is valid only during the call.

#define OSMIA_PLUGIN_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif

/// A STRING or BINARY. Up to 12 bytes lie in the value itself, from `prefix` on; more lie at `pointer`.
struct OsmiaString {
  uint32_t size;
  char prefix[4];
  const char* pointer;
};

/// An ARRAY: a run of rows in its column's first child.
struct OsmiaList {
  uint32_t offset;
  uint32_t length;
};

struct OsmiaColumn {
  /// A BOOLEAN is a byte, a DATE 32 bits of days and a TIMESTAMP 64 bits of microseconds since 1970 UTC.
  const void* values;
  /// NULL, or a byte per row that is 1 where the value is NULL.
  const uint8_t* nulls;
  const struct OsmiaColumn* const* children;
};

/// A column that is being built. An ARRAY is built by appending its elements to child 0 and closing it, and a
/// generator's row by appending a value to each child and closing it.
struct OsmiaOutput;

struct OsmiaEngine {
  uint32_t version;
  const char* (*appendNull)(struct OsmiaOutput*);
  const char* (*appendNumber)(struct OsmiaOutput*, const void* value);
  const char* (*appendString)(struct OsmiaOutput*, const char* bytes, size_t size);
  struct OsmiaOutput* (*child)(struct OsmiaOutput*, size_t index);
  const char* (*close)(struct OsmiaOutput*);
};

/// The work of one call: rows, or groups, from `begin` to `end` - 1.
struct OsmiaBatch {
  const struct OsmiaEngine* engine;
  size_t begin;
  size_t end;
  const struct OsmiaColumn* const* arguments;
  /// Takes one value for each of them. A generator's value is an ARRAY of rows.
  struct OsmiaOutput* output;
  /// In place of `output`, for a scalar function whose result has a fixed width. `nulls` starts as zeros, and is there
  /// only with OSMIA_GIVES_NULLS.
  void* numbers;
  uint8_t* nulls;
  /// For an aggregate: the group of each row, or NULL if all rows belong to `group`.
  const uint32_t* groups;
  uint32_t group;
};

enum { OSMIA_SCALAR = 1, OSMIA_AGGREGATE = 2, OSMIA_GENERATOR = 3 };
/// Without OSMIA_TAKES_NULLS, a scalar function or generator never sees a row with a NULL argument.
enum { OSMIA_NONDETERMINISTIC = 1, OSMIA_TAKES_NULLS = 2, OSMIA_GIVES_NULLS = 4 };

/// One overload. Lists end with NULL, and may be NULL themselves. Types are written as in `array<bigint>`.
struct OsmiaFunction {
  uint32_t size;  ///< sizeof(struct OsmiaFunction), which tells what members the plugin knew of.
  uint32_t kind;
  uint32_t flags;
  const char* name;
  const char* const* aliases;
  const char* const* classNames;
  const char* parameters;
  const char* summary;
  const char* const* examples;  ///< By turns, what follows SELECT and what it prints.
  const char* const* parameterTypes;
  const char* const* resultTypes;  ///< One, or a generator's columns.
  const char* const* columnNames;

  /// The `self` of the calls below. The engine keeps a copy, and copies that for each thread, perhaps on several
  /// threads at once. Without `copy`, all threads share this very pointer.
  void* self;
  const char* (*copy)(const void* self, void** copied);
  void (*release)(void* copied);

  /// Computes a scalar function or generator, or adds rows to an aggregate's groups.
  const char* (*apply)(void* self, const struct OsmiaBatch*);

  // An aggregate's `self` holds the states of groups 0, 1, 2, ...
  const char* (*resize)(void* self, size_t groupCount);
  /// Appends each group's state as a BINARY. merge() gets those as its one argument.
  const char* (*save)(void* self, const struct OsmiaBatch*);
  const char* (*merge)(void* self, const struct OsmiaBatch*);
  const char* (*finish)(void* self, const struct OsmiaBatch*);
  size_t (*memoryBytes)(const void* self);
};

struct OsmiaRegistry {
  uint32_t version;
  void* self;
  const char* (*add)(void* self, const struct OsmiaFunction*);
};

// What a plugin defines. The first returns OSMIA_PLUGIN_VERSION.
__attribute__((visibility("default"))) uint32_t osmiaPluginVersion(void);
__attribute__((visibility("default"))) const char* osmiaRegisterFunctions(const struct OsmiaRegistry*);

#ifdef __cplusplus
}

#include <cstring>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

// The C++ wrapper. Functions take and return bool, int8_t to int64_t, float, double, std::string_view, std::string,
// the three structs below, and std::vector and std::optional of any of them. A row with a NULL that no std::optional
// takes is skipped: it gives NULL, adds nothing to an aggregate, and generates no rows.

namespace osmia {

struct Date {
  int32_t days;  ///< Since 1970-01-01.
};

struct Timestamp {
  int64_t microseconds;  ///< Since 1970-01-01 00:00:00 UTC.
};

struct Binary {
  std::string bytes;
};

struct Description {
  std::string name;
  std::vector<std::string> aliases = {};
  /// What CREATE FUNCTION ... AS may name it by.
  std::vector<std::string> classNames = {};
  /// As in `text, length`.
  std::string parameters = {};
  std::string summary = {};
  /// What follows SELECT, and what it prints.
  std::vector<std::pair<std::string, std::string>> examples = {};
  /// The names of a generator's columns.
  std::vector<std::string> columns = {};
  /// Whether equal arguments give equal results, so that one call may stand for many.
  bool deterministic = true;
};

/// The workings of scalar(), aggregate() and generator(). No part of the interface: it may change in any release.
namespace wrapper {

inline void check(const char* failure) {
  if (failure != nullptr) throw std::runtime_error(failure);
}

/// One buffer for all functions, since every thread of the process pays for it out of its stack.
inline const char* keepMessage(std::string_view text) noexcept {
  thread_local char message[1024];
  message[text.copy(message, sizeof(message) - 1)] = '\0';
  return message;
}

template <typename Action>
const char* catching(const Action& action) noexcept {
  try {
    action();
    return nullptr;
  } catch (const std::exception& error) {
    return keepMessage(error.what());
  } catch (...) {
    return "it threw something that is no std::exception";
  }
}

struct Output {
  const OsmiaEngine* engine;
  OsmiaOutput* column;

  Output child(size_t index) const { return {engine, engine->child(column, index)}; }
  void appendNull() const { check(engine->appendNull(column)); }
  void close() const { check(engine->close(column)); }
};

/// How a C++ type is named in SQL, read and written.
template <typename T>
struct Value {
  static_assert(sizeof(T) == 0, "this C++ type stands for no SQL type; integers must be signed");
};

struct Plain {
  static constexpr bool kIsNumber = false;
  static constexpr bool kIsOptional = false;
  /// Whether a value that is not NULL always fits.
  static constexpr bool kIsFlat = true;
  static bool fits(const OsmiaColumn& column, size_t row) { return column.nulls == nullptr || column.nulls[row] == 0; }
};

template <typename T>
  requires(std::is_signed_v<T> && sizeof(T) <= 8) || std::is_same_v<T, bool> || std::is_same_v<T, Date> ||
          std::is_same_v<T, Timestamp>
struct Value<T> : Plain {
  static constexpr bool kIsNumber = true;
  static std::string type() {
    if (std::is_same_v<T, bool>) return "boolean";
    if (std::is_class_v<T>) return std::is_same_v<T, Date> ? "date" : "timestamp";
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float" : "double";
    return sizeof(T) == 1 ? "tinyint" : sizeof(T) == 2 ? "smallint" : sizeof(T) == 4 ? "int" : "bigint";
  }
  static T read(const OsmiaColumn& column, size_t row) { return static_cast<const T*>(column.values)[row]; }
  static void append(Output out, T value) { check(out.engine->appendNumber(out.column, &value)); }
  static void store(const OsmiaBatch& batch, size_t row, T value) { static_cast<T*>(batch.numbers)[row] = value; }
};

template <>
struct Value<std::string_view> : Plain {
  static std::string type() { return "string"; }
  static std::string_view read(const OsmiaColumn& column, size_t row) {
    const OsmiaString& text = static_cast<const OsmiaString*>(column.values)[row];
    return {text.size <= 12 ? reinterpret_cast<const char*>(&text) + sizeof(text.size) : text.pointer, text.size};
  }
  static void append(Output out, std::string_view text) {
    check(out.engine->appendString(out.column, text.data(), text.size()));
  }
};
using Text = Value<std::string_view>;

template <>
struct Value<std::string> : Text {
  static std::string read(const OsmiaColumn& column, size_t row) { return std::string(Text::read(column, row)); }
};

template <>
struct Value<Binary> : Plain {
  static std::string type() { return "binary"; }
  static Binary read(const OsmiaColumn& column, size_t row) { return {std::string(Text::read(column, row))}; }
  static void append(Output out, const Binary& value) { Text::append(out, value.bytes); }
};

template <typename T>
struct Value<std::vector<T>> : Plain {
  static constexpr bool kIsFlat = false;
  static std::string type() { return "array<" + Value<T>::type() + ">"; }
  static bool fits(const OsmiaColumn& column, size_t row) {
    if (!Plain::fits(column, row)) return false;
    const OsmiaList list = static_cast<const OsmiaList*>(column.values)[row];
    for (size_t i = 0; i < list.length; ++i) {
      if (!Value<T>::fits(*column.children[0], list.offset + i)) return false;
    }
    return true;
  }
  static std::vector<T> read(const OsmiaColumn& column, size_t row) {
    const OsmiaList list = static_cast<const OsmiaList*>(column.values)[row];
    std::vector<T> elements;
    elements.reserve(list.length);
    for (size_t i = 0; i < list.length; ++i) elements.push_back(Value<T>::read(*column.children[0], list.offset + i));
    return elements;
  }
  static void append(Output out, const std::vector<T>& elements) {
    const Output child = out.child(0);
    for (const auto& element : elements) Value<T>::append(child, element);
    out.close();
  }
};

template <typename T>
struct Value<std::optional<T>> : Value<T> {
  static constexpr bool kIsOptional = true;
  static bool fits(const OsmiaColumn&, size_t) { return true; }
  static std::optional<T> read(const OsmiaColumn& column, size_t row) {
    if (!Value<T>::fits(column, row)) return std::nullopt;
    return Value<T>::read(column, row);
  }
  static void append(Output out, const std::optional<T>& value) {
    if (value) {
      Value<T>::append(out, *value);
    } else {
      out.appendNull();
    }
  }
  static void store(const OsmiaBatch& batch, size_t row, const std::optional<T>& value) {
    Value<T>::store(batch, row, value.value_or(T{}));
    batch.nulls[row] = !value;
  }
};

template <typename... Ts>
struct Parameters {
  static constexpr bool kTakeNulls = (Value<Ts>::kIsOptional || ...);
  /// Whether the engine alone cannot tell which rows to skip.
  static constexpr bool kNeedCheck = kTakeNulls || !(Value<Ts>::kIsFlat && ...);
  static std::vector<std::string> types() { return {Value<Ts>::type()...}; }

  /// Calls use(row, arguments...) or skip(row) for each row.
  template <bool kCheck, typename Use, typename Skip>
  static void forEachRow(const OsmiaBatch& batch, const Use& use, const Skip& skip) {
    [&]<size_t... kAt>(std::index_sequence<kAt...>) {
      [[maybe_unused]] const OsmiaColumn columns[] = {*batch.arguments[kAt]..., {}};  // Local, so never reloaded.
      for (size_t row = batch.begin, end = batch.end; row < end; ++row) {
        if (!kCheck || (Value<Ts>::fits(columns[kAt], row) && ...)) {
          use(row, Value<Ts>::read(columns[kAt], row)...);
        } else {
          skip(row);
        }
      }
    }(std::index_sequence_for<Ts...>());
  }
};

/// The parameters and result of a function, a member function or a lambda.
template <typename Callable>
struct Shape : Shape<decltype(&Callable::operator())> {};
template <typename R, typename... Ps, bool kNoexcept>
struct Shape<R (*)(Ps...) noexcept(kNoexcept)> {
  using Result = Value<std::remove_cvref_t<R>>;
  using Takes = Parameters<std::remove_cvref_t<Ps>...>;
  template <auto kFunction>
  static auto inlined() {
    return [](Ps... arguments) -> R { return kFunction(std::forward<Ps>(arguments)...); };
  }
};
template <typename R, typename C, typename... Ps, bool kNoexcept>
struct Shape<R (C::*)(Ps...) noexcept(kNoexcept)> : Shape<R (*)(Ps...)> {};
template <typename R, typename C, typename... Ps, bool kNoexcept>
struct Shape<R (C::*)(Ps...) const noexcept(kNoexcept)> : Shape<R (*)(Ps...)> {};

template <typename Callable>
struct Scalar {
  using Takes = typename Shape<Callable>::Takes;
  using Result = typename Shape<Callable>::Result;
  Callable function;

  void apply(const OsmiaBatch& given) {
    const OsmiaBatch batch = given;
    const Output out{batch.engine, batch.output};
    const auto use = [&]([[maybe_unused]] size_t row, auto&&... arguments) {
      if constexpr (Result::kIsNumber) {
        Result::store(batch, row, function(std::move(arguments)...));
      } else {
        Result::append(out, function(std::move(arguments)...));
      }
    };
    Takes::template forEachRow<Takes::kNeedCheck>(batch, use, [&](size_t row) {
      if (Result::kIsNumber) {
        batch.nulls[row] = 1;
      } else {
        out.appendNull();
      }
    });
  }
};

template <typename Callable, typename Rows, typename Takes>
struct Generator {
  Callable function;

  void apply(const OsmiaBatch& batch) {
    const Output out{batch.engine, batch.output};
    Rows rows(out.child(0));
    const auto use = [&](size_t, auto&&... arguments) {
      function(rows, std::move(arguments)...);
      out.close();
    };
    Takes::template forEachRow<Takes::kNeedCheck>(batch, use, [&](size_t) { out.close(); });
  }
};

template <typename State>
struct Groups {
  using Takes = typename Shape<decltype(&State::add)>::Takes;
  using Result = Value<std::remove_cvref_t<decltype(std::declval<const State&>().result())>>;
  static constexpr bool kSavesItself = requires(const State& state) { state.save(); };
  static_assert(kSavesItself || std::is_trivially_copyable_v<State>,
                "a state that is not plain data needs `std::string save() const` and `void load(std::string_view)`");

  State empty;
  std::vector<State> states = {};
  size_t heapBytes = 0;

  template <typename Change>
  void change(const OsmiaBatch& batch, size_t row, const Change& action) {
    State& state = states[batch.groups != nullptr ? batch.groups[row] : batch.group];
    if constexpr (requires { state.memoryBytes(); }) heapBytes -= state.memoryBytes();
    action(state);
    if constexpr (requires { state.memoryBytes(); }) heapBytes += state.memoryBytes();
  }
  void apply(const OsmiaBatch& batch) {
    const auto use = [&](size_t row, auto&&... arguments) {
      change(batch, row, [&](State& state) { state.add(std::move(arguments)...); });
    };
    Takes::template forEachRow<true>(batch, use, [](size_t) {});
  }
  void save(const OsmiaBatch& batch) {
    for (size_t group = batch.begin; group < batch.end; ++group) {
      if constexpr (kSavesItself) {
        Text::append({batch.engine, batch.output}, std::as_const(states[group]).save());
      } else {
        Text::append({batch.engine, batch.output}, {reinterpret_cast<const char*>(&states[group]), sizeof(State)});
      }
    }
  }
  void merge(const OsmiaBatch& batch) {
    for (size_t row = batch.begin; row < batch.end; ++row) {
      State other = empty;
      if constexpr (kSavesItself) {
        other.load(Text::read(*batch.arguments[0], row));
      } else {
        std::memcpy(static_cast<void*>(&other), Text::read(*batch.arguments[0], row).data(), sizeof(State));
      }
      change(batch, row, [&](State& state) { state.merge(other); });
    }
  }
  void finish(const OsmiaBatch& batch) {
    for (size_t group = batch.begin; group < batch.end; ++group)
      Result::append({batch.engine, batch.output}, std::as_const(states[group]).result());
  }
};

template <typename Self, auto kMember>
const char* callMember(void* self, const OsmiaBatch* batch) {
  return catching([&] { (static_cast<Self*>(self)->*kMember)(*batch); });
}

}  // namespace wrapper

/// What scalar(), aggregate() and generator() make: an OsmiaFunction that owns what it points to.
class Function : public OsmiaFunction {
 public:
  template <typename Self>
  Function(uint32_t ofKind, uint32_t withFlags, const Description& description, Self original,
           std::vector<std::string> takes, std::vector<std::string> gives)
      : OsmiaFunction() {
    size = sizeof(OsmiaFunction);
    kind = ofKind;
    flags = withFlags | (description.deterministic ? 0 : uint32_t{OSMIA_NONDETERMINISTIC});
    name = keep(description.name)->c_str();
    aliases = keepList(description.aliases);
    classNames = keepList(description.classNames);
    parameters = keep(description.parameters)->c_str();
    summary = keep(description.summary)->c_str();
    std::vector<std::string> byTurns;
    for (const auto& example : description.examples) byTurns.insert(byTurns.end(), {example.first, example.second});
    examples = keepList(std::move(byTurns));
    parameterTypes = keepList(std::move(takes));
    resultTypes = keepList(std::move(gives));
    columnNames = keepList(description.columns);
    self = keep(std::move(original));
    copy = [](const void* from, void** to) {
      return wrapper::catching([&] { *to = new Self(*static_cast<const Self*>(from)); });
    };
    release = [](void* copied) { delete static_cast<Self*>(copied); };
    apply = wrapper::callMember<Self, &Self::apply>;
  }

 private:
  template <typename T>
  T* keep(T value) {
    return static_cast<T*>(kept_.emplace_back(std::make_shared<T>(std::move(value))).get());
  }
  const char* const* keepList(std::vector<std::string> texts) {
    std::vector<const char*> list;
    for (const std::string& text : *keep(std::move(texts))) list.push_back(text.c_str());
    list.push_back(nullptr);
    return keep(std::move(list))->data();
  }
  std::vector<std::shared_ptr<void>> kept_;
};

/// A scalar function from a lambda. Each thread calls its own copy.
template <typename Callable>
Function scalar(const Description& description, Callable function) {
  using Self = wrapper::Scalar<Callable>;
  const uint32_t flags = (Self::Takes::kTakeNulls ? OSMIA_TAKES_NULLS : 0) |
                         (Self::Takes::kNeedCheck || Self::Result::kIsOptional ? OSMIA_GIVES_NULLS : 0);
  return {OSMIA_SCALAR, flags, description, Self{std::move(function)}, Self::Takes::types(), {Self::Result::type()}};
}

/// The same from a plain function, which is compiled into the loop over the rows.
template <auto kFunction>
Function scalar(const Description& description) {
  return scalar(description, wrapper::Shape<decltype(kFunction)>::template inlined<kFunction>());
}

/// An aggregate from a struct with `add(arguments...)`, `merge(const State&)` and `result() const`. One that is not
/// plain data also has `std::string save() const` and `load(std::string_view)`, and may have a quick `memoryBytes()`
/// for what it holds on the heap. Every group starts as a copy of `empty`.
template <typename State>
Function aggregate(const Description& description, State empty = {}) {
  using Self = wrapper::Groups<State>;
  Function function(OSMIA_AGGREGATE, 0, description, Self{std::move(empty)}, Self::Takes::types(),
                    {Self::Result::type()});
  function.resize = [](void* self, size_t count) {
    Self& groups = *static_cast<Self*>(self);
    return wrapper::catching([&] {
      if constexpr (requires { groups.empty.memoryBytes(); })
        groups.heapBytes += (count - groups.states.size()) * groups.empty.memoryBytes();
      groups.states.resize(count, groups.empty);
    });
  };
  function.save = wrapper::callMember<Self, &Self::save>;
  function.merge = wrapper::callMember<Self, &Self::merge>;
  function.finish = wrapper::callMember<Self, &Self::finish>;
  function.memoryBytes = [](const void* self) {
    const Self& groups = *static_cast<const Self*>(self);
    return groups.states.capacity() * sizeof(State) + groups.heapBytes;
  };
  return function;
}

/// Where a generator puts its rows.
template <typename... Columns>
class Emitter {
 public:
  explicit Emitter(wrapper::Output rows) : rows_(rows) {}
  void operator()(const Columns&... values) {
    size_t index = 0;
    (wrapper::Value<Columns>::append(rows_.child(index++), values), ...);
    rows_.close();
  }

 private:
  wrapper::Output rows_;
};

/// A generator from a function or lambda whose first parameter is an `Emitter<Columns...>&`.
template <typename Callable>
Function generator(const Description& description, Callable function) {
  using wrapper::Parameters;
  return [&]<typename... Columns, typename... Ps>(Parameters<Emitter<Columns...>, Ps...>*) -> Function {
    using Takes = Parameters<Ps...>;
    return {OSMIA_GENERATOR, Takes::kTakeNulls ? uint32_t{OSMIA_TAKES_NULLS} : 0,
            description,     wrapper::Generator<Callable, Emitter<Columns...>, Takes>{std::move(function)},
            Takes::types(),  Parameters<Columns...>::types()};
  }(static_cast<typename wrapper::Shape<Callable>::Takes*>(nullptr));
}

/// What the body of OSMIA_PLUGIN adds its functions to.
struct Plugin {
  const OsmiaRegistry& registry;
  void addFunction(const OsmiaFunction& function) const { wrapper::check(registry.add(registry.self, &function)); }
};

}  // namespace osmia

/// Begins the block that registers a plugin's functions. It runs once for each database that loads the plugin.
#define OSMIA_PLUGIN(plugin)                                                     \
  static void osmiaPluginBody(const osmia::Plugin&);                             \
  extern "C" uint32_t osmiaPluginVersion() { return OSMIA_PLUGIN_VERSION; }      \
  extern "C" const char* osmiaRegisterFunctions(const OsmiaRegistry* registry) { \
    return osmia::wrapper::catching([&] { osmiaPluginBody({*registry}); });      \
  }                                                                              \
  static void osmiaPluginBody(const osmia::Plugin& plugin)

#endif
