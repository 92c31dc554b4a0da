#pragma once

#include <stdexcept>

#include "osmia/result.h"

// An osmia::Error fails one call, and its client is told. These two end a connection.

namespace osmia::server {

/// The client has closed the connection, or the server has.
class Disconnected : public std::runtime_error {
 public:
  Disconnected() : std::runtime_error("the connection is closed") {}
};

/// The client may not go on, or what it has sent cannot be understood. The server's log says why.
class ConnectionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline Error invalidCall(const std::string& message, const char* sqlState) {
  return {message, "INVALID_API_CALL", sqlState};
}

inline CancelledError cancelled() { return {"the statement was cancelled", "OPERATION_CANCELED", "HY008"}; }

inline Error limitExceeded(const std::string& message) { return {message, "LIMIT_EXCEEDED", "54000"}; }

}  // namespace osmia::server
