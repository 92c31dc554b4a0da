#include "core/runtime/scheduler.h"

#include <algorithm>
#include <utility>

#include "core/base/allocation_limit.h"
#include "core/base/error.h"
#include "core/runtime/freed_memory.h"
#include "core/simd/dispatch.h"

namespace osmia::engine {
namespace {

thread_local const TaskGroup* groupOfThisStep = nullptr;

}  // namespace

void Scheduler::allowHelpers(bool isAllowed) {
  Lock lock(mutex_);
  allowsHelpers_ = isAllowed;
  recruitAndUnlock(lock);
}

void Scheduler::enqueue(Entry entry, size_t copies, bool wakesOthers) {
  Lock lock(mutex_);
  entry.group->unfinished_ += copies;
  // A nested group goes first, for a thread is waiting for it in the middle of a step.
  queue_.insert(entry.group->parent_ != nullptr ? queue_.begin() : queue_.end(), copies, entry);
  if (wakesOthers) recruitAndUnlock(lock);
}

/// Each thread that takes work wakes two more, so 64 are awake after six rounds, and none pays for waking them all.
void Scheduler::recruitAndUnlock(Lock& lock) {
  constexpr size_t kFanOut = 2;
  if (!queue_.empty()) changed_.notify_all();
  const size_t unclaimed = queue_.size() - std::min(queue_.size(), expectedHelpers_);
  const size_t wanted = allowsHelpers_ ? std::min({kFanOut, unclaimed, mostHelpers_ - helpers_}) : 0;
  helpers_ += wanted;
  expectedHelpers_ += wanted;
  lock.unlock();
  for (size_t i = 0; i < wanted; ++i) askForHelper();
}

void Scheduler::askForHelper() {
  try {
    pool_.start([self = shared_from_this()] { self->help(); });
  } catch (const SqlError&) {
    const Lock lock(mutex_);  // The system has no thread to give, and the statement does without.
    --helpers_;
    --expectedHelpers_;
  }
}

void Scheduler::help() {
  Lock lock(mutex_);
  --expectedHelpers_;
  while (!queue_.empty()) {
    if (run(queue_.begin(), true, lock)) continue;
    ++expectedHelpers_;
    lock.unlock();
    return askForHelper();
  }
  --helpers_;
}

/// It takes only work from within the group. Any other might need a lock or a state that this thread is holding.
void Scheduler::workUntilDone(TaskGroup& group) {
  const Account::Scope chargedToNobody(nullptr);
  const Trace::Scope unrecorded(nullptr, "", {});
  Lock lock(mutex_);
  while (group.unfinished_ > 0) {
    const auto queued = std::ranges::find_if(queue_, [&](const Entry& entry) { return entry.group->isWithin(group); });
    if (queued == queue_.end()) {
      changed_.wait(lock);
    } else {
      run(queued, false, lock);
    }
  }
}

bool Scheduler::run(const std::deque<Entry>::iterator& queued, bool mayYield, Lock& lock) {
  Entry entry = std::move(*queued);
  queue_.erase(queued);
  recruitAndUnlock(lock);

  TaskGroup& group = *entry.group;
  while (group.step(entry)) {
    if (!mayYield || !pool_.isOverloaded()) continue;
    lock.lock();
    queue_.push_back(std::move(entry));
    changed_.notify_all();
    return false;
  }
  entry.steps = nullptr;  // What it holds must go before its group can be seen to be done.

  lock.lock();
  if (--group.unfinished_ == 0) changed_.notify_all();
  return true;
}

TaskGroup::TaskGroup(Scheduler& scheduler, const char* label)
    : scheduler_(scheduler),
      label_(label),
      // Work on another scheduler, such as reading ahead, may outlive the step that began it.
      parent_(groupOfThisStep != nullptr && &groupOfThisStep->scheduler_ == &scheduler ? groupOfThisStep : nullptr),
      kernels_(simd::kernels()),
      allocationLimit_(AllocationLimit::current()) {}

TaskGroup::~TaskGroup() {
  isAbandoned_ = true;
  scheduler_.workUntilDone(*this);
}

void TaskGroup::spawn(Steps steps, size_t copies) {
  scheduler_.enqueue({this, std::move(steps), Trace::mark()}, copies, true);
}

void TaskGroup::defer(Steps steps) { scheduler_.enqueue({this, std::move(steps), Trace::mark()}, 1, false); }

void TaskGroup::wait() {
  scheduler_.workUntilDone(*this);
  Trace::continueAfter(std::exchange(ends_, {}));
  if (error_) std::rethrow_exception(error_);
}

bool TaskGroup::isWithin(const TaskGroup& other) const {
  return this == &other || (parent_ != nullptr && parent_->isWithin(other));
}

bool TaskGroup::step(const Scheduler::Entry& entry) {
  if (isAbandoned_) return false;
  returnFreedMemoryAfterShortage();
  simd::useOnThisThread(kernels_);
  const AllocationLimit limit(allocationLimit_);
  const Account::Scope account(account_);
  const Trace::Scope strand(trace_, label_, {entry.spawnedAt});
  const TaskGroup* outer = std::exchange(groupOfThisStep, this);

  bool hasMore = false;
  try {
    hasMore = entry.steps();
  } catch (...) {
    isAbandoned_ = true;
    const std::lock_guard lock(scheduler_.mutex_);
    if (!error_) error_ = std::current_exception();
  }

  groupOfThisStep = outer;
  if (const Trace::Mark end = Trace::mark(); end != Trace::kNone) {
    const std::lock_guard lock(scheduler_.mutex_);
    ends_.push_back(end);
  }
  return hasMore;
}

void forEachIndex(Scheduler& scheduler, const char* label, size_t count, size_t width,
                  const std::function<void(size_t)>& task) {
  if (count <= 1 || width == 1) {
    for (size_t index = 0; index < count; ++index) task(index);
    return;
  }
  std::atomic<size_t> next = 0;
  const auto runNext = [&] {
    const size_t index = next++;
    if (index < count) task(index);
    return index + 1 < count;
  };
  TaskGroup group(scheduler, label);
  group.spawn(runNext, std::min(count, width));
  group.wait();
}

}  // namespace osmia::engine
