#include "storage/catalog/catalog.h"

namespace osmia::engine {
namespace {

Schema schemaOf(std::span<const TableColumn> columns) {
  Schema schema;
  for (const TableColumn& column : columns) schema.push_back({column.name, column.type});
  return schema;
}

}  // namespace

std::shared_ptr<const Segment> SegmentFile::open(FileSystem& files, BlockCache& cache) const {
  const std::lock_guard lock(mutex_);
  if (segment_) return segment_;
  std::shared_ptr<const Segment> segment = Segment::open(files, path_, cache);
  uint64_t rows = 0;
  for (size_t rowGroup = 0; rowGroup < segment->rowGroupCount(); ++rowGroup) rows += segment->rowCount(rowGroup);
  if (rows != rowCount_)
    throw SqlError("`{}` is damaged: it holds {} rows, and should hold {}", path_, rows, rowCount_);
  return segment_ = std::move(segment);
}

Schema Table::schema() const { return schemaOf(columns); }

Schema Table::dataSchema() const { return schemaOf(std::span(columns).first(dataColumnCount())); }

Schema Table::partitionSchema() const { return schemaOf(std::span(columns).last(partitionColumnCount)); }

std::set<std::string> Catalog::neededNames() const {
  std::set<std::string> names;
  for (const auto& database : databases) {
    for (const auto& table : database.second.tables) {
      for (const auto& partition : table.second->partitions) {
        for (const Piece& piece : partition.second.pieces) {
          names.insert(piece.file->name());
          for (const LoadedFiles& load : piece.loads) names.insert(load.folder);
        }
      }
    }
  }
  return names;
}

}  // namespace osmia::engine
