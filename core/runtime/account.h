#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace osmia::engine {

/// What one operator has used, over all threads, for EXPLAIN ANALYZE. Time, reservations and scratch files are charged
/// to the account that is current on the thread that spends or makes them.
struct Account : std::enable_shared_from_this<Account> {
  std::atomic<uint64_t> rows = 0;
  std::atomic<uint64_t> nanoseconds = 0;
  std::atomic<int64_t> reservedBytes = 0;
  std::atomic<int64_t> peakBytes = 0;
  std::atomic<uint64_t> spilledBytes = 0;

  /// Null if there is none.
  static Account* current();
  void addReserved(int64_t bytes);

  /// Makes an account, or with null none, the current one for as long as it lives.
  class Scope {
   public:
    explicit Scope(Account* account);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Account* previous_;
  };
};

}  // namespace osmia::engine
