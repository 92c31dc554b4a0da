#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "core/io/file_system.h"
#include "core/runtime/statement_context.h"
#include "core/scan/morsel.h"
#include "core/scan/scan_filter.h"

namespace osmia::engine {

/// How a table's DDL describes its files.
struct FormatSpec {
  /// In lower case: a name from USING or STORED AS (`csv`, `json`, `parquet`, `textfile`, `orc`), or a whole SerDe
  /// class name. `textfile` is Hive's delimited text, and what a table with no stated format has.
  std::string name = "textfile";
  /// OPTIONS, SERDEPROPERTIES and TBLPROPERTIES together, with keys in lower case. ROW FORMAT DELIMITED comes as the
  /// properties that Hive turns it into: field.delim, escape.delim, collection.delim, mapkey.delim, line.delim and
  /// serialization.null.format. Many keys mean nothing to the format.
  std::map<std::string, std::string> options;
  /// Whether Spark's own reader and writer serve it, as with USING and format.`path`, and not a SerDe of Hive's.
  bool isSparkSource = false;
  /// Whether the files are the output of INSERT OVERWRITE DIRECTORY, which no table has to read back.
  bool isDirectoryOutput = false;
};

/// What the planner may guess about a column.
struct ColumnEstimate {
  std::optional<double> distinct;
  /// Whether `distinct` was counted, rather than being the most that the bounds leave room for.
  bool isCounted = false;
  ColumnBounds bounds;
};

struct FileEstimate {
  double rows = 0;
  std::vector<ColumnEstimate> columns;
};

/// Takes rows in chunks of up to about 128,000, each of which is encoded on whatever thread has it.
class RowWriter {
 public:
  /// Appends the encoded chunk to the output.
  using Append = std::function<void()>;

  virtual ~RowWriter() = default;

  /// Does the heavy work on flat columns. Any number of threads call this at once. The results are then called one
  /// at a time, in the order of the rows.
  virtual Append encode(const Batch& rows) = 0;

  /// Does whatever work the Appends have left for later, so that it need not be done in turn. It is called after each
  /// run of Appends, by any number of threads at once, beside other calls of encode() and other Appends.
  virtual void catchUp() {}
  /// Completes the output after the last Append. Without it, the output is abandoned.
  virtual void finish() = 0;
};

/// One kind of file that tables are read from in place, loaded from or exported to.
class FileFormat {
 public:
  virtual ~FileFormat() = default;

  /// The columns, for a table that declares none. Throws if the format has no way to know.
  virtual Schema inferSchema(const std::vector<FileInfo>& files, const StatementContext& context) const = 0;

  /// What a file's own metadata tells the planner, if the format has any.
  virtual std::optional<FileEstimate> estimate(const FileInfo&, const Schema&, const StatementContext&) const {
    return std::nullopt;
  }

  /// Reads the files, in order, as rows of `schema`. It has few files open at a time, reports its progress in bytes
  /// through finishWork (the caller has expected them), and gives its warnings by the time that it is destroyed.
  /// The source does not refer to this object, nor to any argument but `context`.
  virtual std::unique_ptr<MorselSource> read(std::vector<FileInfo> files, const Schema& schema,
                                             const ScanRequest& request, const StatementContext& context) const = 0;

  /// Whether read() sets ScanRequest::hasLostData whenever it should. If not, any read may have lost something.
  virtual bool reportsLosses() const { return false; }

  /// Whether the files say which types their values have, as text files do not.
  virtual bool hasOwnTypes() const { return false; }

  /// Whether a column finds its values in a file by its name, and not by its position.
  virtual bool matchesColumnsByName() const { return false; }

  /// Writes one file, which outlives the writer; the caller syncs it. Throws if the format cannot hold the schema.
  virtual std::unique_ptr<RowWriter> write(File& file, const Schema& schema, const StatementContext& context) const = 0;

  /// The ending for the files that it writes, such as `.csv.gz`; may be empty.
  virtual std::string extension() const = 0;
};

/// Throws if the name is unknown. That of a format that is known but cannot be read, such as RCFile, passes.
void checkFormatExists(const FormatSpec& spec);

/// Whether files of the format can be read, whatever its options.
bool isFormatReadable(const FormatSpec& spec);

/// Throws an error that names the format or option if it is unknown or not supported. The session's settings
/// stand in for options that are not given.
std::unique_ptr<FileFormat> makeFileFormat(const FormatSpec& spec, const StatementContext& context);

}  // namespace osmia::engine
