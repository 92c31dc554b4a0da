#include "api/session/statement_run.h"

#include <fstream>
#include <utility>

#include "api/c/interpreter.h"
#include "api/public_access.h"
#include "core/base/allocation_limit.h"
#include "core/runtime/memory_pool.h"
#include "core/runtime/trace.h"
#include "core/simd/dispatch.h"
#include "storage/stores/store_error.h"
#include "storage/table/compaction.h"

namespace osmia::engine {

StatementRun::StatementRun(std::shared_ptr<Session> session, CancelWatch cancelWatch,
                           std::shared_ptr<const ParsedStatement> statement)
    : session_(std::move(session)),
      cancelWatch_(std::move(cancelWatch)),
      statement_(std::move(statement)),
      context_(session_->beginStatement()),
      textRules_(std::make_shared<TextRules>(
          TextRules{context_->isHiveDialect() ? TextStyle::HiveJson : TextStyle::Hive, context_->timeZone()})) {}

std::unique_ptr<StatementRun> StatementRun::start(std::shared_ptr<Session> session, CancelWatch cancelWatch,
                                                  std::shared_ptr<const ParsedStatement> statement, Work work) {
  return withPublicErrors([&] {
    if (cancelWatch.isCancelled()) throw Cancelled();
    std::unique_ptr<StatementRun> run(
        new StatementRun(std::move(session), std::move(cancelWatch), std::move(statement)));
    std::unique_lock lock(run->mutex_);
    run->session_->shared->threads.statements.start(
        [self = run.get(), work = std::move(work)]() mutable { self->perform(std::move(work)); });
    run->hasEnded_ = false;
    run->waitUntil(lock, [&] { return run->isAnnounced_; });
    if (!run->isAnnounced_) run->rethrowError();
    return run;
  });
}

StatementRun::~StatementRun() {
  std::unique_lock lock(mutex_);
  stop();
  changed_.wait(lock, [&] { return hasEnded_; });
}

/// A statement that has lost twice keeps all others from its targets while it runs again, so none starves.
void StatementRun::runUntilNoConflict(const Work& work) {
  constexpr size_t kOptimisticAttempts = 2;
  Turns turns;
  for (size_t attempt = 1;; ++attempt) {
    std::optional<StatementScope> scope(std::in_place, *session_, *context_, static_cast<RowOutput&>(*this));
    try {
      scope->takeTurns(turns);
      work(*scope);
    } catch (const WriteConflict& conflict) {
      if (attempt >= kOptimisticAttempts) turns = scope->turns();
      notify(fmt::format("{}, so this one runs again", conflict.what()));
      continue;
    } catch (const StoreWaitCancelled&) {
      throw Cancelled();
    }
    const std::vector<std::pair<Warehouse*, ChangedTable>> changed = scope->changedTables();
    scope.reset();
    for (const auto& [warehouse, table] : changed) compactAfterCommit(table, *warehouse, *context_);
    return;
  }
}

void StatementRun::runTraced(const Work& work, const std::string& path) {
  std::ofstream file(path, std::ios::app);
  Trace trace;
  {
    const Trace::Scope recording(&trace, "statement", {});
    runUntilNoConflict(work);
  }
  if (!(file << trace.toJson() << std::flush)) context_->warn(fmt::format("cannot write the trace to `{}`", path));
}

void StatementRun::countChanged(uint64_t rows) {
  rowsWritten_ = rows;
  changesRows_ = true;
}

void StatementRun::notify(std::string notice) {
  const std::lock_guard lock(mutex_);
  notices_.push_back(std::move(notice));
}

/// A statement that is over within a second has nothing to explain.
void StatementRun::deliverNotices(std::unique_lock<std::mutex>& lock) {
  if (notices_.empty() || elapsedSeconds() < 1) return;
  const std::vector<std::string> notices = std::exchange(notices_, {});
  lock.unlock();
  for (const std::string& notice : notices) {
    if (session_->onNotice) {
      session_->onNotice(notice);
    } else {
      context_->warn(notice);
    }
  }
  lock.lock();
}

void StatementRun::perform(Work work) {
  std::exception_ptr error;
  try {
    simd::useOnThisThread(simd::kernelsNamed(context_->setting("osmia.simd").value_or("auto")));
    const AllocationLimit largestAllocation(context_->memory().limit());
    if (const std::optional<std::string> traceFile = context_->setting("osmia.trace.file")) {
      runTraced(work, *traceFile);
    } else {
      runUntilNoConflict(work);
    }
  } catch (...) {
    error = std::current_exception();
  }
  work = nullptr;  // What it holds must go while the database is certain to be there.
  const std::lock_guard lock(mutex_);
  error_ = std::move(error);
  hasEnded_ = true;
  changed_.notify_all();
}

void StatementRun::announce(const Schema& columns, std::vector<osmia::Declaration> declarations) {
  const std::lock_guard lock(mutex_);
  columns_ = PublicAccess::wrap(columns);
  declarations_ = std::move(declarations);
  declarations_.resize(columns.size());
  isAnnounced_ = true;
  changed_.notify_all();
}

void StatementRun::deliver(Batch rows) {
  constexpr size_t kMostWaitingBatches = 4;
  std::unique_lock lock(mutex_);
  const auto hasRoom = [&] { return isStopped_ || queue_.size() < kMostWaitingBatches; };
  if (!changed_.wait_for(lock, std::chrono::milliseconds(5), hasRoom)) {
    const ThreadPool::Blocking waitingForClient;
    changed_.wait(lock, hasRoom);
  }
  if (isStopped_) throw Cancelled();
  queue_.push_back(std::move(rows));
  changed_.notify_all();
}

void StatementRun::stop() {
  isStopped_ = true;
  context_->cancel();
  changed_.notify_all();
}

/// It looks for a cancellation now and then, because cancel() may be called from a signal handler, which cannot wake
/// it.
void StatementRun::waitUntil(std::unique_lock<std::mutex>& lock, const std::function<bool()>& isReady) {
  while (true) {
    if (pollInterpreter()) ++session_->cancellations;
    if (cancelWatch_.isCancelled() && !isStopped_) stop();
    deliverNotices(lock);
    if (hasEnded_ || (!isStopped_ && isReady())) return;
    changed_.wait_for(lock, std::chrono::milliseconds(20));
  }
}

std::optional<osmia::Batch> StatementRun::next() {
  std::unique_lock lock(mutex_);
  waitUntil(lock, [&] { return !queue_.empty(); });
  if (isStopped_ && isAnnounced_) throwPublicError(ErrorClass::Cancelled, Cancelled().what());
  if (queue_.empty()) {
    rethrowError();
    return std::nullopt;
  }
  osmia::Batch batch{.rowCount = queue_.front().rowCount};
  for (VectorPtr& column : queue_.front().columns)
    batch.columns.push_back(PublicAccess::wrap(std::move(column), textRules_));
  queue_.pop_front();
  changed_.notify_all();
  return batch;
}

void StatementRun::rethrowError() const {
  if (!error_) return;
  try {
    std::rethrow_exception(error_);
  } catch (const SqlError& error) {
    if (!statement_) rethrowAsPublicError();
    // There is no Result to ask for the warnings, and one may name the cause: a file that needs an option, say.
    std::string message = statement_->describe(error);
    if (!isAnnounced_) {
      for (const std::string& warning : warnings()) message += "\nWarning: " + warning;
    }
    throwPublicError(error.errorClass(), message);
  } catch (...) {
    rethrowAsPublicError();
  }
}

}  // namespace osmia::engine
