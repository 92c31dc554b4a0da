#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "core/vector/value.h"

namespace osmia::engine {

/// What a row group's metadata says about one column.
struct ColumnBounds {
  /// No value that is not NULL lies outside these, in SQL's order. Either may be unknown.
  std::optional<Value> least;
  std::optional<Value> greatest;
  bool mayHaveNulls = true;
  bool mayHaveValues = true;
};

/// The values of a column that can pass a filter: an inclusive range of the column's own type, and perhaps NULL.
struct ColumnRange {
  std::optional<Value> low;
  std::optional<Value> high;
  bool allowsNulls = true;
  bool allowsValues = true;

  bool overlaps(const ColumnBounds& bounds) const;
};

/// Tells a scan which rows the query cannot want. It is only a licence to skip: the executor filters whatever the
/// scan returns. Joins and top-N narrow it while the scan runs, so ask again for each row group. Thread-safe.
class ScanFilter {
 public:
  struct Condition {
    size_t column;  ///< A position in the scan's output.
    ColumnRange range;
  };

  /// From now on, only rows within `range` as well are wanted.
  void narrow(size_t column, const ColumnRange& range);

  /// At most one for each column.
  std::vector<Condition> conditions() const;

 private:
  /// Guards conditions_, which may grow while the scan runs.
  mutable std::mutex mutex_;
  std::vector<Condition> conditions_;
};

/// Which fields of a STRUCT a query reads. A scan may give NULL for the others.
struct FieldUse {
  bool isRead = true;
  std::vector<FieldUse> fields;  ///< One for each field; none if the value is read whole.
};

/// What a query asks of a table.
struct ScanRequest {
  /// Positions in the table's schema, without repeats, in the order of the scan's output. May be empty.
  std::vector<size_t> columns;
  std::shared_ptr<const ScanFilter> filter = std::make_shared<ScanFilter>();
  /// For the first so many of `columns`.
  std::vector<FieldUse> fieldUses = {};
  /// For LOAD DATA. A format that reports losses sets it if the rows lack anything that the files hold.
  std::shared_ptr<std::atomic<bool>> hasLostData = nullptr;

  FieldUse fieldUse(size_t index) const { return index < fieldUses.size() ? fieldUses[index] : FieldUse(); }
};

}  // namespace osmia::engine
