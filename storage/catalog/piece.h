#pragma once

#include <mutex>

#include "storage/native/segment.h"

// Where the rows of a stored table lie.

namespace osmia::engine {

/// A file or folder of a warehouse. It never changes, and no other ever has its name.
struct WarehouseFile {
  std::string name;
  /// No version of the warehouse before this one refers to it.
  uint64_t born = 0;
};

/// A segment, shared by every piece that lies in it.
class SegmentFile {
 public:
  SegmentFile(const std::string& folder, WarehouseFile file, uint64_t rowCount, uint64_t bytes)
      : path_(folder + "/" + file.name), file_(std::move(file)), rowCount_(rowCount), bytes_(bytes) {}

  const std::string& path() const { return path_; }
  const WarehouseFile& file() const { return file_; }
  const std::string& name() const { return file_.name; }
  uint64_t rowCount() const { return rowCount_; }
  uint64_t bytes() const { return bytes_; }

  /// Reads the footer on first use.
  std::shared_ptr<const Segment> open(FileSystem& files, BlockCache& cache) const;

 private:
  std::string path_;
  WarehouseFile file_;
  uint64_t rowCount_;
  uint64_t bytes_;
  /// Guards segment_.
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Segment> segment_;
};

/// A column of loaded files, and the column of the table that it fills, which may since have been dropped.
struct FileColumn {
  uint32_t id = 0;
  std::string name;
  Type type;

  bool operator==(const FileColumn&) const = default;
};

/// The files of one LOAD DATA, which the warehouse keeps beside the rows that were read from them.
struct LoadedFiles {
  WarehouseFile folder;
  /// How many pieces its rows went to.
  uint64_t pieceCount = 1;
  /// How they were read. Without columns they cannot be read again, as no piece has just their rows.
  FormatSpec format;
  std::vector<FileColumn> columns;
  std::string timeZone;
};

/// Where the bitmap of a piece's deleted rows lies, in a file that holds all that one statement has written.
struct Deletions {
  WarehouseFile file;
  uint64_t fileSize = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t rowCount = 0;
};

/// Consecutive row groups of a segment, all of one partition.
struct Piece {
  /// So that a row's number within its piece has 32 bits.
  static constexpr uint64_t kMostRows = UINT32_MAX;

  std::shared_ptr<const SegmentFile> file;
  uint64_t firstRowGroup = 0;
  uint64_t rowGroupCount = 0;
  /// The deleted ones included.
  uint64_t rowCount = 0;
  /// If there are any, all of its rows came from these, in this order.
  std::vector<LoadedFiles> loads = {};
  std::optional<Deletions> deletions = {};

  uint64_t liveRowCount() const { return rowCount - (deletions ? deletions->rowCount : 0); }
};

}  // namespace osmia::engine
