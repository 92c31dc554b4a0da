#pragma once

#include "functions/registry/function_registry.h"
#include "functions/registry/plain_types.h"

// The plain form of a scalar function: an ordinary C++ function on the types of plain_types.h, whose first parameter
// may be a `const StatementContext&`. It never sees a NULL, and returns an empty std::optional to give one.

namespace osmia::engine {

template <typename T>
inline constexpr bool kBorrowsArguments = std::is_same_v<T, Substring>;
template <typename T>
inline constexpr bool kBorrowsArguments<std::optional<T>> = kBorrowsArguments<T>;
template <typename T>
inline constexpr bool kBorrowsArguments<std::vector<T>> = kBorrowsArguments<T>;

/// Lets a builder of strings, or of arrays of them, borrow from the arguments.
void keepArgumentsAlive(VectorBuilder& builder, const Arguments& arguments);

/// Calls `function` for each row, none of which has a NULL. `result` is the SQL type of what it returns, which for
/// an integer may be any type held as that integer; the same goes for the arguments.
template <typename Callable>
VectorPtr mapRows(const Arguments& arguments, const Type& result, Callable& function) {
  using Shape = CallShape<std::remove_const_t<Callable>>;
  using Result = PlainType<typename Shape::Result>;
  const size_t rowCount = arguments.rowCount;
  const auto forEachResult = [&](const auto& consume) {
    Shape::withParameters([&]<typename... Parameters>() {
      withPlainReaders<Parameters...>(arguments.vectors, [&](const auto... readers) {
        for (size_t row = 0; row < rowCount; ++row) {
          if constexpr (Shape::kTakesContext) {
            consume(row, function(arguments.context, readers.read(row)...));
          } else {
            consume(row, function(readers.read(row)...));
          }
        }
      });
    });
  };
  if constexpr (requires { &Result::store; }) {
    auto numbers = Vector::flat(result, rowCount);
    auto* out = numbers->template mutableValues<typename Result::Stored>();
    forEachResult([out](size_t row, const auto& value) { out[row] = Result::store(value); });
    return numbers;
  } else {
    VectorBuilder builder(result, rowCount);
    if constexpr (kBorrowsArguments<typename Shape::Result>) keepArgumentsAlive(builder, arguments);
    forEachResult([&](size_t, const auto& value) { Result::append(builder, value); });
    return builder.finish();
  }
}

/// Kernels for a plain function that a bind step has prepared, such as a lambda that holds a compiled pattern. Each
/// thread has its own copy, so a `mutable` lambda may keep a scratch string and return a view of it.
template <typename Callable>
KernelFactory plainKernel(Type result, Callable function) {
  return kernelOf([result = std::move(result), function = std::move(function)](const Arguments& arguments) mutable {
    return mapRows(arguments, result, function);
  });
}

/// Converts the arguments to the parameters of `function`, and calls it.
template <typename Callable>
ExprPtr bindPlain(CallSite& site, Callable function) {
  const std::vector<Type> parameters = CallShape<Callable>::parameterTypes();
  for (size_t i = 0; i < parameters.size(); ++i) site.coerce(i, parameters[i]);
  const Type result = PlainType<typename CallShape<Callable>::Result>::type();
  return site.call(result, plainKernel(result, std::move(function)));
}

/// A function as an empty object, so that the compiler can inline it into the loop.
template <auto kFunction, typename = decltype(kFunction)>
struct StaticCall;

template <auto kFunction, typename R, typename... Ps>
struct StaticCall<kFunction, R (*)(Ps...)> {
  R operator()(Ps... parameters) const { return kFunction(parameters...); }
};

/// The part of addScalar that does not depend on the function's type.
void addPlainScalar(FunctionRegistry& registry, FunctionDescription description, std::vector<Type> parameters,
                    const Type& result, VectorPtr (*apply)(const Arguments&, const Type&));

template <auto PlainFunction>
void FunctionRegistry::addScalar(FunctionDescription description) {
  using Shape = CallShape<decltype(PlainFunction)>;
  addPlainScalar(*this, std::move(description), Shape::parameterTypes(), PlainType<typename Shape::Result>::type(),
                 [](const Arguments& arguments, const Type& result) {
                   const StaticCall<PlainFunction> function;
                   return mapRows(arguments, result, function);
                 });
}

}  // namespace osmia::engine
