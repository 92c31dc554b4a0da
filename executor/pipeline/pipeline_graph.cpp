#include "executor/pipeline/pipeline_graph.h"

#include <utility>

#include "core/base/check.h"
#include "core/runtime/memory_pool.h"
#include "executor/pipeline/stream_run.h"

namespace osmia::engine {
namespace {

/// A statement that finds too many others at work starts alone on its own thread, and waits only if it grows large.
class AdmissionScope {
 public:
  explicit AdmissionScope(const StatementContext& context) : context_(context) {
    context.scheduler().allowHelpers(context.memory().tryAdmit());
  }
  AdmissionScope(const AdmissionScope&) = delete;
  AdmissionScope& operator=(const AdmissionScope&) = delete;
  ~AdmissionScope() {
    context_.memory().leave();
    context_.scheduler().allowHelpers(true);
  }

 private:
  const StatementContext& context_;
};

}  // namespace

Event PipelineGraph::newEvent() {
  OSMIA_CHECK(work_ == nullptr);
  events_.emplace_back();
  return Event{events_.size() - 1};
}

void PipelineGraph::when(const Events& dependencies, std::function<void()> action) {
  Trigger& trigger = triggers_.emplace_back(Trigger{std::move(action)});
  for (const Event dependency : dependencies) {
    EventState& event = events_.at(static_cast<size_t>(dependency));
    if (event.hasHappened) continue;
    event.triggers.push_back(&trigger);
    ++trigger.awaited;
  }
}

Event PipelineGraph::addSink(Stream input, std::shared_ptr<Sink> sink) {
  const Event finished = goal_ = newEvent();
  std::vector<Events> dependencies;
  for (Pipeline& pipeline : input.pipelines) dependencies.push_back(std::move(pipeline.dependencies));

  const auto queue = [this](Steps worker, bool wakesOthers) {
    if (wakesOthers) return work_->spawn(stoppingOnError(std::move(worker)));
    work_->defer(stoppingOnError(std::move(worker)));
  };
  StreamRun::Host host{.queue = queue, .onFinished = [this, finished] { signal(finished); }};
  StreamRun* run =
      runs_.emplace_back(std::make_shared<StreamRun>(std::move(input), std::move(sink), std::move(host), context_))
          .get();
  for (size_t pipeline = 0; pipeline < dependencies.size(); ++pipeline)
    when(dependencies[pipeline], [run, pipeline] { run->release(pipeline); });
  return finished;
}

Event PipelineGraph::addPlanning(const Events& dependencies, std::function<void()> step) {
  const Event planned = planningEvents_.emplace_back(newEvent());
  const auto plan = [this, planned, step = std::move(step), account = Account::current()] {
    const Account::Scope charged(account);
    step();
    signal(planned);
  };
  when(dependencies, [this, plan] {
    planning_.post(plan, Trace::mark());
    planning_.drain();
  });
  return planned;
}

void PipelineGraph::run() {
  const AdmissionScope admission(context_);
  const Account::Scope chargedToNobody(nullptr);
  TaskGroup work(context_.scheduler(), "schedule");
  work_ = &work;
  for (Trigger& trigger : triggers_) {
    if (trigger.awaited == 0) schedule(trigger);
  }
  work.wait();
  OSMIA_CHECK(events_.at(static_cast<size_t>(goal_)).hasHappened);

  work_ = nullptr;
  isStopped_ = false;
  for (EventState& event : events_) event.triggers.clear();
  triggers_.clear();
  runs_.clear();
  planningEvents_.clear();
}

void PipelineGraph::schedule(Trigger& trigger) {
  work_->defer(stoppingOnError([&trigger] {
    Trace::continueAfter(trigger.after);
    std::exchange(trigger.action, nullptr)();
    return false;
  }));
}

void PipelineGraph::signal(Event event) {
  const Trace::Mark now = Trace::mark();
  std::vector<Trigger*> ready;
  {
    const std::lock_guard lock(mutex_);
    if (isStopped_) return;
    EventState& state = events_[static_cast<size_t>(event)];
    OSMIA_CHECK(!state.hasHappened);
    state.hasHappened = true;
    for (Trigger* trigger : state.triggers) {
      trigger->after.push_back(now);
      if (--trigger->awaited == 0) ready.push_back(trigger);
    }
  }
  if (event == goal_) return stop();
  for (Trigger* trigger : ready) schedule(*trigger);
}

Steps PipelineGraph::stoppingOnError(Steps steps) {
  return [this, steps = std::move(steps)] {
    try {
      return steps();
    } catch (...) {
      stop();
      throw;
    }
  };
}

void PipelineGraph::stop() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(isStopped_, true)) return;
  }
  for (const std::shared_ptr<StreamRun>& run : runs_) run->abandon();
}

}  // namespace osmia::engine
