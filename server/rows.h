#pragma once

#include <variant>

#include "server/row_set.h"

namespace osmia::server {

/// What an operation gives its client, some rows at a time. For one thread at a time.
class Rows {
 public:
  virtual ~Rows() = default;

  const std::vector<ColumnType>& columns() const { return columns_; }
  /// Adds the next rows until the set is full.
  virtual void fill(RowSet& rows) = 0;
  /// Whether it holds rows, or a statement that computes them.
  virtual bool mayHaveMore() const = 0;

 protected:
  explicit Rows(std::vector<ColumnType> columns) : columns_(std::move(columns)) {}

 private:
  std::vector<ColumnType> columns_;
};

/// Rows that the server has made itself, such as those about tables.
class FixedRows final : public Rows {
 public:
  /// NULL, an integer or boolean, or text.
  using Cell = std::variant<std::monostate, int64_t, std::string>;
  /// The cells that it lacks at its end are NULL.
  using Row = std::vector<Cell>;

  FixedRows(std::vector<ColumnType> columns, std::vector<Row> rows)
      : Rows(std::move(columns)), rows_(std::move(rows)) {}

  void fill(RowSet& rows) override;
  bool mayHaveMore() const override { return next_ < rows_.size(); }

 private:
  std::vector<Row> rows_;
  size_t next_ = 0;
};

/// A statement's result, which is computed as it is fetched.
class StatementRows final : public Rows {
 public:
  /// Waits for the first rows, since a client of JDBC can cancel a statement while it runs but not while it fetches.
  /// `onEnd` sees the result once there are no more.
  StatementRows(Result result, std::function<void(const Result&)> onEnd);

  void fill(RowSet& rows) override;
  bool mayHaveMore() const override { return batch_.has_value(); }

 private:
  void takeNextBatch();

  /// Null after the last row, so that its snapshot is let go although the client keeps the operation open.
  std::optional<Result> result_;
  std::function<void(const Result&)> onEnd_;
  std::optional<Batch> batch_;
  size_t next_ = 0;
};

}  // namespace osmia::server
