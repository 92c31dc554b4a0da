#pragma once

#include "storage/formats/orc/run_decoder.h"
#include "storage/formats/orc/stripe.h"

namespace osmia::engine::orc {

/// The most entries of a dictionary, and the most elements that the lists of one batch may have together. A few bytes
/// can claim any number of either.
inline constexpr uint64_t kMostValuesAtOnce = 100'000'000;

/// The dictionaries of one stripe, by column. All threads that read the stripe share them, so each is decoded once and
/// has one identity.
using Dictionaries = std::vector<Once<VectorPtr>>;

/// What the readers of a stripe's columns read from. All of it outlives them.
struct StripeInput {
  const Stripe& stripe;
  /// The file, or what stands for it.
  const File& bytes;
  const Dictionaries& dictionaries;

  /// One that is not there is empty.
  StreamReader open(uint32_t column, StreamKind kind) const {
    return {bytes, stripe.findStream(column, kind).value_or(ByteRange()), stripe.file().compression};
  }

  template <typename T>
  RunDecoder<T> openIntegers(uint32_t column, StreamKind kind, bool isSigned) const {
    return RunDecoder<T>(open(column, kind), stripe.encodingOf(column).runVersion, isSigned);
  }
};

/// Reads the values of a column in one stripe, leaving out its NULLs.
class ValueReader {
 public:
  virtual ~ValueReader() = default;

  /// The last entry of a dictionary is NULL if the column has any.
  virtual VectorPtr read(size_t count) = 0;
  virtual void skip(size_t count) = 0;
  /// Moves to the start of a row group, of which `positions` are those of this column.
  virtual void seek(size_t group, Positions& positions) = 0;
};

/// The values have the type of the plan, which outlives the reader.
std::unique_ptr<ValueReader> makeLeafReader(const StripeInput& input, const ColumnPlan& plan);

}  // namespace osmia::engine::orc
