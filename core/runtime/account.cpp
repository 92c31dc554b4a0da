#include "core/runtime/account.h"

#include <chrono>

namespace osmia::engine {
namespace {

using Clock = std::chrono::steady_clock;

thread_local Account* currentAccount = nullptr;
thread_local Clock::time_point currentSince;

void switchTo(Account* account) {
  if (account == currentAccount) return;
  const Clock::time_point now = Clock::now();
  if (currentAccount != nullptr) currentAccount->nanoseconds += std::chrono::nanoseconds(now - currentSince).count();
  currentAccount = account;
  currentSince = now;
}

}  // namespace

Account* Account::current() { return currentAccount; }

void Account::addReserved(int64_t bytes) {
  const int64_t total = reservedBytes += bytes;
  int64_t peak = peakBytes;
  while (total > peak && !peakBytes.compare_exchange_weak(peak, total)) continue;
}

Account::Scope::Scope(Account* account) : previous_(currentAccount) { switchTo(account); }

Account::Scope::~Scope() { switchTo(previous_); }

}  // namespace osmia::engine
