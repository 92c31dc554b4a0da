#include "core/runtime/scheduler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <future>
#include <latch>
#include <set>
#include <thread>

#include "tests/support/test_context.h"

namespace osmia::engine {
namespace {

TEST(Scheduler, NestedLoopsRunEachIndexOnceOnNoMoreThreadsThanAllowed) {
  const TestContext context(Settings{{"osmia.threads", "4"}});
  std::vector<std::atomic<int>> calls(size_t{40} * 50);
  std::mutex mutex;
  std::set<std::thread::id> threads;
  context.statement.parallelFor("outer", 40, [&](size_t outer) {
    context.statement.parallelFor("inner", 50, [&](size_t inner) {
      ++calls[outer * 50 + inner];
      const std::lock_guard lock(mutex);
      threads.insert(std::this_thread::get_id());
    });
  });
  EXPECT_TRUE(std::ranges::all_of(calls, [](const std::atomic<int>& count) { return count == 1; }));
  EXPECT_LE(threads.size(), 4);
}

TEST(Scheduler, UsesAllOfItsThreadsAtOnce) {
  const TestContext context(Settings{{"osmia.threads", "8"}});
  std::latch allAreRunning(static_cast<ptrdiff_t>(context.statement.threadCount()));
  context.statement.parallelFor("meet", context.statement.threadCount(),
                                [&](size_t) { allAreRunning.arrive_and_wait(); });
  EXPECT_TRUE(allAreRunning.try_wait());
}

TEST(Scheduler, AnErrorEndsTheLoopAndReachesTheCaller) {
  const TestContext context(Settings{{"osmia.threads", "4"}});
  const auto failEarly = [](size_t index) {
    if (index == 3) throw SqlError("task {} failed", index);
  };
  EXPECT_THROW(context.statement.parallelFor("fail", size_t{1} << 40, failEarly), SqlError);
}

TEST(Scheduler, ManyStatementsShareOnePool) {
  MemoryBudget memory(size_t{1} << 30);
  ThreadPools threads;
  std::atomic<size_t> done = 0;
  {
    std::vector<std::jthread> statements;
    for (int i = 0; i < 12; ++i) {
      statements.emplace_back([&] {
        const StatementContext context({FileSystem::local(), memory, threads}, {{"osmia.threads", "4"}}, "default");
        context.parallelFor("count", 500, [&](size_t) { ++done; });
      });
    }
  }
  EXPECT_EQ(done, 12 * 500);
  EXPECT_LE(threads.workers.threadCount(), 3);
}

TEST(ThreadPool, ABlockedJobMakesRoomForAnother) {
  std::promise<int> fromSecond;
  std::promise<int> fromFirst;
  ThreadPool pool(1);
  pool.start([&] {
    const ThreadPool::Blocking blocking;
    fromFirst.set_value(fromSecond.get_future().get() + 1);
  });
  pool.start([&] { fromSecond.set_value(1); });
  EXPECT_EQ(fromFirst.get_future().get(), 2);
}

TEST(ThreadPool, ThreadsRetireAfterABurst) {
  ThreadPool pool(SIZE_MAX, 2);
  for (int burst = 0; burst < 3; ++burst) {
    const auto allRunning = std::make_shared<std::latch>(21);
    for (int job = 0; job < 20; ++job) pool.start([allRunning] { allRunning->arrive_and_wait(); });
    EXPECT_GE(pool.threadCount(), 20);
    allRunning->arrive_and_wait();
    while (pool.threadCount() > 2) std::this_thread::yield();
  }
}

TEST(Trace, TasksOfALoopComeAfterItsStartAndNotAfterEachOther) {
  Trace trace;
  {
    const Trace::Scope statement(&trace, "statement", {});
    const Trace::Mark start = Trace::mark();
    Trace::Marks ends;
    for (int task = 0; task < 2; ++task) {
      const Trace::Scope strand("task", {start});
      ends.push_back(Trace::mark());
    }
    Trace::continueAfter(ends);
  }
  const std::string json = trace.toJson();
  size_t tasksAfterStart = 0;
  for (size_t at = 0; (at = json.find(R"("task",[1]])", at)) != std::string::npos; ++at) ++tasksAfterStart;
  EXPECT_EQ(tasksAfterStart, 2) << json;
  EXPECT_TRUE(json.ends_with("\"statement\",[8,3,6]]]\n")) << json;
  EXPECT_LE(trace.totals(Trace::kNone).criticalPathNanoseconds, trace.totals(Trace::kNone).workNanoseconds);
}

}  // namespace
}  // namespace osmia::engine
