#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>

#include "core/runtime/account.h"
#include "core/runtime/thread_pool.h"
#include "core/runtime/trace.h"

namespace osmia::engine {

namespace simd {
struct Kernels;
}
class TaskGroup;

/// Does a short piece of work, and returns whether it has more. Between two calls it may move to another thread.
using Steps = std::function<bool()>;

/// The queue of one statement's work. It is served by whoever waits for that work, and by helpers from a pool.
///
/// 1. At most `threadCount` threads serve it at once: the statement's own, and the helpers.
/// 2. A thread that waits for a group runs that group's work itself. So a statement finishes even if no helper ever
///    comes, and groups can nest without deadlock.
/// 3. When other statements want helpers that the pool does not have, a helper goes to the back of the pool's queue
///    after each step. So statements take turns.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
 public:
  Scheduler(ThreadPool& pool, size_t threadCount) : pool_(pool), mostHelpers_(threadCount - 1) {}

  /// While it is off, no more helpers are asked for.
  void allowHelpers(bool isAllowed);

 private:
  friend class TaskGroup;
  using Lock = std::unique_lock<std::mutex>;

  struct Entry {
    TaskGroup* group;
    Steps steps;
    Trace::Mark spawnedAt;
  };

  void enqueue(Entry entry, size_t copies, bool wakesOthers);
  void recruitAndUnlock(Lock& lock);
  void askForHelper();
  void help();
  void workUntilDone(TaskGroup& group);
  /// Takes an entry off the queue and runs it without the lock. Returns false if it has yielded instead of ending.
  bool run(const std::deque<Entry>::iterator& queued, bool mayYield, Lock& lock);

  ThreadPool& pool_;
  const size_t mostHelpers_;

  /// Guards the rest, and the members of the groups that say so.
  std::mutex mutex_;
  /// For the threads that wait for a group: work has been queued, or a group is done.
  std::condition_variable changed_;
  std::deque<Entry> queue_;
  /// Those that were asked for and have not left, and of those the ones that have not yet come.
  size_t helpers_ = 0;
  size_t expectedHelpers_ = 0;
  bool allowsHelpers_ = true;
};

/// Work that is waited for together. It runs as the thread that made the group would run it: with the same SIMD
/// kernels, allocation limit, account and trace.
class TaskGroup {
 public:
  /// `label` is a literal, which names the work in a trace.
  TaskGroup(Scheduler& scheduler, const char* label);
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;
  /// Drops the work that has not begun, and waits for the steps that have.
  ~TaskGroup();

  /// Queues work for any thread, this one included. Thread-safe.
  void spawn(Steps steps, size_t copies = 1);
  /// The same for a thread that is about to look at the queue itself, and so wakes no other.
  void defer(Steps steps);
  /// Until all work is done. Rethrows the first exception, after which no further step has begun.
  void wait();

 private:
  friend class Scheduler;

  bool isWithin(const TaskGroup& other) const;
  /// Runs one step, and returns whether there are more.
  bool step(const Scheduler::Entry& entry);

  Scheduler& scheduler_;
  const char* label_;
  /// The group whose step made this one, if any.
  const TaskGroup* parent_;
  const simd::Kernels& kernels_;
  size_t allocationLimit_;
  Account* account_ = Account::current();
  Trace* trace_ = Trace::current();
  std::atomic<bool> isAbandoned_ = false;

  // Guarded by the scheduler's mutex.
  size_t unfinished_ = 0;
  std::exception_ptr error_;
  Trace::Marks ends_;
};

/// Calls task(0) to task(count - 1) on up to `width` threads, and waits. Stops early on an error.
void forEachIndex(Scheduler& scheduler, const char* label, size_t count, size_t width,
                  const std::function<void(size_t index)>& task);

}  // namespace osmia::engine
