#include "core/runtime/thread_pool.h"

#include <cstring>

#include "core/base/error.h"

namespace osmia::engine {

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
}

void ThreadPool::start(std::function<void()> task) {
  constexpr size_t kStackBytes = size_t{256} << 20;  // Address space; only the pages that are reached take memory.
  const std::lock_guard lock(mutex_);
  if (idleThreads_ <= tasks_.size()) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    pthread_t thread{};
    const auto entry = [](void* pool) -> void* {
      static_cast<ThreadPool*>(pool)->serve();
      return nullptr;
    };
    const int failure = pthread_create(&thread, &attributes, entry, this);
    pthread_attr_destroy(&attributes);
    if (failure != 0) throw SqlError("cannot start a thread: {}", std::strerror(failure));
    threads_.push_back(thread);
    ++idleThreads_;
  }
  tasks_.push_back(std::move(task));
  wake_.notify_one();
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    --idleThreads_;
    lock.unlock();
    task();
    task = nullptr;
    lock.lock();
    ++idleThreads_;
  }
}

void ThreadPool::runTogether(size_t count, const std::function<void(size_t)>& work) {
  std::mutex mutex;
  std::condition_variable finished;
  size_t running = count;
  std::exception_ptr firstError;
  const auto run = [&](size_t worker) {
    std::exception_ptr error;
    try {
      work(worker);
    } catch (...) {
      error = std::current_exception();
    }
    const std::lock_guard lock(mutex);
    if (!firstError) firstError = std::move(error);
    --running;
    finished.notify_one();
  };
  std::vector<size_t> ownShare{0};
  for (size_t worker = 1; worker < count; ++worker) {
    try {
      start([&run, worker] { run(worker); });
    } catch (const SqlError&) {
      ownShare.push_back(worker);  // The system has no more threads to give.
    }
  }
  for (const size_t worker : ownShare) run(worker);
  std::unique_lock lock(mutex);
  finished.wait(lock, [&] { return running == 0; });
  if (firstError) std::rethrow_exception(firstError);
}

}  // namespace osmia::engine
