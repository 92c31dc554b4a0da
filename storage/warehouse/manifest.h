#pragma once

#include "storage/warehouse/root.h"
#include "storage/warehouse/segment_files.h"

// The files that hold a warehouse's tree; docs/internals/warehouse-format.md has the bytes.

namespace osmia::engine {

/// The first bytes of each hold its checksum, so they tell one root from another.
inline constexpr size_t kManifestHeaderSize = 20;

/// Where the files are that a root leads to. The file system outlives all that is read.
struct ManifestPlace {
  FileSystem& files;
  std::string catalogFolder;
  std::string segmentFolder;
  std::shared_ptr<SegmentFiles> segments = std::make_shared<SegmentFiles>(segmentFolder);
};

/// Throws an error that names `path` if the bytes are damaged or of a newer format, and so does any later read of a
/// file that they lead to. Tables and views that `previous` has too are shared with it, and so not read again.
Root decodeRoot(std::string_view bytes, const std::string& path, const ManifestPlace& place, const Root* previous);

/// Writes and syncs a new file in the catalog's folder.
using WriteManifest = std::function<WarehouseFile(std::string_view ending, std::string_view bytes, bool holdsSecret)>;

/// Gives each table, view and page that has none its file, and returns the bytes of the root.
std::string writeTree(Root& root, const ManifestPlace& place, const WriteManifest& write);

/// In all but their partitions and statistics.
bool haveSameDefinition(const Table& left, const Table& right);

}  // namespace osmia::engine
