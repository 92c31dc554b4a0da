#pragma once

#include <variant>

#include "functions/registry/plain_scalar.h"

// What the functions on strings share.

namespace osmia::engine {

/// Throws if a function is about to make a string, or all the strings of one batch, longer than the limit.
void checkTextSize(UInt128 bytes);

/// Makes a plain function of `void write(std::string& out, arguments...)`, which appends its result. One string serves
/// all the rows of a batch, so no row allocates.
template <auto kWrite, typename = decltype(kWrite)>
struct WrittenText;

template <auto kWrite, typename... Ps>
struct WrittenText<kWrite, void (*)(std::string&, Ps...)> {
  std::string text;
  size_t bytesSoFar = 0;

  std::string_view operator()(Ps... parameters) {
    text.clear();
    kWrite(text, parameters...);
    checkTextSize(bytesSoFar += text.size());
    return text;
  }
};

template <auto kWrite>
VectorPtr writeRows(const Arguments& arguments, const Type& result) {
  WrittenText<kWrite> function;
  return mapRows(arguments, result, function);
}

/// Registers such a function. `result` is STRING or BINARY.
template <auto kWrite>
void addWriter(FunctionRegistry& registry, FunctionDescription description, TypeKind result = TypeKind::String) {
  addPlainScalar(registry, std::move(description), CallShape<WrittenText<kWrite>>::parameterTypes(), result,
                 writeRows<kWrite>);
}

using DefaultArgument = std::variant<int32_t, std::string_view>;

/// Lets calls of a function leave out its last arguments, which follow `required` others.
void addDefaults(FunctionRegistry& registry, std::string name, size_t required, std::vector<DefaultArgument> defaults);

/// The first position of `needle` from `from` on, or npos. The text is an argument, and so is padded.
size_t findText(std::string_view text, std::string_view needle, size_t from = 0);

}  // namespace osmia::engine
