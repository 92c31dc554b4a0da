#pragma once

#include <deque>
#include <mutex>

#include "core/runtime/scheduler.h"
#include "executor/pipeline/pipeline.h"
#include "executor/pipeline/serial_queue.h"

namespace osmia::engine {

class StreamRun;

/// A plan's pipelines and sinks, and what each must wait for. All that does not wait for each other runs at once, as
/// the two builds and the two branches do here:
///
///     scan users  -> build A --+
///     scan cities -> build B --+--> scan clicks_2023 -> probe A -> probe B -+-> aggregate --> results -> deliver
///                              +--> scan clicks_2024 -> probe A -> probe B -+
///
/// 1. One thread builds the graph, and then runs it. Afterwards it may add more, and run that.
/// 2. A node can depend only on the events of earlier nodes, so there is no cycle.
/// 3. The last sink that was added is the goal. When it has finished, whatever is still running is stopped.
class PipelineGraph {
 public:
  explicit PipelineGraph(const StatementContext& context) : context_(context) {}

  /// The event is that the sink has finished. Its work is charged to the current account.
  Event addSink(Stream input, std::shared_ptr<Sink> sink);
  /// Planning that has to wait for a result. Such steps never overlap each other, so they may use what the planner
  /// does.
  Event addPlanning(const Events& dependencies, std::function<void()> step);
  /// Of all planning that has been added.
  const Events& planningEvents() const { return planningEvents_; }

  void run();

 private:
  /// An action that runs once its dependencies have all happened.
  struct Trigger {
    std::function<void()> action;
    size_t awaited = 0;
    Trace::Marks after;
  };
  struct EventState {
    bool hasHappened = false;
    std::vector<Trigger*> triggers;
  };

  Event newEvent();
  void when(const Events& dependencies, std::function<void()> action);
  void schedule(Trigger& trigger);
  void signal(Event event);
  /// The same steps, which stop the whole graph if they fail.
  Steps stoppingOnError(Steps steps);
  void stop();

  const StatementContext& context_;
  Events planningEvents_;
  SerialQueue planning_{"plan"};
  std::vector<std::shared_ptr<StreamRun>> runs_;
  Event goal_{};
  /// Set while it runs.
  TaskGroup* work_ = nullptr;

  /// Guards the rest while it runs.
  std::mutex mutex_;
  std::vector<EventState> events_;
  std::deque<Trigger> triggers_;
  bool isStopped_ = false;
};

}  // namespace osmia::engine
