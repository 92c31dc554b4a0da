#include "core/runtime/memory_pool.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "core/base/allocation_limit.h"
#include "core/runtime/freed_memory.h"
#include "core/runtime/thread_pool.h"

namespace osmia::engine {
namespace {

constexpr ptrdiff_t kFew = 2;

bool isCrowded(const MemoryBudget& budget, ptrdiff_t largePools) {
  return largePools > kFew && budget.reserved() > budget.spillThreshold() / 2;
}

size_t whatRemains(size_t total, size_t used) { return total - std::min(total, used); }

}  // namespace

size_t MemoryPool::equalPart() const { return budget_.spillThreshold() / std::max<ptrdiff_t>(budget_.largePools_, 1); }

size_t MemoryPool::headroom() const {
  return std::max(whatRemains(budget_.spillThreshold(), budget_.reserved()), whatRemains(equalPart() / 2, reserved_));
}

size_t MemoryPool::workingMemory() const {
  constexpr size_t kLeast = size_t{512} << 10;
  const auto running = std::min<ptrdiff_t>(budget_.largePools_, static_cast<ptrdiff_t>(mostAdmitted()));
  const size_t forStatement = limit() / std::max<ptrdiff_t>(8, 4 * running);
  return std::max(forStatement / threadCount_, kLeast);
}

size_t MemoryPool::mostAdmitted() const { return limit() / MemoryBudget::kSmallestLimit; }

size_t MemoryPool::mostSeniors() const {
  if (budget_.reserved() > budget_.ceiling()) return 0;
  // Those that are spared hold a quarter of the threshold at most, all together.
  const bool isSpared = reserved_ <= budget_.spillThreshold() / (4 * mostAdmitted());
  return isCrowded(budget_, budget_.largePools_) && !isSpared ? kFew - 1 : kAnyNumber;
}

bool MemoryPool::tryAdmit() { return budget_.admission_.tryAdmit(ticket_, mostAdmitted(), false); }

void MemoryPool::leave() {
  if (hasRunShort_.exchange(false)) noteMemoryShortage();
  budget_.admission_.leave(ticket_);
}

void MemoryPool::wait(const std::function<void()>& check) {
  Admission& admission = budget_.admission_;
  const auto mayGoOn = [&] {
    if (!admission.tryAdmit(ticket_, mostAdmitted(), true)) return false;
    return admission.countSeniors(ticket_) <= mostSeniors();
  };
  if (mayGoOn()) return;

  const ThreadPool::Blocking blocking;
  do {
    check();
    noteMemoryShortage();
    returnFreedMemoryAfterShortage();
    noteProgress();  // Waiting its turn is not stalling.
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  } while (!mayGoOn());
}

void MemoryPool::grow(size_t bytes) {
  if (reserved_ + bytes > budget_.ceiling()) refuseMemory("what this statement has to hold at once", limit());
  if (budget_.reserved() + bytes > limit() + limit() / 8 && reserved_ + bytes > equalPart())
    refuseMemory("what this statement has to hold, beside the others that are running,", limit());

  const size_t before = reserved_.fetch_add(bytes);
  if (!isLarge(before) && isLarge(before + bytes)) ++budget_.largePools_;
  budget_.reserved_ += bytes;
  if (budget_.reserved() > budget_.spillThreshold() || isCrowded(budget_, budget_.largePools_)) hasRunShort_ = true;
  if (budget_.shrinkCache_) budget_.shrinkCache_();
}

void MemoryPool::shrink(size_t bytes) {
  const size_t before = reserved_.fetch_sub(bytes);
  if (isLarge(before) && !isLarge(before - bytes)) --budget_.largePools_;
  budget_.reserved_ -= bytes;
}

MemoryReservation::MemoryReservation(MemoryPool& pool) : pool_(&pool) {
  if (Account* account = Account::current()) account_ = account->shared_from_this();
}

MemoryReservation::MemoryReservation(MemoryReservation&& other) noexcept
    : pool_(other.pool_), account_(other.account_), bytes_(std::exchange(other.bytes_, 0)) {}

void MemoryReservation::resize(size_t bytes) {
  if (bytes <= bytes_) return shrinkTo(bytes);
  pool_->grow(bytes - bytes_);
  setBytes(bytes);
}

void MemoryReservation::absorb(MemoryReservation& other) {
  const size_t moved = other.bytes_;
  other.setBytes(0);
  setBytes(bytes_ + moved);
}

void MemoryReservation::shrinkTo(size_t bytes) noexcept {
  if (bytes == bytes_) return;
  pool_->shrink(bytes_ - bytes);
  setBytes(bytes);
}

void MemoryReservation::setBytes(size_t bytes) noexcept {
  if (account_) account_->addReserved(static_cast<int64_t>(bytes - bytes_));
  bytes_ = bytes;
}

}  // namespace osmia::engine
