#pragma once

#include <functional>

#include "core/runtime/statement_context.h"

// What statements do when they get in each other's way.

namespace osmia::engine {

/// Thrown by a commit that has changed nothing, because another statement has changed what this one read. The
/// statement can run again.
class WriteConflict : public SqlError {
 public:
  using SqlError::SqlError;
};

/// Waits for locks that other processes may hold, which can only be tried.
class Waiter {
 public:
  /// Tells the user something while the statement is still running.
  using Notify = std::function<void(std::string)>;

  Waiter(const StatementContext& context, Notify notify) : context_(context), notify_(std::move(notify)) {}

  const StatementContext& context() const { return context_; }

  /// Tries until it succeeds or the statement is cancelled. After a second it says that it is waiting for `what`.
  void waitFor(const std::string& what, const std::function<bool()>& attempt) const;

 private:
  const StatementContext& context_;
  Notify notify_;
};

}  // namespace osmia::engine
