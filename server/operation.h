#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "server/rows.h"

namespace osmia::server {

using Clock = std::chrono::steady_clock;

/// A statement or a question about the catalog. It runs on a thread of its own until its first rows are there, and is
/// then fetched from. Thread-safe.
class Operation {
 public:
  /// The numbers are the protocol's. Only Running and Finished can change; the latter if a fetch fails or is cancelled.
  enum class State : uint8_t { Running = 1, Finished = 2, Cancelled = 3, Failed = 5, TimedOut = 8 };

  struct Status {
    State state = State::Running;
    /// In the last three states.
    std::optional<Error> error;
    std::chrono::system_clock::time_point began = std::chrono::system_clock::now();
    std::optional<std::chrono::system_clock::time_point> ended;
    std::optional<uint64_t> rowsWritten;
  };

  struct Fetched {
    WireStruct rows;
    bool mayHaveMore = false;
  };

  using Work = std::function<std::unique_ptr<Rows>(Operation&, std::stop_token)>;

  /// `timeout` is how long it may be Running, and how long each fetch may take, with 0 for no limit.
  Operation(Work work, std::chrono::seconds timeout);
  ~Operation();

  /// Whether it is running, or has rows that have not been fetched.
  bool isActive() const { return isActive_; }
  /// Waits for it to leave Running, but no longer than `patience`.
  Status status(Clock::duration patience = {}) const;
  /// These three wait for that however long it takes, and throw its error if it has one.
  void awaitRows() const;
  std::vector<ColumnType> columns() const;
  /// Rows that have been sent are not kept, so `fromStart` is an error after the first.
  Fetched fetch(size_t mostRows, bool fromStart);
  Fetched fetchLog(size_t mostLines, bool fromStart);
  std::string wholeLog() const;

  /// Neither waits.
  void requestStop() { stop_.request_stop(); }
  void stopIfOverdue(Clock::time_point now);
  /// Stops it, and frees what it holds. A write that has been committed stays Finished.
  void cancel();

  // For the work.
  void log(std::string line);
  void noteRowsWritten(uint64_t count);

 private:
  void run(const Work& work);
  Status awaitEnd() const;
  /// Call it while an exception is being caught.
  void fail();
  void startClock();
  void stopClock();
  void dropRows();
  void setState(State state, std::optional<Error> error);

  std::stop_source stop_;
  const std::chrono::seconds timeout_;
  std::atomic<bool> isActive_ = true;
  /// Set before it leaves Running.
  std::vector<ColumnType> columns_;

  /// Guards the five below.
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  Status status_;
  /// Set while a client waits for it, if it has a timeout.
  std::optional<Clock::time_point> deadline_;
  bool isOverdue_ = false;
  std::vector<std::string> log_;
  size_t fetchedLogLines_ = 0;

  /// Guards the two below, and is held while rows are computed. It is taken before mutex_.
  std::mutex rowsMutex_;
  /// Null once none are left.
  std::unique_ptr<Rows> rows_;
  uint64_t fetchedRows_ = 0;
};

/// Call it while an exception is being caught.
Error currentError();

}  // namespace osmia::server
