#pragma once

#include "core/vector/vector.h"

// The loops under the casts. Both take a flat vector, and run over the arbitrary numbers under its NULLs too, which
// keeps them free of branches.

namespace osmia::engine {

/// `convert` maps a From to the C++ type that holds `type`.
template <typename From, typename Convert>
VectorPtr mapValues(const Vector& source, const Type& type, Convert convert) {
  using To = std::invoke_result_t<Convert, From>;
  const size_t size = source.size();
  Buffer values = Buffer::of<To>(size);
  const From* __restrict in = source.values<From>();
  To* __restrict out = values.data<To>();
  for (size_t row = 0; row < size; ++row) out[row] = convert(in[row]);
  return Vector::flat(type, size, std::move(values), source.nullBuffer());
}

/// The same where `convert` returns a std::optional, which is empty for NULL.
template <typename From, typename Convert>
VectorPtr mapValuesOrNull(const Vector& source, const Type& type, Convert convert) {
  using To = typename std::invoke_result_t<Convert, From>::value_type;
  const size_t size = source.size();
  auto result = Vector::flat(type, size);
  if (source.mayHaveNulls()) std::memcpy(result->mutableNulls(), source.nulls(), size);
  const From* __restrict in = source.values<From>();
  To* __restrict out = result->mutableValues<To>();
  for (size_t row = 0; row < size; ++row) {
    const auto converted = convert(in[row]);
    out[row] = converted.value_or(To());
    if (!converted) result->setNull(row);
  }
  return result;
}

}  // namespace osmia::engine
