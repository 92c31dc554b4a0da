#pragma once

#include "osmia/osmia.h"

namespace osmia::repl {

/// Makes a closed pipe and a file past its size limit fail the write, instead of killing the process.
void ignoreWriteSignals();

/// While it lives, SIGINT cancels the connection's statement, breaks off a blocked read or write, and is remembered.
class InterruptHandler {
 public:
  explicit InterruptHandler(Connection& connection);
  InterruptHandler(const InterruptHandler&) = delete;
  ~InterruptHandler();
};

bool isInterrupted();
/// Throws a CancelledError.
void throwIfInterrupted();
void forgetInterrupt();

/// Waits until standard input has something to read or has ended. False if it is interrupted first.
bool waitForInput();

}  // namespace osmia::repl
