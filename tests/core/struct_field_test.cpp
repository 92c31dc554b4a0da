#include <gtest/gtest.h>

#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

TEST(StructField, OfADictionaryHasTheNullsOfTheFlatVector) {
  for (const bool hidesValue : {false, true}) {
    auto numbers = Vector::flat(TypeKind::Int, 3, Buffer::zeroed(3 * sizeof(int32_t)));
    numbers->setNull(1);
    if (!hidesValue) numbers->setNull(2);
    auto structs = Vector::flat(Type::structOf({{"n", TypeKind::Int}}), 3);
    structs->setChildren({numbers});
    structs->setNull(2);
    const VectorPtr dictionary = Vector::dictionary(structs, consecutiveRows(0, 3).release(), 3);

    const VectorPtr field = structField(dictionary, 0);
    EXPECT_EQ(field->isDictionary(), !hidesValue);
    for (size_t row = 0; row < 3; ++row) {
      EXPECT_EQ(field->isNull(row), row > 0);
      EXPECT_EQ(field->isNull(row), structField(structs, 0)->isNull(row));
    }
  }
}

}  // namespace
}  // namespace osmia::engine
