#pragma once

#include "core/base/error.h"

namespace osmia::engine {

/// What requests are made for, as an error names it.
struct StoreAction {
  std::string_view verb;
  std::string_view path;

  SqlError error(std::string_view cause, ErrorClass errorClass = ErrorClass::IoError) const {
    return SqlError(errorClass, "cannot {} `{}`: {}", verb, path, cause);
  }
};

/// The class of a request that a server has refused.
inline ErrorClass errorClassOfHttpStatus(int64_t status) {
  if (status == 401 || status == 403) return ErrorClass::InsufficientPermissions;
  return status == 404 ? ErrorClass::PathNotFound : ErrorClass::IoError;
}

/// A store has stopped waiting because its statement was cancelled. Unlike Cancelled it is a SqlError, as the code that
/// clears up after a statement expects of a FileSystem.
class StoreWaitCancelled : public SqlError {
 public:
  explicit StoreWaitCancelled(const StoreAction& action)
      : SqlError(action.error(Cancelled().what(), ErrorClass::Cancelled)) {}
};

}  // namespace osmia::engine
