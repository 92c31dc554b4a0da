#include <algorithm>

#include "storage/formats/file_listing.h"
#include "storage/table/partitioned_reader.h"
#include "storage/table/partitions.h"

namespace osmia::engine {
namespace {

uint64_t bytesOf(const std::vector<FileInfo>& files) {
  uint64_t bytes = 0;
  for (const FileInfo& file : files) bytes += file.size;
  return bytes;
}

/// Other files may have other ranges, and other values too unless this one repeats its own many times.
FileEstimate scaledUp(FileEstimate file, double factor) {
  constexpr double kManyRepeats = 100;
  if (factor == 1) return file;
  for (ColumnEstimate& column : file.columns) {
    column.bounds = {};
    if (column.distinct && *column.distinct * kManyRepeats > file.rows) *column.distinct *= factor;
  }
  file.rows *= factor;
  return file;
}

std::shared_ptr<const Table> withPresentPartitions(std::shared_ptr<const Table> declared,
                                                   const StatementContext& context) {
  if (declared->partitionColumnCount > 0 && !declared->findsPartitions) return declared;
  auto table = std::make_shared<Table>(*declared);
  if (table->partitionColumnCount == 0) {
    table->partitions = {{"", {}}};
  } else {
    table->partitions.merge(findPartitionFolders(*table, context));
  }
  return table;
}

class FileTableReader final : public PartitionedReader {
 public:
  FileTableReader(std::shared_ptr<const Table> declared, const StatementContext& context)
      : PartitionedReader(withPresentPartitions(std::move(declared), context)), context_(context) {}

  double estimateRows() const override { return estimate().rows; }
  ColumnEstimate estimateColumn(size_t column) const override {
    return column < estimate().columns.size() ? estimate().columns[column] : ColumnEstimate();
  }

 private:
  const FileEstimate& estimate() const {
    if (!estimate_) estimate_ = table().partitions.empty() ? FileEstimate() : estimateFromLastPartition();
    return *estimate_;
  }

  /// Its largest file stands for all of the table's.
  FileEstimate estimateFromLastPartition() const {
    constexpr double kBytesPerCell = 8;
    const std::vector<FileInfo> files = filesOf(*table().partitions.rbegin(), false);
    const auto bytes = static_cast<double>(bytesOf(files) * table().partitions.size());
    if (bytes == 0) return {};
    const FileInfo& largest = *std::ranges::max_element(files, {}, &FileInfo::size);
    const auto sample = makeFileFormat(table().format, context_)->estimate(largest, table().dataSchema(), context_);
    return sample ? scaledUp(*sample, bytes / static_cast<double>(largest.size))
                  : FileEstimate{bytes / (kBytesPerCell * static_cast<double>(schema().size()))};
  }

  /// A folder that does not exist yet holds no rows, as in Hive.
  std::vector<FileInfo> filesOf(const NamedPartition& partition, bool warnIfMissing) const {
    const std::string folder = partitionFolder(table(), partition.first, partition.second);
    if (context_.files().info(folder) || folder.find_first_of("*?[{") != std::string::npos)
      return listDataFiles(context_.files(), folder);
    if (warnIfMissing) context_.warn(fmt::format("the location `{}` does not exist, so it has no rows", folder));
    return {};
  }

  OpenPartition prepare(const NamedPartition& partition, const ScanRequest& request) const override {
    std::vector<FileInfo> files = filesOf(partition, true);
    context_.expectWork(bytesOf(files));
    return [this, request, files = std::move(files)] {
      return makeFileFormat(table().format, context_)->read(files, table().dataSchema(), request, context_);
    };
  }

  const StatementContext& context_;
  mutable std::optional<FileEstimate> estimate_;
};

}  // namespace

TableReaderPtr readFileTable(std::shared_ptr<const Table> table, const StatementContext& context) {
  return std::make_shared<FileTableReader>(std::move(table), context);
}

void inferColumns(Table& table, const StatementContext& context) {
  const std::unique_ptr<FileFormat> format = makeFileFormat(table.format, context);
  const std::vector<FileInfo> files = listDataFiles(context.files(), table.location);
  if (files.empty()) throw SqlError("`{}` has no files to take the columns from", table.location);
  Schema schema = format->inferSchema(files, context);
  const Schema partitionColumns = inferPartitionColumns(table.location, files);
  std::erase_if(schema, [&](const Field& column) { return findField(partitionColumns, column.name).has_value(); });
  schema.insert(schema.end(), partitionColumns.begin(), partitionColumns.end());
  for (const Field& column : schema)
    table.columns.push_back({.id = table.nextColumnId++, .name = column.name, .type = column.type});
  table.partitionColumnCount = partitionColumns.size();
  table.findsPartitions = true;
}

}  // namespace osmia::engine
