#pragma once

#include <unordered_map>

#include "core/base/ascii.h"
#include "storage/formats/file_format.h"

// What Parquet and ORC have in common: each file has a schema of its own, which is matched with the table's, and
// statistics in its footer.

namespace osmia::engine {

/// Runs code whose errors do not know which file they are about, and speak of it as "it".
template <typename Read>
decltype(auto) namingFile(std::string_view format, const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const SqlError& error) {
    throw SqlError("cannot read the {} file `{}`: {}", format, path, error.what())
        .causedBy(error)
        .withHint(error.hint());
  }
}

/// The same for code that reads one column.
template <typename Read>
decltype(auto) namingColumn(std::string_view format, const std::string& path, std::string_view column,
                            const Read& read) {
  try {
    return read();
  } catch (const SqlError& error) {
    throw SqlError("cannot read the column `{}` of the {} file `{}`: {}", column, format, path, error.what())
        .causedBy(error)
        .withHint(error.hint());
  }
}

/// The columns of the first file that has any or, if they are to be merged, those of all files, each in a type that
/// holds all of its values. `columnsOf` names the file in its errors.
Schema inferFromFooters(std::string_view format, const std::vector<FileInfo>& files, bool mergesSchemas,
                        const std::function<Schema(const FileInfo&)>& columnsOf, const StatementContext& context);

/// Finds a file's counterparts of a table's columns, or of a struct's fields: by position, or else by name. Letter case
/// only decides between names that differ in nothing else.
template <typename Column>
class FieldMatcher {
 public:
  FieldMatcher(const std::vector<Column>& columns, bool byPosition) : columns_(columns), byPosition_(byPosition) {
    for (const Column& column : columns) byName_.emplace(toLowerAscii(column.name), &column);
  }

  /// Null if the file lacks it.
  const Column* find(const std::string& name, size_t position) const {
    if (byPosition_) return position < columns_.size() ? &columns_[position] : nullptr;
    const Column* found = nullptr;
    for (auto [match, end] = byName_.equal_range(toLowerAscii(name)); match != end; ++match) {
      if (found == nullptr || match->second->name == name) found = match->second;
    }
    return found;
  }

 private:
  const std::vector<Column>& columns_;
  bool byPosition_;
  std::unordered_multimap<std::string, const Column*> byName_;
};

/// Spark stores an interval as an INT or BIGINT, and notes the name of its type. Nothing unless `name` is that of one
/// which is stored so.
std::optional<Type> intervalStoredAs(const Type& stored, std::string_view name);

/// For the columns, or the fields of a struct, that are to be written.
void checkNamesDiffer(std::string_view format, const Schema& fields);

[[noreturn]] void failAsOtherType(std::string_view column, const Type& stored, const Type& wanted);

/// From the bounds of a column in each part of a file.
ColumnEstimate estimateFromBounds(const Type& type, std::span<const ColumnBounds> parts);

}  // namespace osmia::engine
