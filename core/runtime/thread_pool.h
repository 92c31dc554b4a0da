#pragma once

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

namespace osmia::engine {

/// Runs jobs first come, first served, at most `capacity` at a time. Threads are started when they are first needed,
/// and up to `mostIdle` are kept, since an allocator holds freed memory for each. Their stacks are large enough for the
/// most deeply nested statement, whatever the host program's have.
class ThreadPool {
 public:
  explicit ThreadPool(size_t capacity, size_t mostIdle = SIZE_MAX) : capacity_(capacity), mostIdle_(mostIdle) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  /// Waits for all jobs.
  ~ThreadPool();

  void raiseCapacityTo(size_t capacity);
  /// The job must not throw. This throws if the system has no thread to give, and the job then never runs.
  void start(std::function<void()> job);
  /// Whether a job is waiting for a running one to end.
  bool isOverloaded() const { return isOverloaded_.load(std::memory_order_relaxed); }
  size_t threadCount() const;

  /// Surrounds a wait that may be long, such as one for a client to read its rows. If this thread belongs to a pool,
  /// its job does not count against the capacity meanwhile, so that no statement can hold up the others.
  class Blocking {
   public:
    Blocking();
    Blocking(const Blocking&) = delete;
    Blocking& operator=(const Blocking&) = delete;
    ~Blocking();
  };

 private:
  void serve();
  /// Ends the calling thread's part in the pool.
  void retire(std::unique_lock<std::mutex>& lock);
  // These three are called with mutex_ held.
  size_t startableJobs() const;
  /// Sees to it that each job that may start has a thread. Returns 0, or the system's reason why not.
  int provideThreads();
  void noteLoad();

  /// Guards all but isOverloaded_.
  mutable std::mutex mutex_;
  std::condition_variable hasJob_;
  size_t capacity_;
  const size_t mostIdle_;
  std::deque<std::function<void()>> jobs_;
  std::vector<pthread_t> threads_;
  /// A thread cannot join itself, so each that retires joins the one before it.
  std::optional<pthread_t> lastRetired_;
  size_t idleThreads_ = 0;
  /// Without those that are Blocking.
  size_t runningJobs_ = 0;
  bool isStopping_ = false;
  std::atomic<bool> isOverloaded_ = false;
};

/// The threads of one database.
struct ThreadPools {
  /// These compute, for all statements. There is one fewer than a statement may use, as it has its own thread too.
  ThreadPool workers{0};
  /// These only wait for remote stores, for all statements.
  ThreadPool requests{128};
  /// One for each running statement. Last, so that the statements have ended before the pools that they use.
  ThreadPool statements{SIZE_MAX, 2};
};

}  // namespace osmia::engine
