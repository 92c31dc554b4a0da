#pragma once

#include <chrono>
#include <condition_variable>
#include <thread>

#include "storage/stores/remote_store.h"

namespace osmia::engine {

/// An exclusive lock on a store that has none: a file that holds its owner's random name.
///
/// 1. It is taken by a conditional create, which only one can win.
/// 2. Its owner touches it every few seconds, and deletes it on release.
/// 3. Others may delete it once it has gone untouched for 30 s by the store's clock, so no two clocks are compared.
/// 4. Its owner counts it as lapsed 5 s sooner, and from then on changes nothing.
class Lease final : public FileLock {
 public:
  static constexpr std::string_view kFileName = ".osmia-lock";

  /// Null if somebody else holds it.
  static std::unique_ptr<Lease> tryTake(RemoteStore& store, const std::string& path);

  /// For a file that `owner` has created at or after `takenAt`.
  Lease(RemoteStore& store, std::string path, std::string owner, std::chrono::nanoseconds takenAt);
  ~Lease() override;

  const std::string& path() const { return path_; }
  bool hasLapsed() const;

 private:
  void renewUntilReleased();

  RemoteStore& store_;
  const std::string path_;
  const std::string owner_;
  /// When the last renewal that succeeded was begun. A lease that has lapsed stays so.
  std::atomic<std::chrono::nanoseconds> renewedAt_;
  /// Guards isReleased_.
  std::mutex mutex_;
  std::condition_variable released_;
  bool isReleased_ = false;
  std::thread renewer_;
};

}  // namespace osmia::engine
