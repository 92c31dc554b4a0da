#pragma once

#include "storage/formats/orc/file_schema.h"
#include "storage/formats/orc/options.h"
#include "storage/formats/orc/times.h"

namespace osmia::engine::orc {

/// Where a stripe lies. Its index streams, data streams and footer follow one another.
struct StripeExtent {
  uint64_t offset = 0;
  uint64_t indexSize = 0;
  uint64_t dataSize = 0;
  uint64_t footerSize = 0;
  uint64_t rowCount = 0;
  /// The rows of the stripes before it.
  uint64_t firstRow = 0;

  ByteRange footer() const { return {offset + indexSize + dataSize, footerSize}; }
};

/// An open file, with what its postscript and footer say.
struct OrcFile {
  /// Throws an error that names the file unless its footer makes sense. A file that is still being written has a footer
  /// at each length at which it was flushed, and `flushedSize` is one of those.
  static std::shared_ptr<const OrcFile> open(FileSystem& files, const FileInfo& listed, ReadOptions options,
                                             std::optional<uint64_t> flushedSize = std::nullopt);

  /// Decompresses a footer or an index.
  std::string readMetadata(ByteRange range) const;

  std::unique_ptr<File> file;
  ReadOptions options;
  Compression compression = {};
  bool isFromJava = true;
  WriterVersion writerVersion = WriterVersion::Original;
  Calendar calendar = {};

  FileSchema schema = {};
  /// In ascending order. None is empty.
  std::vector<StripeExtent> stripes = {};
  uint64_t rowCount = 0;
  /// 0 if there is no row index.
  uint64_t rowsPerGroup = 0;
  /// The message of each column, or of none.
  std::vector<std::string> statistics = {};
  /// Empty if they are not there, or not one for each of `stripes`.
  ByteRange stripeStatistics = {};
};

}  // namespace osmia::engine::orc
