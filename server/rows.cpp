#include "server/rows.h"

namespace osmia::server {
namespace {

/// As in Spark, a statement without a result has an empty one. Clients ask whether there is one before it is known.
std::vector<ColumnType> columnTypesOf(const Result& result) {
  if (result.columns().empty()) return {{"Result"}};
  std::vector<ColumnType> types;
  for (const Field& field : result.columns())
    types.push_back(ColumnType::of(field, result.declarations()[types.size()]));
  return types;
}

void addCell(const FixedRows::Cell& cell, ColumnValues& values) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) return values.addInteger(*integer);
  if (const auto* text = std::get_if<std::string>(&cell)) return values.addText(*text);
  values.addNull();
}

}  // namespace

void FixedRows::fill(RowSet& rows) {
  for (; next_ < rows_.size() && !rows.isFull(); ++next_) {
    Row row = std::move(rows_[next_]);
    row.resize(columns().size());
    for (size_t i = 0; i < row.size(); ++i) addCell(row[i], rows[i]);
    rows.endRow();
  }
}

StatementRows::StatementRows(Result result, std::function<void(const Result&)> onEnd)
    : Rows(columnTypesOf(result)), result_(std::move(result)), onEnd_(std::move(onEnd)) {
  takeNextBatch();
}

void StatementRows::takeNextBatch() {
  batch_ = result_->next();
  next_ = 0;
  if (batch_) return;
  onEnd_(*result_);
  result_.reset();
}

void StatementRows::fill(RowSet& rows) {
  while (batch_ && !rows.isFull()) {
    if (next_ == batch_->rowCount) {
      takeNextBatch();
      continue;
    }
    for (size_t i = 0; i < batch_->columns.size(); ++i) rows[i].add(batch_->columns[i], next_);
    rows.endRow();
    ++next_;
  }
}

}  // namespace osmia::server
