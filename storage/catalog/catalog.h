#pragma once

#include <map>
#include <mutex>
#include <set>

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

/// A column of loaded files, and the column of the table that it fills, which may since have been dropped.
struct FileColumn {
  uint32_t id = 0;
  std::string name;
  Type type;

  bool operator==(const FileColumn&) const = default;
};

/// The files of one LOAD DATA, which the warehouse keeps beside the rows that were read from them.
struct LoadedFiles {
  std::string folder;  ///< Its name among the segments.
  /// How they were read. Without columns they cannot be read again, as their rows went to several partitions.
  FormatSpec format;
  std::vector<FileColumn> columns;
  std::string timeZone;
};

/// Consecutive row groups of a segment, all of one partition.
struct Piece {
  std::shared_ptr<const SegmentFile> file;
  uint64_t firstRowGroup = 0;
  uint64_t rowGroupCount = 0;
  uint64_t rowCount = 0;
  /// If there are any, all of its rows came from these, in this order.
  std::vector<LoadedFiles> loads = {};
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
  /// Partitions that were dropped while their folders stay, and that must not be found again.
  std::set<std::string> droppedPartitions;
  /// Whether it was declared with Hive's clauses, such as STORED AS, which some of Spark's settings do not reach.
  bool isHiveTable = false;
  /// Of a table with a location: whether the files are its own, and go with it.
  bool isManaged = false;
  /// The positions of the columns in the order that queries see them, where that differs from `columns`.
  std::vector<size_t> shownOrder;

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
  std::map<std::string, std::string> properties;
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
  /// If it is not empty, the tables are files under this folder.
  std::string location;
};

struct Catalog {
  std::map<std::string, DatabaseEntry> databases{{std::string(kDefaultDatabase), {}}};

  /// The names of all that the tables need in the folder of segments: those, and the folders of loaded files.
  std::set<std::string> neededNames() const;
};

}  // namespace osmia::engine
