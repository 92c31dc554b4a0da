#pragma once

#include "storage/formats/file_format.h"

namespace osmia::engine {

std::unique_ptr<FileFormat> makeAvroFormat(const FormatSpec& spec, const StatementContext& context);

struct AvroColumns {
  Schema columns;
  /// The names of those that need not be NULL in rows that were written without them, as they have a default or an
  /// alias.
  std::vector<std::string> filledInOldRows;
};

/// The columns of the Avro schema that a table gives in its properties. Nothing for any other table, of any format.
std::optional<AvroColumns> columnsOfAvroSchema(const FormatSpec& spec, const StatementContext& context);

}  // namespace osmia::engine
