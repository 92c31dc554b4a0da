#pragma once

#include "storage/formats/columnar_files.h"
#include "storage/formats/parquet/file_schema.h"

namespace osmia::engine::parquet {

/// In messages.
inline constexpr std::string_view kFormatName = "Parquet";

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

}  // namespace osmia::engine::parquet
