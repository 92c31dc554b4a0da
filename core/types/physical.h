#pragma once

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <type_traits>

#include "core/types/string_ref.h"
#include "core/types/type.h"

// The C++ types behind PhysicalType, and the way from a type known at run time to a loop compiled for it.

namespace osmia::engine {

using Int128 = __int128;
using UInt128 = unsigned __int128;

/// One ARRAY or MAP value: a run of rows in the child vectors. Runs may overlap, leave gaps and come in any order.
struct ListEntry {
  uint32_t offset = 0;
  uint32_t length = 0;

  uint32_t end() const { return offset + length; }
};

/// Calls `action.operator()<T>()` for a type that isHeldAsInteger(). Use as `[&]<typename T>() { ... }`.
template <typename Action>
decltype(auto) dispatchInteger(const Type& type, Action&& action) {
  switch (type.physical()) {
    case PhysicalType::Int8: return action.template operator()<int8_t>();
    case PhysicalType::Int16: return action.template operator()<int16_t>();
    case PhysicalType::Int32: return action.template operator()<int32_t>();
    case PhysicalType::Int64: return action.template operator()<int64_t>();
    default: std::abort();
  }
}

/// The same for any type that is held as a number.
template <typename Action>
decltype(auto) dispatchNumber(const Type& type, Action&& action) {
  switch (type.physical()) {
    case PhysicalType::Int128: return action.template operator()<Int128>();
    case PhysicalType::Float: return action.template operator()<float>();
    case PhysicalType::Double: return action.template operator()<double>();
    default: return dispatchInteger(type, action);
  }
}

/// The same for any type that is not nested.
template <typename Action>
decltype(auto) dispatchScalar(const Type& type, Action&& action) {
  if (type.physical() == PhysicalType::String) return action.template operator()<StringRef>();
  return dispatchNumber(type, action);
}

/// The same with an unsigned integer as wide as the type's values, for loops that only move them. Not for a STRUCT.
template <typename Action>
decltype(auto) dispatchWidth(const Type& type, Action&& action) {
  switch (type.width()) {
    case 1: return action.template operator()<uint8_t>();
    case 2: return action.template operator()<uint16_t>();
    case 4: return action.template operator()<uint32_t>();
    case 8: return action.template operator()<uint64_t>();
    default: return action.template operator()<StringRef>();
  }
}

/// Equality as SQL has it: NaN equals NaN, and -0.0 equals 0.0.
template <typename T>
bool sqlEquals(const T& left, const T& right) {
  if constexpr (std::is_floating_point_v<T>) return left == right || (std::isnan(left) && std::isnan(right));
  return left == right;
}

/// Order as SQL has it: NaN is greater than everything else.
template <typename T>
bool sqlLess(const T& left, const T& right) {
  if constexpr (std::is_floating_point_v<T>) return left < right || (!std::isnan(left) && std::isnan(right));
  return left < right;
}

/// A word that is equal for equal doubles and, compared as a signed integer, orders them as SQL does.
inline int64_t orderedBits(double value) {
  const double canonical = std::isnan(value) ? std::abs(std::nan("")) : value + 0.0;
  const auto bits = loadUnaligned<int64_t>(&canonical);
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

inline double fromOrderedBits(int64_t word) {
  const int64_t bits = word < 0 ? word ^ INT64_MAX : word;
  return loadUnaligned<double>(&bits);
}

/// Equal for values that are sqlEquals, and for equal integers of any width up to 64 bits.
template <typename T>
uint64_t hashValue(const T& value) {
  if constexpr (std::is_same_v<T, StringRef>) {
    return value.hash();
  } else if constexpr (std::is_floating_point_v<T>) {
    return hashWord(orderedBits(value));
  } else if constexpr (std::is_same_v<T, Int128>) {
    return combineHashes(hashWord(static_cast<uint64_t>(value >> 64)), static_cast<uint64_t>(value));
  } else {
    return hashWord(static_cast<uint64_t>(static_cast<int64_t>(value)));
  }
}

}  // namespace osmia::engine
