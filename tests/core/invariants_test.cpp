#include <gtest/gtest.h>

#include "core/base/check.h"
#include "core/base/error.h"
#include "core/types/type_bytes.h"
#include "core/vector/vector_builder.h"

namespace osmia::engine {
namespace {

VectorPtr threeNumbers() {
  VectorBuilder numbers(TypeKind::Int);
  for (const int32_t number : {1, 2, 3}) numbers.append(number);
  return numbers.finish();
}

template <typename T>
Buffer bufferOf(const T& value) {
  return Buffer::copyOf({reinterpret_cast<const char*>(&value), sizeof value});
}

TEST(DebugChecks, AreOnInTestsAndOtherwiseEvaluateNothing) {
  int evaluations = 0;
  const auto isFalse = [&] { return ++evaluations < 0; };
  EXPECT_THROW(OSMIA_DCHECK(isFalse()), SqlError);
  debugChecksAreOn = false;
  EXPECT_NO_THROW(OSMIA_DCHECK(isFalse()));
  debugChecksAreOn = true;
  EXPECT_EQ(evaluations, 1);
}

TEST(VectorValidity, RefusesRowsThatPointOutside) {
  EXPECT_TRUE(Vector::dictionary(threeNumbers(), bufferOf(uint32_t{2}), 1)->isValid());
  EXPECT_FALSE(Vector::dictionary(threeNumbers(), bufferOf(uint32_t{3}), 1)->isValid());
  const Type array = Type::array(TypeKind::Int);
  EXPECT_TRUE(Vector::flat(array, 1, bufferOf(ListEntry{1, 2}), {}, {threeNumbers()})->isValid());
  EXPECT_FALSE(Vector::flat(array, 1, bufferOf(ListEntry{2, 2}), {}, {threeNumbers()})->isValid());
}

TEST(VectorValidity, RefusesWrongShapes) {
  EXPECT_FALSE(Vector::flat(TypeKind::BigInt, 1, bufferOf(int32_t{0}))->isValid());
  EXPECT_FALSE(Vector::flat(TypeKind::Int, 1, bufferOf(int32_t{0}), bufferOf(uint8_t{2}))->isValid());
  EXPECT_TRUE(Vector::flat(Type::structOf({{"a", TypeKind::Int}}), 3, {}, {}, {threeNumbers()})->isValid());
  EXPECT_FALSE(Vector::flat(Type::structOf({{"a", TypeKind::Int}}), 4, {}, {}, {threeNumbers()})->isValid());
  EXPECT_FALSE(Vector::flat(Type::structOf({{"a", TypeKind::Date}}), 3, {}, {}, {threeNumbers()})->isValid());
  EXPECT_TRUE((Batch{{threeNumbers()}, 3}.isValid()));
  EXPECT_FALSE((Batch{{threeNumbers()}, 2}.isValid()));
}

TEST(TypeTraits, KnowNothingOfANumberThatIsNoKind) {
  EXPECT_FALSE(Type(static_cast<TypeKind>(200)).isNested());
  ByteReader in("\xC8");
  EXPECT_THROW(readType(in), SqlError);
}

TEST(TypeTraits, TellFixedWidthTypes) {
  EXPECT_TRUE(Type::decimal(38, 0).isFixedWidth());
  EXPECT_EQ(Type::decimal(38, 0).width(), 16U);
  EXPECT_FALSE(Type::decimal(19, 0).isHeldAsInteger());
  EXPECT_FALSE(Type(TypeKind::Binary).isFixedWidth());
  EXPECT_FALSE(Type::array(TypeKind::Int).isFixedWidth());
}

}  // namespace
}  // namespace osmia::engine
