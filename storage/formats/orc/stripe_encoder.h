#pragma once

#include "storage/formats/orc/orc_file.h"
#include "storage/formats/orc/summary.h"

namespace osmia::engine::orc {

struct EncodedStripe {
  std::string bytes;
  /// Its offset is not known yet.
  StripeExtent extent;
  /// Of each column of the file.
  std::vector<Summary> summaries;
};

/// There is at least one row.
EncodedStripe encodeStripe(const FileColumn& root, const Batch& rows, const WriteOptions& options);

}  // namespace osmia::engine::orc
