#include "functions/aggregate/quantile_summary.h"

#include <algorithm>

#include "core/types/physical.h"
#include "functions/aggregate/state_bytes.h"

namespace osmia::engine {

void QuantileSummary::add(double value) {
  constexpr size_t kMostPending = 50'000;
  pending_.push_back(value);
  if (pending_.size() >= kMostPending) compress();
}

void QuantileSummary::compress() {
  if (pending_.empty()) return;
  insertPending();
  dropRedundantSamples(allowedSpan());
}

void QuantileSummary::insertPending() {
  std::sort(pending_.begin(), pending_.end(), [](double left, double right) { return sqlLess(left, right); });
  std::vector<Sample> merged;
  merged.reserve(samples_.size() + pending_.size());
  auto old = samples_.begin();
  for (const double& value : pending_) {
    while (old != samples_.end() && !sqlLess(value, old->value)) merged.push_back(*old++);
    ++count_;
    const bool isExtreme = merged.empty() || (old == samples_.end() && &value == &pending_.back());
    merged.push_back({.value = value, .gap = 1, .slack = isExtreme ? 0 : static_cast<int64_t>(allowedSpan())});
  }
  merged.insert(merged.end(), old, samples_.end());
  samples_ = std::move(merged);
  pending_.clear();
}

/// From the top down, a sample absorbs those below it while its rank stays certain enough. The least one always stays.
void QuantileSummary::dropRedundantSamples(double allowedSpan) {
  if (samples_.size() < 3) return;
  size_t kept = samples_.size() - 1;
  for (size_t i = kept - 1; i > 0; --i) {
    if (static_cast<double>(samples_[i].gap + samples_[kept].gap + samples_[kept].slack) < allowedSpan) {
      samples_[kept].gap += samples_[i].gap;
    } else {
      samples_[--kept] = samples_[i];
    }
  }
  samples_.erase(samples_.begin() + 1, samples_.begin() + static_cast<ptrdiff_t>(kept));
}

void QuantileSummary::merge(QuantileSummary other) {
  if (other.empty()) return;
  other.compress();
  if (empty()) {
    *this = std::move(other);
    return;
  }
  compress();
  // A sample that falls among those of the other summary becomes as uncertain as ranks are there.
  std::vector<Sample> merged;
  auto mine = samples_.begin();
  auto theirs = other.samples_.begin();
  while (mine != samples_.end() && theirs != other.samples_.end()) {
    const bool takesMine = sqlLess(mine->value, theirs->value);
    const bool fallsAmong = takesMine ? theirs != other.samples_.begin() : mine != samples_.begin();
    merged.push_back(takesMine ? *mine++ : *theirs++);
    if (fallsAmong) merged.back().slack += static_cast<int64_t>(takesMine ? other.allowedSpan() : allowedSpan());
  }
  merged.insert(merged.end(), mine, samples_.end());
  merged.insert(merged.end(), theirs, other.samples_.end());
  samples_ = std::move(merged);
  count_ += other.count_;
  dropRedundantSamples(allowedSpan());
}

double QuantileSummary::quantile(double fraction) const {
  if (fraction <= relativeError_) return samples_.front().value;
  if (fraction >= 1 - relativeError_) return samples_.back().value;
  int64_t widestSpan = 0;
  for (const Sample& sample : samples_) widestSpan = std::max(widestSpan, sample.gap + sample.slack);
  const int64_t tolerance = widestSpan / 2;
  const auto rank = static_cast<int64_t>(std::ceil(fraction * static_cast<double>(count_)));
  int64_t leastRank = 0;
  for (const Sample& sample : samples_) {
    leastRank += sample.gap;
    if (leastRank + sample.slack - tolerance <= rank && rank <= leastRank + tolerance) return sample.value;
  }
  return samples_.back().value;
}

void QuantileSummary::save(ByteWriter& out) const {
  out.write(count_);
  writeList(out, samples_);
  writeList(out, pending_);
}

void QuantileSummary::load(ByteReader& in) {
  count_ = in.read<int64_t>();
  readList(in, samples_);
  readList(in, pending_);
}

}  // namespace osmia::engine
