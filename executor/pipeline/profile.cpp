#include "executor/pipeline/profile.h"

#include <chrono>

namespace osmia::engine {
namespace {

using Clock = std::chrono::steady_clock;

thread_local OperatorProfile* charged = nullptr;
thread_local Clock::time_point chargedSince;

void switchTo(OperatorProfile* profile) {
  if (profile == charged) return;
  const Clock::time_point now = Clock::now();
  if (charged != nullptr) charged->nanoseconds += std::chrono::nanoseconds(now - chargedSince).count();
  charged = profile;
  chargedSince = now;
}

class Meter final : public Consumer {
 public:
  Meter(OperatorProfile& producer, OperatorProfile* consumer, Consumer& next)
      : producer_(producer), consumer_(consumer), next_(next) {}

  void push(const Batch& batch) override {
    producer_.rows += batch.rowCount;
    const ProfileScope scope(consumer_);
    next_.push(batch);
  }

  void pushLazily(size_t rowCount, size_t columnCount, const Evaluator::FetchColumn& fetch) override {
    producer_.rows += rowCount;
    const ProfileScope scope(consumer_);
    next_.pushLazily(rowCount, columnCount, [&](size_t index) {
      const ProfileScope decoding(&producer_);
      return fetch(index);
    });
  }

 private:
  OperatorProfile& producer_;
  OperatorProfile* consumer_;
  Consumer& next_;
};

}  // namespace

std::string OperatorProfile::describe() const {
  constexpr double kMegabyte = 1 << 20;
  std::string text = fmt::format("rows={} time={:.1f}ms memory={:.1f}MB", rows.load(),
                                 static_cast<double>(nanoseconds) / 1e6, static_cast<double>(peakBytes) / kMegabyte);
  if (spilledBytes > 0) text += fmt::format(" spilled={:.1f}MB", static_cast<double>(spilledBytes) / kMegabyte);
  return text;
}

ProfileScope::ProfileScope(OperatorProfile* profile) : previous_(charged) { switchTo(profile); }

ProfileScope::~ProfileScope() { switchTo(previous_); }

OperatorProfile* ProfileScope::current() { return charged; }

Transform meter(OperatorProfile& producer, OperatorProfile* consumer) {
  return [&producer, consumer](Consumer& next) { return std::make_unique<Meter>(producer, consumer, next); };
}

void OperatorMemory::resize(size_t bytes) {
  if (profile_ != nullptr) {
    const int64_t total = profile_->bytes += static_cast<int64_t>(bytes - reservation_.bytes());
    if (total > profile_->peakBytes) profile_->peakBytes = total;
  }
  reservation_.resize(bytes);
}

}  // namespace osmia::engine
