#pragma once

#include "storage/formats/orc/options.h"

namespace osmia::engine::orc {

/// Each chunk of rows becomes a stripe.
std::unique_ptr<RowWriter> makeWriter(File& file, const Schema& schema, const WriteOptions& options);

}  // namespace osmia::engine::orc
