#include "server/operation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/errors.h"

namespace osmia::server {

Error currentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& error) {
    return {error.what(), "INTERNAL_ERROR", "XX000"};
  }
}

/// The thread is not joined, since its stack would stay for as long as a client leaves the operation open. Leaving
/// Running is the last that it does to this.
Operation::Operation(Work work, std::chrono::seconds timeout) : timeout_(timeout) {
  startClock();
  std::thread([this, work = std::move(work)] { run(work); }).detach();
}

Operation::~Operation() { cancel(); }

void Operation::run(const Work& work) try {
  {
    const std::lock_guard computing(rowsMutex_);
    rows_ = work(*this, stop_.get_token());
    columns_ = rows_->columns();
    if (!rows_->mayHaveMore()) dropRows();
  }
  setState(State::Finished, std::nullopt);
} catch (...) {
  fail();
}

void Operation::startClock() {
  const std::lock_guard lock(mutex_);
  if (timeout_.count() > 0) deadline_ = Clock::now() + timeout_;
}

void Operation::stopClock() {
  const std::lock_guard lock(mutex_);
  deadline_.reset();
}

void Operation::dropRows() {
  rows_.reset();
  isActive_ = false;
}

void Operation::fail() {
  isActive_ = false;
  try {
    throw;
  } catch (const CancelledError& error) {
    std::unique_lock lock(mutex_);
    const bool isOverdue = isOverdue_;
    lock.unlock();
    if (!isOverdue) return setState(State::Cancelled, error);
    setState(State::TimedOut, Error("the statement has run past its timeout", "QUERY_TIMEOUT", "HYT00"));
  } catch (...) {
    setState(State::Failed, currentError());
  }
}

void Operation::setState(State state, std::optional<Error> error) {
  const std::lock_guard lock(mutex_);
  deadline_.reset();
  status_.state = state;
  status_.error = std::move(error);
  status_.ended = std::chrono::system_clock::now();
  changed_.notify_all();
}

Operation::Status Operation::status(Clock::duration patience) const {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return status_.state != State::Running; });
  return status_;
}

Operation::Status Operation::awaitEnd() const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return status_.state != State::Running; });
  return status_;
}

void Operation::awaitRows() const {
  if (const std::optional<Error> error = awaitEnd().error) throw Error(*error);
}

std::vector<ColumnType> Operation::columns() const {
  awaitRows();
  return columns_;
}

Operation::Fetched Operation::fetch(size_t mostRows, bool fromStart) {
  RowSet rows(columns(), mostRows);
  const std::lock_guard computing(rowsMutex_);
  awaitRows();  // Another connection may have cancelled it meanwhile.
  if (fromStart && fetchedRows_ > 0)
    throw invalidCall("a result is streamed, so it cannot be fetched again from its start", "HY106");
  try {
    startClock();
    if (rows_) rows_->fill(rows);
    if (rows_ && !rows_->mayHaveMore()) dropRows();
    stopClock();
  } catch (...) {
    dropRows();
    fail();
    awaitRows();
  }
  fetchedRows_ += rows.rowCount();
  return {rows.toWire(fetchedRows_ - rows.rowCount()), rows_ != nullptr};
}

Operation::Fetched Operation::fetchLog(size_t mostLines, bool fromStart) {
  const std::lock_guard lock(mutex_);
  const size_t first = fromStart ? 0 : fetchedLogLines_;
  RowSet lines({{"operation_log"}}, mostLines);
  for (fetchedLogLines_ = first; fetchedLogLines_ < log_.size() && !lines.isFull(); lines.endRow())
    lines[0].addText(log_[fetchedLogLines_++]);
  return {lines.toWire(first), fetchedLogLines_ < log_.size()};
}

std::string Operation::wholeLog() const {
  const std::lock_guard lock(mutex_);
  return fmt::format("{}", fmt::join(log_, "\n"));
}

void Operation::stopIfOverdue(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (!deadline_ || now < *deadline_) return;
  isOverdue_ = true;
  requestStop();
}

void Operation::cancel() {
  requestStop();
  awaitEnd();
  const std::lock_guard computing(rowsMutex_);
  if (!rows_) return;
  dropRows();
  setState(State::Cancelled, cancelled());
}

void Operation::log(std::string line) {
  const std::lock_guard lock(mutex_);
  log_.push_back(std::move(line));
}

void Operation::noteRowsWritten(uint64_t count) {
  const std::lock_guard lock(mutex_);
  status_.rowsWritten = count;
}

}  // namespace osmia::server
