#pragma once

#include <map>

#include "core/base/once.h"
#include "storage/formats/orc/column_plan.h"

namespace osmia::engine::orc {

struct ColumnEncoding {
  bool hasDictionary = false;
  RunVersion runVersion = RunVersion::V1;
  uint64_t dictionarySize = 0;
};

/// What a stripe's footer and row index say about the columns that one scan reads. Any number of threads use it at
/// once.
class Stripe {
 public:
  /// Reads the footer. All arguments outlive it.
  Stripe(const OrcFile& file, const StripeExtent& extent, const std::vector<ColumnPlan>& plans,
         const StatementContext& context);

  const OrcFile& file() const { return file_; }
  ColumnEncoding encodingOf(uint32_t column) const { return columns_.at(column).encoding; }
  /// A column has no Present stream if nothing in it is NULL, and may lack the others if everything is.
  std::optional<ByteRange> findStream(uint32_t column, StreamKind kind) const;
  /// Throws if it is not known here.
  TimeZone writerZone() const;

  /// Whether the columns can be entered at any row group. The index is read when it is first needed.
  bool hasRowIndex() const { return hasRowIndex_; }
  Positions positionsOf(uint32_t column, size_t group) const;
  Message statisticsOf(uint32_t column, size_t group) const;

  /// Covers what reading from one row up to another needs. The dictionaries count as part of the first row.
  std::vector<ByteRange> rangesOf(uint64_t beginRow, uint64_t endRow) const;

  /// If `bytes` is remote, stands for it with these ranges at hand. Null otherwise.
  std::unique_ptr<File> fetchIfRemote(const File& bytes, std::vector<ByteRange> ranges) const;

 private:
  struct Column {
    ColumnKind kind;
    ColumnEncoding encoding = {};
    std::map<StreamKind, ByteRange> streams = {};
  };
  /// By column, the entry of each row group.
  using RowIndex = std::map<uint32_t, std::vector<std::string>>;

  void addColumns(const ColumnPlan& plan);
  void parseFooter(const Message& footer);
  RowIndex readRowIndex() const;
  Message indexEntry(uint32_t column, size_t group) const;
  std::map<StreamKind, uint64_t> streamOffsetsAt(uint32_t column, uint64_t row) const;

  const OrcFile& file_;
  const StripeExtent& extent_;
  const StatementContext& context_;
  std::map<uint32_t, Column> columns_;
  std::string writerZone_;
  bool hasRowIndex_ = false;
  Once<RowIndex> rowIndex_;
};

}  // namespace osmia::engine::orc
