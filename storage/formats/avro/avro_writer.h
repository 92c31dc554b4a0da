#pragma once

#include "storage/formats/avro/options.h"

namespace osmia::engine::avro {

/// Writes with `schema`, or if that is null with one that is made from the columns.
std::unique_ptr<RowWriter> makeWriter(File& file, const Schema& columns, std::shared_ptr<const RowSchema> schema,
                                      const Options& options);

}  // namespace osmia::engine::avro
