#include "storage/stores/http/retries.h"

#include <algorithm>
#include <random>
#include <thread>

namespace osmia::engine {
namespace {

bool isCancelled(const StatementContext& context) {
  try {
    context.checkCancelled();
    return false;
  } catch (const Cancelled&) {
    return true;
  }
}

/// With jitter, so that requests which failed together do not all come back together.
std::chrono::microseconds waitAfter(size_t failures, std::chrono::microseconds first) {
  constexpr std::chrono::microseconds kLongestWait = std::chrono::seconds(5);
  constexpr size_t kMostDoublings = 16;
  const int64_t doubled = first.count() << std::min(failures - 1, kMostDoublings);
  const int64_t longest = std::min(doubled, std::max(first, kLongestWait).count());
  std::random_device random;
  return std::chrono::microseconds(std::uniform_int_distribution(longest / 2, longest)(random));
}

}  // namespace

HttpResponse HttpChannel::send(const HttpRequest& request, const StoreAction& action) const {
  HttpResponse response = sendHttpRequest(request, options_, [&] { return isCancelled(context_); });
  if (response.failure == HttpResponse::Failure::Lasting) {
    const bool isAboutTls = response.failureText.find("certificate") != std::string::npos;
    throw action.error(response.failureText)
        .withHint(isAboutTls ? "To trust your own authority, give its PEM file in osmia.tls.ca.file." : "");
  }
  if (response.failure != HttpResponse::Failure::None && isCancelled(context_)) throw StoreWaitCancelled(action);
  return response;
}

void Retries::backOff(std::string_view cause, std::string_view hint) {
  using Clock = std::chrono::steady_clock;
  constexpr Clock::duration kStep = std::chrono::milliseconds(20);
  if (++failures_ > channel_.policy_.retries || channel_.hasGivenUp_) {
    channel_.hasGivenUp_ = true;
    throw action_.error(failures_ == 1 ? std::string(cause) : fmt::format("{} (tried {} times)", cause, failures_))
        .withHint(std::string(hint));
  }
  const Clock::time_point due = Clock::now() + waitAfter(failures_, channel_.policy_.firstWait);
  do {
    if (isCancelled(channel_.context_)) throw StoreWaitCancelled(action_);
    std::this_thread::sleep_for(std::min(kStep, due - Clock::now()));
  } while (Clock::now() < due);
}

}  // namespace osmia::engine
