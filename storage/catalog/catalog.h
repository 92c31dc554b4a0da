#pragma once

#include <map>
#include <mutex>

#include "storage/native/segment.h"

// Everything that a warehouse knows but the rows. A Catalog is a value: a writer changes a copy and publishes it.
// Names of databases, tables, views and functions are kept in lower case.

namespace osmia::engine {

inline constexpr std::string_view kDefaultDatabase = "default";

/// A segment in a warehouse's folder, shared by every catalog that refers to it.
class SegmentFile {
 public:
  SegmentFile(std::string path, uint64_t rowCount, uint64_t bytes)
      : path_(std::move(path)), rowCount_(rowCount), bytes_(bytes) {}

  const std::string& path() const { return path_; }
  std::string name() const { return path_.substr(path_.rfind('/') + 1); }
  uint64_t rowCount() const { return rowCount_; }
  uint64_t bytes() const { return bytes_; }

  /// Reads the footer on first use.
  std::shared_ptr<const Segment> open(FileSystem& files, BlockCache& cache) const;

 private:
  std::string path_;
  uint64_t rowCount_;
  uint64_t bytes_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Segment> segment_;
};

/// Consecutive row groups of a segment, all of one partition.
struct Piece {
  std::shared_ptr<const SegmentFile> file;
  uint64_t firstRowGroup = 0;
  uint64_t rowGroupCount = 0;
  uint64_t rowCount = 0;
};

struct Partition {
  std::vector<Value> values;
  std::string location;       ///< Of a table that is read in place, if it is not the usual `key=value` folder.
  std::vector<Piece> pieces;  ///< Of a stored table, in the order of the rows.
};

struct TableColumn {
  uint32_t id = 0;
  std::string name;
  Type type;
  std::string comment;
  std::string defaultSql;
  uint32_t charLength = 0;     ///< Of CHAR(n), whose values are padded with spaces as they are read.
  uint32_t varcharLength = 0;  ///< Of VARCHAR(n). It is only shown.
  /// Over all that was ever written, so it serves estimates and never answers.
  std::optional<ColumnSummary> summary;
};

struct Table {
  std::vector<TableColumn> columns;  ///< The partition columns come last.
  size_t partitionColumnCount = 0;
  uint32_t nextColumnId = 0;
  std::string comment;
  FormatSpec format;
  /// A local path for a table that is read in place; empty for a stored one.
  std::string location;
  /// Whether the `key=value` folders that exist are the partitions, rather than those that were added.
  bool findsPartitions = false;
  /// By partitionName(). A stored table without partition columns has at most one, named "".
  std::map<std::string, Partition> partitions;

  bool isRemote() const { return format.name == "jdbc"; }
  bool isStored() const { return location.empty() && !isRemote(); }
  size_t dataColumnCount() const { return columns.size() - partitionColumnCount; }
  Schema schema() const;
  Schema dataSchema() const;
  Schema partitionSchema() const;
};

struct View {
  std::string sql;
  std::string database;  ///< The one that names in `sql` are looked up in.
  /// The columns when the view was made, so that `*` keeps its meaning: under the view's names, and the query's.
  Schema columns;
  std::vector<std::string> queryColumns;
  std::vector<std::string> columnComments;
  std::string comment;
};

/// Either a name for a registered class, or a SQL expression over parameters.
struct DeclaredFunction {
  std::string className;
  std::string library;
  Schema parameters;
  std::optional<Type> resultType;
  std::string bodySql;
};

struct DatabaseEntry {
  std::string comment;
  std::map<std::string, std::shared_ptr<const Table>> tables;
  std::map<std::string, View> views;
  std::map<std::string, DeclaredFunction> functions;
};

struct Catalog {
  std::map<std::string, DatabaseEntry> databases{{std::string(kDefaultDatabase), {}}};

  /// Every segment that holds rows of a table, by file name.
  std::map<std::string, const SegmentFile*> segments() const;
};

}  // namespace osmia::engine
