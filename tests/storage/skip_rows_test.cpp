#include "storage/table/skip_rows.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "core/vector/reshape.h"
#include "tests/support/sample_vectors.h"

namespace osmia::engine {
namespace {

constexpr size_t kSkipTestRows = 200;

/// Once for a vector that is shared, once for a slice of it, and once for a copy, which may be changed in place.
void expectSameAsTake(const VectorPtr& values, const std::vector<uint32_t>& skipped) {
  std::vector<uint32_t> all(values->size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<uint32_t> kept;
  std::ranges::set_difference(all, skipped, std::back_inserter(kept));
  const VectorPtr original = take(values, all);
  const VectorPtr expected = take(values, kept);
  for (const VectorPtr& rest : {skipRows(values, skipped), skipRows(take(values, all), skipped)}) {
    ASSERT_EQ(rest->size(), kept.size());
    EXPECT_EQ(firstDifference(*expected, 0, *rest), std::nullopt) << values->type().toString();
  }
  const std::vector<uint32_t> first{0};
  EXPECT_EQ(firstDifference(*original, 2, *skipRows(slice(values, 1, values->size() - 1), first)), std::nullopt);
  EXPECT_EQ(firstDifference(*original, 0, *values), std::nullopt) << "shared memory has changed";
}

TEST(SkipRows, GivesWhatTakeGivesAndLeavesSharedMemoryAlone) {
  std::vector<uint32_t> many(kSkipTestRows / 2);
  std::iota(many.begin(), many.end(), 3);
  for (const Type& type : sampleTypes()) {
    const VectorPtr flat = SampleVectors({.percentNull = 20}).make(type, kSkipTestRows);
    Buffer indices = Buffer::of<uint32_t>(kSkipTestRows);
    for (uint32_t row = 0; row < kSkipTestRows; ++row) indices.data<uint32_t>()[row] = row * 7 % 50;
    for (const VectorPtr& values :
         {flat, Vector::dictionary(flat, indices, kSkipTestRows), Vector::constant(flat, kSkipTestRows)}) {
      for (const std::vector<uint32_t>& skipped : {{}, {0}, {kSkipTestRows - 1}, {0, 1, 70, 71, 130}, many})
        expectSameAsTake(values, skipped);
    }
  }
}

}  // namespace
}  // namespace osmia::engine
