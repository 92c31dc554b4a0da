#pragma once

#include <map>
#include <variant>

#include "functions/registry/call_site.h"

namespace osmia::engine {

struct FunctionExample {
  /// What follows SELECT in a query, such as `factorial(5)` or `sum(n) FROM VALUES (1), (2) AS t(n)`.
  std::string sql;
  /// What the query prints in the hive format, in UTC: tabs between columns and line feeds between rows.
  std::string result;
};

/// Says what a function is, and feeds DESCRIBE FUNCTION, the reference page and the tests. A further overload needs
/// only the name.
struct FunctionDescription {
  std::string name;
  FunctionId id = FunctionId::Other;
  /// For an aggregate: see BoundAggregate.
  bool isOrderSensitive = true;
  std::vector<std::string> aliases;
  /// The Java classes that CREATE FUNCTION ... AS may name it by.
  std::vector<std::string> classNames;
  /// As in `text, position[, length]`.
  std::string parameters;
  std::string summary;
  std::vector<FunctionExample> examples;
  /// For a class that describes itself in its own words, in the place of the three above.
  std::string usage;
  std::string extendedUsage;

  /// As in `abs(x) - The absolute value.`
  std::string usageLine() const;
};

/// The argument lists that an overload takes.
struct Signature {
  static constexpr size_t kAny = SIZE_MAX;

  /// Arguments are converted to these before the bind step; the last stands for all further ones. If it is empty,
  /// the bind step checks the types itself, and is chosen only when no typed overload fits.
  std::vector<Type> types;
  size_t leastArguments = types.size();
  size_t mostArguments = types.size();
};

/// From `least` to `most` arguments of any types.
inline Signature anyArguments(size_t least, size_t most) { return {.leastArguments = least, .mostArguments = most}; }
inline Signature anyArguments(size_t count) { return anyArguments(count, count); }

/// What a generator makes of each input row.
struct BoundGenerator {
  /// An ARRAY<STRUCT<...>> with an element for each output row and a field for each output column, under its
  /// default name. With `isOneRow`, just the STRUCT.
  ExprPtr rows;
  bool isOneRow = false;
  /// Whether a NULL or empty array gives one row of NULLs, as for explode_outer.
  bool isOuter = false;
};

using ScalarBinder = std::function<ExprPtr(CallSite&)>;
using AggregateBinder = std::function<BoundAggregate(CallSite&)>;
using GeneratorBinder = std::function<BoundGenerator(CallSite&)>;

enum class FunctionKind : uint8_t {
  Scalar,
  Aggregate,
  Generator,
  Syntax,  ///< Bound by the planner, as window functions and grouping() are. Registered for its description.
};

/// A name and all of its overloads.
struct Function {
  struct Overload {
    Signature signature;
    std::variant<ScalarBinder, AggregateBinder, GeneratorBinder> bind;
  };

  FunctionDescription description;
  FunctionKind kind = FunctionKind::Scalar;
  std::string family;
  std::vector<Overload> overloads;

  FunctionId id() const { return description.id; }
};

using FunctionPtr = std::shared_ptr<const Function>;

/// Functions by name, ignoring case. Operators are functions too, named `+`, `<=`, `not` and so on.
class FunctionRegistry {
 public:
  /// All built-in functions.
  static const FunctionRegistry& builtIn();

  /// Names that this registry lacks are looked up in `parent`.
  explicit FunctionRegistry(const FunctionRegistry* parent = nullptr) : parent_(parent) {}

  /// The heading in the reference page for the functions that follow.
  void beginFamily(std::string family) { family_ = std::move(family); }

  /// The plain forms: an ordinary function (see plain_scalar.h) and an ordinary struct (see plain_aggregate.h).
  template <auto PlainFunction>
  void addScalar(FunctionDescription description);
  template <typename State>
  void addAggregate(FunctionDescription description);

  /// The general forms.
  void addScalar(FunctionDescription description, Signature signature, ScalarBinder bind);
  void addAggregate(FunctionDescription description, Signature signature, AggregateBinder bind);
  void addGenerator(FunctionDescription description, Signature signature, GeneratorBinder bind);
  void addSyntax(FunctionDescription description);
  /// Adds `try_<name>`, with the overloads that `name` has by now. Their bind steps ask the CallSite which it is.
  void addTryForm(std::string_view name, FunctionExample example);

  /// Makes `name` mean an existing function.
  void addName(std::string_view name, FunctionPtr function);
  /// Returns whether this registry itself had the name.
  bool removeName(std::string_view name);

  /// Null if there is none.
  FunctionPtr find(std::string_view name) const;
  FunctionPtr findClass(std::string_view className) const;
  /// Sorted, with aliases and the parent's.
  std::vector<std::string> names() const;

 private:
  Function& declare(FunctionDescription description, FunctionKind kind);

  const FunctionRegistry* parent_;
  std::string family_;
  std::map<std::string, FunctionPtr, std::less<>> byName_;
  std::map<std::string, FunctionPtr, std::less<>> byClass_;
};

/// These choose the overload and run its bind step. A scalar call on constants is folded.
ExprPtr bindScalar(const Function& function, std::vector<CallArgument> arguments, const StatementContext& context);
BoundAggregate bindAggregate(const Function& function, std::vector<CallArgument> arguments,
                             const StatementContext& context);
BoundGenerator bindGenerator(const Function& function, std::vector<CallArgument> arguments,
                             const StatementContext& context);

/// These bind a built-in function, whatever users have declared under its name.
ExprPtr bindCall(std::string_view name, const Exprs& arguments, const StatementContext& context);
BoundAggregate bindAggregateCall(std::string_view name, const Exprs& arguments, const StatementContext& context);

}  // namespace osmia::engine
