#pragma once

#include "storage/formats/file_format.h"

namespace osmia::engine {

/// ROW FORMAT DELIMITED, which is Hive's LazySimpleSerDe.
std::unique_ptr<FileFormat> makeHiveTextFormat(const FormatSpec& spec, const StatementContext& context);
/// The same with a field separator of several characters.
std::unique_ptr<FileFormat> makeMultiDelimitFormat(const FormatSpec& spec, const StatementContext& context);
std::unique_ptr<FileFormat> makeRegexFormat(const FormatSpec& spec, const StatementContext& context);
std::unique_ptr<FileFormat> makeOpenCsvFormat(const FormatSpec& spec, const StatementContext& context);
/// Spark's `csv` source.
std::unique_ptr<FileFormat> makeCsvFormat(const FormatSpec& spec, const StatementContext& context);
/// Spark's `text` source: a row for each line.
std::unique_ptr<FileFormat> makeLinesFormat(const FormatSpec& spec, const StatementContext& context);

/// What inferSchema does in a format whose files do not describe their columns.
[[noreturn]] inline void demandDeclaredColumns() {
  throw SqlError("a table in this format must declare its columns")
      .withHint("List them after the table's name, or read the files USING csv, which can infer them.");
}

/// Throws an error that names the first column that is an ARRAY, MAP or STRUCT.
inline void refuseNestedColumns(const Schema& schema, std::string_view formatName) {
  for (const Field& field : schema) {
    if (!field.type.isNested()) continue;
    throw SqlError("{} cannot hold the column `{}` of type {}", formatName, field.name, field.type.toString())
        .withHint("Keep it as a string, with to_json and from_json.");
  }
}

}  // namespace osmia::engine
