#pragma once

#include "core/base/error.h"
#include "core/io/file_system.h"
#include "storage/formats/parquet/file_schema.h"

namespace osmia::engine::parquet {

/// An open file and its footer.
struct ParquetFile {
  /// Throws an error that names the file unless the footer makes sense.
  static std::shared_ptr<const ParquetFile> open(FileSystem& files, const FileInfo& listed, ReadOptions options);

  std::unique_ptr<File> file;
  /// Where the footer starts.
  uint64_t dataEnd;
  FileMetadata metadata;
  FileSchema schema;
  /// The table's, with the rules for times that the footer has changed.
  ReadOptions options;
};

/// Runs code whose errors do not know which file they are about, and speak of it as "it".
template <typename Read>
decltype(auto) namingFile(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const SqlError& error) {
    throw SqlError("cannot read the Parquet file `{}`: {}", path, error.what()).withHint(error.hint());
  }
}

}  // namespace osmia::engine::parquet
