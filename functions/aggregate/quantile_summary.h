#pragma once

#include <vector>

#include "core/base/bytes.h"

namespace osmia::engine {

/// A Greenwald-Khanna summary: a few of many numbers, among which one is close in rank to any quantile. It inserts,
/// compresses and answers at the same points as Spark's, so that the same rows in the same order give the same answer.
class QuantileSummary {
 public:
  /// An answer's rank is off by at most `relativeError` times the number of values.
  explicit QuantileSummary(double relativeError) : relativeError_(relativeError) {}

  void add(double value);
  void merge(QuantileSummary other);
  bool empty() const { return count_ == 0 && pending_.empty(); }

  /// Takes in the latest values. It must come before quantile().
  void compress();
  /// For a summary that is not empty.
  double quantile(double fraction) const;

  void save(ByteWriter& out) const;
  void load(ByteReader& in);
  size_t memoryBytes() const { return samples_.capacity() * sizeof(Sample) + pending_.capacity() * sizeof(double); }

 private:
  struct Sample {
    double value;
    int64_t gap;    ///< Its least possible rank, less that of the sample before.
    int64_t slack;  ///< Its greatest possible rank, less its least.
  };

  double allowedSpan() const { return 2 * relativeError_ * static_cast<double>(count_); }
  void insertPending();
  void dropRedundantSamples(double allowedSpan);

  double relativeError_;
  int64_t count_ = 0;  // Without the pending values.
  std::vector<Sample> samples_;
  std::vector<double> pending_;
};

}  // namespace osmia::engine
