#pragma once

#include "core/base/error.h"

namespace osmia::engine {

/// What requests are made for, as an error names it.
struct StoreAction {
  std::string_view verb;
  std::string_view path;

  SqlError error(std::string_view cause) const { return SqlError("cannot {} `{}`: {}", verb, path, cause); }
};

/// A store has stopped waiting because its statement was cancelled. Unlike Cancelled it is a SqlError, as the code that
/// clears up after a statement expects of a FileSystem.
class StoreWaitCancelled : public SqlError {
 public:
  explicit StoreWaitCancelled(const StoreAction& action) : SqlError(action.error(Cancelled().what())) {}
};

}  // namespace osmia::engine
