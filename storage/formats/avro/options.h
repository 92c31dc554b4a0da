#pragma once

#include "storage/formats/avro/calendars.h"
#include "storage/formats/avro/sql_types.h"
#include "storage/formats/file_format.h"

namespace osmia::engine::avro {

/// The schema that a table gives in its properties.
struct GivenSchema {
  /// The property that has it, or its path.
  std::string property;
  std::shared_ptr<const RowSchema> schema;
};

/// Nothing if it gives none. Throws an error that names the property if the schema cannot be had.
std::optional<GivenSchema> givenSchemaOf(const FormatSpec& spec, const StatementContext& context);

/// What a table's options and the session's settings ask for.
struct Options {
  Options(const FormatSpec& spec, const StatementContext& context);

  bool matchesByPosition;
  TypeMapping mapping;
  /// For a file whose header does not say.
  TimeRules timesInRead;
  TimeRules timesInWrite;
  SchemaStyle style;
  /// For blockCodecNamed. One that Avro lacks does not keep a table from being read.
  std::string codecName;
};

}  // namespace osmia::engine::avro
