#include "core/runtime/thread_pool.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/error.h"
#include "core/runtime/freed_memory.h"

namespace osmia::engine {
namespace {

thread_local ThreadPool* poolOfThisThread = nullptr;

}  // namespace

ThreadPool::~ThreadPool() {
  std::unique_lock lock(mutex_);
  isStopping_ = true;
  hasJob_.notify_all();
  if (lastRetired_) threads_.push_back(*lastRetired_);
  // A job that is still running may start more threads.
  while (!threads_.empty()) {
    const pthread_t thread = threads_.back();
    threads_.pop_back();
    lock.unlock();
    pthread_join(thread, nullptr);
    lock.lock();
  }
}

void ThreadPool::raiseCapacityTo(size_t capacity) {
  const std::lock_guard lock(mutex_);
  if (capacity <= capacity_) return;
  capacity_ = capacity;
  provideThreads();
  hasJob_.notify_all();
}

void ThreadPool::start(std::function<void()> job) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    if (const int failure = provideThreads()) {
      jobs_.pop_back();
      throw SqlError(ErrorClass::OutOfMemory, "cannot start a thread: {}", std::strerror(failure));
    }
  }
  hasJob_.notify_one();
}

size_t ThreadPool::threadCount() const {
  const std::lock_guard lock(mutex_);
  return threads_.size();
}

size_t ThreadPool::startableJobs() const {
  return std::min(jobs_.size(), capacity_ - std::min(capacity_, runningJobs_));
}

void ThreadPool::noteLoad() { isOverloaded_.store(startableJobs() < jobs_.size(), std::memory_order_relaxed); }

int ThreadPool::provideThreads() {
  constexpr size_t kStackBytes = size_t{256} << 20;  // Address space; only the pages that are reached take memory.
  noteLoad();
  while (idleThreads_ < startableJobs()) {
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
    if (failure != 0) return failure;
    threads_.push_back(thread);
    ++idleThreads_;
  }
  return 0;
}

void ThreadPool::serve() {
  poolOfThisThread = this;
  std::unique_lock lock(mutex_);
  while (true) {
    hasJob_.wait(lock, [&] { return isStopping_ || startableJobs() > 0; });
    --idleThreads_;
    if (startableJobs() == 0) return;  // Whatever is left waits for a running job, whose thread will take it.
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    ++runningJobs_;
    noteLoad();

    lock.unlock();
    returnFreedMemoryAfterShortage();
    job();
    job = nullptr;
    returnFreedMemoryAfterShortage();
    lock.lock();

    --runningJobs_;
    if (!isStopping_ && jobs_.empty() && idleThreads_ >= std::min(capacity_, mostIdle_)) return retire(lock);
    ++idleThreads_;
  }
}

void ThreadPool::retire(std::unique_lock<std::mutex>& lock) {
  std::erase(threads_, pthread_self());
  const std::optional<pthread_t> previous = std::exchange(lastRetired_, pthread_self());
  lock.unlock();
  if (previous) pthread_join(*previous, nullptr);
}

ThreadPool::Blocking::Blocking() {
  ThreadPool* pool = poolOfThisThread;
  if (pool == nullptr) return;
  const std::lock_guard lock(pool->mutex_);
  --pool->runningJobs_;
  pool->provideThreads();  // Without a thread a job only waits longer.
  pool->hasJob_.notify_one();
}

ThreadPool::Blocking::~Blocking() {
  ThreadPool* pool = poolOfThisThread;
  if (pool == nullptr) return;
  const std::lock_guard lock(pool->mutex_);
  ++pool->runningJobs_;
  pool->noteLoad();
}

}  // namespace osmia::engine
