#pragma once

#include <functional>

#include "core/vector/vector.h"

// The steps by which the values that a file stores become those of a table's column.

namespace osmia::engine {

/// From one flat vector to another.
using ConversionStep = std::function<VectorPtr(const VectorPtr&)>;

/// `convert` also gets the arbitrary numbers that lie under NULLs.
template <typename From, typename To, typename Convert>
VectorPtr convertEach(const Vector& values, const Type& type, const Convert& convert) {
  const size_t count = values.size();
  Buffer converted = Buffer::of<To>(count);
  const From* __restrict in = values.values<From>();
  To* __restrict out = converted.data<To>();
  for (size_t row = 0; row < count; ++row) out[row] = static_cast<To>(convert(in[row]));
  return Vector::flat(type, count, std::move(converted), values.nullBuffer());
}

template <typename From, typename To, typename Convert = std::identity>
ConversionStep eachValue(const Type& type, Convert convert = {}) {
  return [=](const VectorPtr& values) { return convertEach<From, To>(*values, type, convert); };
}

/// Between any two types that are held as integers, wrapping.
ConversionStep resizeIntegers(const Type& type);

/// Whether the same bytes stand for the same values in both types.
bool differOnlyInName(const Type& from, const Type& to);

/// For the changes of type on which all formats agree, since no value can fail to fit and their order stays. Empty for
/// any other.
ConversionStep findWidening(const Type& from, const Type& to);

}  // namespace osmia::engine
