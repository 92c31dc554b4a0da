#pragma once

#include <random>

#include "core/types/decimal.h"
#include "core/vector/compare.h"
#include "core/vector/vector_builder.h"

namespace osmia::engine {

/// One of each kind and physical form, and some nestings of them.
inline std::vector<Type> sampleTypes() {
  using enum TypeKind;
  const Type pair = Type::structOf({{"a", Int}, {"b", String}});
  return {
      Boolean,
      TinyInt,
      SmallInt,
      Int,
      BigInt,
      Float,
      Double,
      String,
      Binary,
      Date,
      Timestamp,
      Type::decimal(9, 2),
      Type::decimal(18, 4),
      Type::decimal(22, 0),
      Type::decimal(38, 10),
      Type::interval(IntervalUnit::Year, IntervalUnit::Month),
      Type::interval(IntervalUnit::Day, IntervalUnit::Second),
      Type::array(Int),
      Type::array(Type::array(String)),
      Type::map(String, Double),
      pair,
      Type::array(pair),
      Type::structOf({{"inner", pair}, {"list", Type::array(Boolean)}, {"map", Type::map(Int, Type::array(pair))}})};
}

/// Makes random vectors, the same ones on every run.
class SampleVectors {
 public:
  struct Shape {
    /// How many different values each scalar takes; 0 for no limit.
    uint64_t variety = 0;
    unsigned percentNull = 0;
    /// How many times in a row a scalar repeats.
    size_t runLength = 1;
  };

  explicit SampleVectors(Shape shape) : shape_(shape) {}

  VectorPtr make(const Type& type, size_t count) {
    VectorBuilder builder(type, count);
    for (size_t row = 0; row < count; ++row) append(builder, true);
    return builder.finish();
  }

 private:
  void append(VectorBuilder& out, bool mayBeNull) {
    const Type& type = out.type();
    if (type.is(TypeKind::Null) || (mayBeNull && random_() % 100 < shape_.percentNull)) return out.appendNull();
    if (type.is(TypeKind::Struct)) {
      for (size_t i = 0; i < type.fields().size(); ++i) append(out.child(i), true);
      return out.closeStruct();
    }
    if (!type.isNested()) return appendScalar(out);
    for (size_t left = random_() % 4; left > 0; --left) {
      append(out.child(0), type.is(TypeKind::Array));
      if (type.is(TypeKind::Map)) append(out.child(1), true);
    }
    out.closeList();
  }

  void appendScalar(VectorBuilder& out) {
    if (scalars_++ % shape_.runLength == 0) word_ = shape_.variety == 0 ? random_() : random_() % shape_.variety;
    const auto number = static_cast<int64_t>(word_);
    switch (out.type().kind()) {
      case TypeKind::Boolean: return out.appendInteger(number & 1);
      case TypeKind::Float: return out.append(static_cast<float>(number) / 10);
      case TypeKind::Double: return out.append(static_cast<double>(number) / 1000);
      case TypeKind::Decimal:
        return out.appendInteger(Int128{number} * (number / 2) % kPowersOfTen[out.type().precision()] *
                                 (1 - (number & 2)));
      case TypeKind::String:
      case TypeKind::Binary:
        return out.appendString(std::string(word_ % 23, 'x') +
                                (word_ % 7 == 0 ? "" : std::to_string(word_ % 1'000'000)));
      default: return out.appendInteger(number);
    }
  }

  Shape shape_;
  std::mt19937_64 random_{1};
  size_t scalars_ = 0;
  uint64_t word_ = 0;
};

/// The first row at which `part` differs from `whole` from `begin` on, or nothing.
inline std::optional<size_t> firstDifference(const Vector& whole, size_t begin, const Vector& part) {
  for (size_t row = 0; row < part.size(); ++row) {
    if (begin + row >= whole.size() || !equalRows(whole, begin + row, part, row)) return begin + row;
  }
  return std::nullopt;
}

}  // namespace osmia::engine
