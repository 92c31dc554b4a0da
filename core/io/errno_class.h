#pragma once

#include <cerrno>

#include "core/base/error_class.h"

namespace osmia::engine {

/// The class of a failed system call on a path.
inline ErrorClass errorClassOfErrno(int cause) {
  switch (cause) {
    case ENOENT:
    case ENOTDIR: return ErrorClass::PathNotFound;
    case EEXIST: return ErrorClass::PathAlreadyExists;
    case EACCES:
    case EPERM:
    case EROFS: return ErrorClass::InsufficientPermissions;
    default: return ErrorClass::IoError;
  }
}

}  // namespace osmia::engine
