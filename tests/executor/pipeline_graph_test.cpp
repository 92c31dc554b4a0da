#include "executor/pipeline/pipeline_graph.h"

#include <gtest/gtest.h>

#include <latch>
#include <numeric>

#include "executor/pipeline/ordered_sink.h"
#include "tests/support/test_context.h"

namespace osmia::engine {
namespace {

class NumbersInOrder final : public OrderedSink {
 public:
  using OrderedSink::OrderedSink;
  std::vector<int64_t> numbers;

 private:
  Batch prepare(const Batch& batch) override { return batch; }
  void deliver(Batch batch) override { numbers.push_back(batch.columns[0]->at<int64_t>(0)); }
};

struct CountingSink final : Sink {
  void consume(size_t /*worker*/, const Batch& batch) override { rows += batch.rowCount; }
  std::atomic<size_t> rows = 0;
};

void pushNumber(size_t number, Consumer& out) { out.push({{Value::integer(number, TypeKind::BigInt).vector()}, 1}); }

/// A chain of forks, each with one number.
Task countFrom(size_t number, size_t end) {
  return [=](TaskOutput& out) {
    if (number + 1 < end) out.fork(countFrom(number + 1, end));
    pushNumber(number, out);
  };
}

/// Its one task ends only when so many have begun.
Stream meetingAt(std::latch& meeting) {
  return Stream::from({}, {}, [&meeting] {
    return countedSource(1, [&meeting](size_t, Consumer& out) {
      meeting.arrive_and_wait();
      pushNumber(0, out);
    });
  });
}

class PipelineGraphTest : public ::testing::Test {
 protected:
  const TestContext context{{{"osmia.threads", "4"}}};
  PipelineGraph graph{context.statement};
};

TEST_F(PipelineGraphTest, IndependentSinksAndBranchesRunAtOnce) {
  std::latch meeting(3);
  const auto build = std::make_shared<CountingSink>();
  const Event built = graph.addSink(meetingAt(meeting), build);

  Stream branches = meetingAt(meeting);
  branches.pipelines.push_back(meetingAt(meeting).pipelines.front());
  branches.pipelines.back().overlapsEarlier = true;
  const auto both = std::make_shared<CountingSink>();
  const Event collected = graph.addSink(std::move(branches), both);

  size_t rowsBeforeLast = 0;
  graph.addSink(Stream::from({}, {built, collected},
                             [&] {
                               rowsBeforeLast = build->rows + both->rows;
                               return noRows();
                             }),
                std::make_shared<CountingSink>());
  graph.run();
  EXPECT_EQ(rowsBeforeLast, 3);
}

TEST_F(PipelineGraphTest, RowsOfTasksAndForksAreDeliveredInOrderEachTimeAPipelineRuns) {
  Stream stream = Stream::from({}, {}, [] {
    return countedSource(20, [](size_t task, TaskOutput& out) { countFrom(task * 30, task * 30 + 30)(out); });
  });
  stream.addPipeline(
      {}, [] { return countedSource(100, [](size_t task, Consumer& out) { pushNumber(600 + task, out); }); });
  stream.pipelines.back().overlapsEarlier = true;

  std::vector<int64_t> expected(700);
  std::iota(expected.begin(), expected.end(), 0);
  for (int run = 0; run < 5; ++run) {
    const auto sink = std::make_shared<NumbersInOrder>(context.statement);
    graph.addSink(stream, sink);
    graph.run();
    ASSERT_EQ(sink->numbers, expected);
  }
}

TEST_F(PipelineGraphTest, AFailureStopsTheOtherPipelines) {
  const auto endless = [](size_t, Consumer& out) {
    while (true) pushNumber(0, out);
  };
  graph.addSink(Stream::from({}, {}, [&] { return countedSource(1, endless); }), std::make_shared<CountingSink>());
  const auto failing = [](size_t, Consumer&) { throw SqlError("it fails"); };
  graph.addSink(Stream::from({}, {}, [&] { return countedSource(1, failing); }), std::make_shared<CountingSink>());
  EXPECT_THROW(graph.run(), SqlError);
}

}  // namespace
}  // namespace osmia::engine
