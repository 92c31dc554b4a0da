#include "core/runtime/memory_pool.h"

#include <gtest/gtest.h>

#include <deque>

#include "core/base/error.h"

namespace osmia::engine {
namespace {

constexpr size_t kMegabyte = size_t{1} << 20;

TEST(MemoryPool, CountsTowardsItsDatabaseUntilItsReservationsEnd) {
  MemoryBudget budget(128 * kMegabyte);
  MemoryPool one(budget, 2);
  MemoryPool other(budget, 2);
  MemoryReservation kept(one);
  kept.resize(5 * kMegabyte);
  {
    MemoryReservation brief(other);
    brief.resize(3 * kMegabyte);
    EXPECT_EQ(other.reserved(), 3 * kMegabyte);
    EXPECT_EQ(budget.reserved(), 8 * kMegabyte);
  }
  EXPECT_EQ(budget.reserved(), 5 * kMegabyte);
}

TEST(MemoryPool, TheStatementThatHoldsMostSpillsFirst) {
  MemoryBudget budget(128 * kMegabyte);
  MemoryPool large(budget, 2);
  MemoryPool small(budget, 2);
  MemoryReservation much(large);
  MemoryReservation little(small);
  much.resize(budget.spillThreshold());
  little.resize(2 * kMegabyte);
  EXPECT_TRUE(large.shouldSpill());
  EXPECT_FALSE(small.shouldSpill());
}

TEST(MemoryPool, AReservationPastTheCeilingFailsAndChangesNothing) {
  MemoryBudget budget(128 * kMegabyte);
  MemoryPool pool(budget, 2);
  MemoryReservation reservation(pool);
  reservation.resize(kMegabyte);
  EXPECT_THROW(reservation.resize(budget.ceiling() + 1), SqlError);
  EXPECT_EQ(reservation.bytes(), kMegabyte);
  EXPECT_EQ(budget.reserved(), kMegabyte);
}

TEST(MemoryPool, OnlyALargeStatementWaitsForAdmission) {
  MemoryBudget budget(MemoryBudget::kSmallestLimit);
  MemoryPool first(budget, 2);
  MemoryPool second(budget, 2);
  ASSERT_TRUE(first.tryAdmit());
  EXPECT_FALSE(second.tryAdmit());
  EXPECT_FALSE(second.mustWait());

  MemoryReservation reservation(second);
  reservation.resize(2 * kMegabyte);
  EXPECT_TRUE(second.mustWait());
  int polls = 0;
  second.wait([&] {
    first.noteProgress();
    if (++polls == 3) first.leave();
  });
  EXPECT_EQ(polls, 3);
  EXPECT_TRUE(second.isAdmitted());
}

TEST(MemoryPool, InACrowdOnlyTheOldestAndTheModestGrow) {
  MemoryBudget budget(1024 * kMegabyte);
  std::deque<MemoryPool> pools;
  std::deque<MemoryReservation> held;
  for (const size_t megabytes : {100, 100, 100, 2}) {
    ASSERT_TRUE(pools.emplace_back(budget, 2).tryAdmit());
    held.emplace_back(pools.back()).resize(megabytes * kMegabyte);
  }
  for (const size_t goesOn : {0, 1, 3}) pools[goesOn].wait([] { throw std::logic_error("it waits"); });

  int polls = 0;
  pools[2].wait([&] {
    for (MemoryPool& pool : pools) pool.noteProgress();
    if (++polls == 3) pools[0].leave();
  });
  EXPECT_EQ(polls, 3);
}

}  // namespace
}  // namespace osmia::engine
