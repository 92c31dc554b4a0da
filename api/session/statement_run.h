#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>

#include "api/session/parsed_statement.h"
#include "api/session/statement_scope.h"
#include "core/text/format_value.h"

namespace osmia::engine {

/// One statement's work, on a thread of the pool, whose stack is large enough for any statement. The caller's thread
/// waits for its rows, and passes a cancellation on.
class StatementRun final : private RowOutput {
 public:
  using Work = std::function<void(StatementScope&)>;

  /// Returns once the work has announced its columns, or has ended. `statement`, which may be null, is for errors.
  static std::unique_ptr<StatementRun> start(std::shared_ptr<Session> session, CancelWatch cancelWatch,
                                             std::shared_ptr<const ParsedStatement> statement, Work work);
  ~StatementRun() override;

  const std::vector<osmia::Field>& columns() const { return columns_; }
  const std::vector<osmia::Declaration>& declarations() const { return declarations_; }
  std::optional<osmia::Batch> next();
  uint64_t rowsWritten() const { return rowsWritten_; }
  bool changesRows() const { return changesRows_; }
  std::vector<std::string> warnings() const { return context_->warnings(); }
  double elapsedSeconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  }

 private:
  StatementRun(std::shared_ptr<Session> session, CancelWatch cancelWatch,
               std::shared_ptr<const ParsedStatement> statement);

  void runUntilNoConflict(const Work& work);
  /// Appends a line to the file, as Trace::toJson gives it.
  void runTraced(const Work& work, const std::string& path);
  void perform(Work work);
  void announce(const Schema& columns, std::vector<osmia::Declaration> declarations) override;
  void deliver(Batch rows) override;
  void countWritten(uint64_t rows) override { rowsWritten_ += rows; }
  void countChanged(uint64_t rows) override;
  void notify(std::string notice) override;
  void deliverNotices(std::unique_lock<std::mutex>& lock);

  void waitUntil(std::unique_lock<std::mutex>& lock, const std::function<bool()>& isReady);
  void stop();
  void rethrowError() const;

  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::shared_ptr<Session> session_;
  CancelWatch cancelWatch_;
  std::shared_ptr<const ParsedStatement> statement_;
  std::shared_ptr<StatementContext> context_;
  std::shared_ptr<const TextRules> textRules_;
  std::vector<osmia::Field> columns_;
  std::vector<osmia::Declaration> declarations_;
  uint64_t rowsWritten_ = 0;
  bool changesRows_ = false;

  /// Guards the rest.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> queue_;
  std::vector<std::string> notices_;
  bool isAnnounced_ = false;
  bool isStopped_ = false;
  bool hasEnded_ = true;
  std::exception_ptr error_;
};

}  // namespace osmia::engine
