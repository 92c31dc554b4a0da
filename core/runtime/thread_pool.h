#pragma once

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

namespace osmia::engine {

/// Threads that are started on demand and kept for later tasks. Their stacks are large enough for the most deeply
/// nested statement, whatever the host program's threads have.
class ThreadPool {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  /// Waits for the tasks that are running.
  ~ThreadPool();

  /// Starts a task at once, on an idle thread or a new one. The task must not throw.
  void start(std::function<void()> task);

  /// Calls work(0) on this thread and work(1) to work(count - 1) on others, and waits for all. Rethrows the first
  /// exception.
  void runTogether(size_t count, const std::function<void(size_t)>& work);

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::vector<pthread_t> threads_;
  size_t idleThreads_ = 0;
  bool stopping_ = false;
};

}  // namespace osmia::engine
