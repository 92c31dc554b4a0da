#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/time/pattern_syntax.h"
#include "core/time/time_zone.h"
#include "core/types/coercion.h"

namespace osmia::engine {

class FileSystem;
class Guest;
class MemoryBudget;
class MemoryPool;
class Scheduler;
struct ThreadPools;

/// What SET and the command line have set.
using Settings = std::map<std::string, std::string, std::less<>>;

/// What the statements of one database share. It outlives them all.
struct Resources {
  FileSystem& files;
  MemoryBudget& memory;
  ThreadPools& threads;
  /// Whether statements are only checked. They then read and write no rows, and start no program.
  bool isDryRun = false;
  /// Null for the statements of the program's owner.
  std::shared_ptr<const Guest> guest = nullptr;
};

/// What code below the API may know about the running statement. Safe to use from all of the statement's threads.
class StatementContext {
 public:
  /// Throws if a setting that the engine reads has a bad value.
  StatementContext(Resources resources, Settings settings, std::string currentDatabase);
  ~StatementContext();

  FileSystem& files() const { return resources_.files; }
  MemoryPool& memory() const { return *memory_; }
  bool isDryRun() const { return resources_.isDryRun; }
  /// In a dry run, throws that the statement cannot be checked, as it would do this.
  void refuseInDryRun(std::string_view action) const;
  const Guest* guest() const { return resources_.guest.get(); }
  /// Throws if the statement is a guest's.
  void refuseToGuest(std::string_view action) const;
  void refuseIfReadOnly() const;

  std::optional<std::string> setting(std::string_view key) const;
  /// For a key in the table of known settings: its value without the spaces around it, or else its default.
  std::string_view settingOrDefault(std::string_view key) const;
  /// Whether that is `value`, in any letter case.
  bool isSetTo(std::string_view key, std::string_view value) const;
  bool isOn(std::string_view key) const { return isSetTo(key, "true"); }
  const TimeZone& timeZone() const { return timeZone_; }
  bool isAnsi() const { return isAnsi_; }
  /// Whether Hive's answer counts where Hive and Spark differ.
  bool isHiveDialect() const { return isHiveDialect_; }
  CoercionRules coercionRules() const;
  /// What the word TIMESTAMP stands for.
  TypeKind timestampKind() const;
  PatternSyntax patternSyntax() const;
  const std::string& currentDatabase() const { return currentDatabase_; }
  /// When the statement began, as a TIMESTAMP.
  int64_t startTime() const { return startTime_; }
  size_t threadCount() const { return threadCount_; }

  /// For work that computes, and for work that waits for a remote store.
  Scheduler& scheduler() const { return *scheduler_; }
  Scheduler& requestScheduler() const { return *requestScheduler_; }

  using IndexedTask = std::function<void(size_t index)>;
  /// Calls task(0) to task(count - 1) on up to threadCount() threads, and waits. Stops early on an error. Calls may
  /// nest. `label` is a literal, which names the work in a trace.
  void parallelFor(const char* label, size_t count, const IndexedTask& task) const;
  /// The same for tasks that mostly wait for a remote store, up to `mostAtOnce` of them at a time.
  void requestTogether(size_t count, size_t mostAtOnce, const IndexedTask& task) const;

  void cancel() { cancelled_ = true; }
  /// Throws Cancelled. Every loop that can run for long calls it.
  void checkCancelled() const {
    if (cancelled_.load(std::memory_order_relaxed)) throw Cancelled();
  }

  /// The user sees each distinct message once.
  void warn(std::string message) const;
  std::vector<std::string> warnings() const;

  /// Progress, in any unit that is roughly a byte of input. A scan expects all of its work as it opens.
  void expectWork(uint64_t amount) const { expectedWork_ += amount; }
  void finishWork(uint64_t amount) const { finishedWork_ += amount; }
  /// From 0 to 1.
  double progress() const;

 private:
  Resources resources_;
  Settings settings_;
  std::string currentDatabase_;
  TimeZone timeZone_;
  bool isAnsi_ = false;
  bool isHiveDialect_ = false;
  int64_t startTime_;
  size_t threadCount_;
  std::unique_ptr<MemoryPool> memory_;
  std::shared_ptr<Scheduler> scheduler_;
  std::shared_ptr<Scheduler> requestScheduler_;
  std::atomic<bool> cancelled_ = false;
  /// Guards warnings_.
  mutable std::mutex warningMutex_;
  mutable std::vector<std::string> warnings_;
  mutable std::atomic<uint64_t> expectedWork_ = 0;
  mutable std::atomic<uint64_t> finishedWork_ = 0;
};

}  // namespace osmia::engine
