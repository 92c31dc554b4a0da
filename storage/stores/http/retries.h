#pragma once

#include "core/runtime/statement_context.h"
#include "storage/stores/http/http.h"
#include "storage/stores/store_error.h"

namespace osmia::engine {

struct RetryPolicy {
  size_t retries;
  /// It doubles from each retry to the next, up to a few seconds.
  std::chrono::milliseconds firstWait;
};

/// How one statement's requests reach one store. For any number of threads.
class HttpChannel {
 public:
  HttpChannel(HttpOptions options, RetryPolicy policy, const StatementContext& context)
      : options_(std::move(options)), policy_(policy), context_(context) {}

  /// Sends it once. Throws for a failure that no retry can mend, such as a certificate that is not trusted.
  HttpResponse send(const HttpRequest& request, const StoreAction& action) const;

 private:
  friend class Retries;

  const HttpOptions options_;
  const RetryPolicy policy_;
  const StatementContext& context_;
  /// Once a request has used up its retries the statement is failing, and the others need not wait as long again.
  std::atomic<bool> hasGivenUp_ = false;
};

/// The attempts at one request.
class Retries {
 public:
  Retries(HttpChannel& channel, StoreAction action) : channel_(channel), action_(action) {}

  /// Waits until the next attempt is due. Throws if there is to be none, or the statement is cancelled.
  void backOff(std::string_view cause, std::string_view hint = {});

 private:
  HttpChannel& channel_;
  StoreAction action_;
  size_t failures_ = 0;
};

/// A status with which a server says that it may do better later.
inline bool isTransientStatus(long status) {
  return status == 408 || status == 429 || (status >= 500 && status != 501);
}

}  // namespace osmia::engine
