#pragma once

#include "server/rows.h"

// What JDBC's metadata says of types, with the numbers that Spark's Thrift server gives.

namespace osmia::server {

/// The rows of DatabaseMetaData.getTypeInfo().
std::unique_ptr<Rows> typeInfoRows();

/// The cells of DatabaseMetaData.getColumns() from DATA_TYPE to NUM_PREC_RADIX.
FixedRows::Row typeCellsOf(const Field& field, const Declaration& declaration);

}  // namespace osmia::server
