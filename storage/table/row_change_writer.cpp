#include "storage/table/row_change_writer.h"

#include "core/vector/reshape.h"

namespace osmia::engine {

RowChangeWriter::RowChangeWriter(Table& table, std::string tableName, const RowIds& ids, Transaction& transaction,
                                 const StatementContext& context)
    : table_(table),
      tableName_(std::move(tableName)),
      ids_(ids),
      transaction_(transaction),
      newRows_(writeStoredTable(table, {}, transaction, context)) {}

RowWriter::Append RowChangeWriter::encode(const Batch& rows) {
  const auto* actions = rows.columns[0]->values<int8_t>();
  const auto* ids = rows.columns[1]->values<int64_t>();
  const auto changes = std::make_shared<Changes>();
  Selection written;
  for (uint32_t row = 0; row < rows.rowCount; ++row) {
    const auto action = static_cast<RowAction>(actions[row]);
    if (action == RowAction::Update || action == RowAction::Insert) written.push_back(row);
    if (action != RowAction::None) ++changes->count;
    if (action == RowAction::Insert) continue;
    const uint32_t piece = RowIds::pieceOf(ids[row]);
    if (!changes->matched[piece].add(RowIds::rowOf(ids[row]))) refuseSecondMatch();
    if (action != RowAction::None) changes->deleted[piece].add(RowIds::rowOf(ids[row]));
  }
  Append appendNewRows;
  if (!written.empty()) {
    const Batch values{{rows.columns.begin() + kLeadingColumns, rows.columns.end()}, rows.rowCount};
    appendNewRows = newRows_->encode(written.size() == rows.rowCount ? values : take(values, written));
  }
  return [this, changes, appendNewRows = std::move(appendNewRows)] {
    add(*changes);
    if (appendNewRows) appendNewRows();
  };
}

void RowChangeWriter::add(const Changes& more) {
  for (const auto& [piece, rows] : more.matched) {
    RowBitmap& matched = changes_.matched[piece];
    if (matched.intersects(rows)) refuseSecondMatch();
    matched.add(rows);
  }
  for (const auto& [piece, rows] : more.deleted) changes_.deleted[piece].add(rows);
  changes_.count += more.count;
}

void RowChangeWriter::refuseSecondMatch() const {
  throw SqlError(ErrorClass::MergeCardinalityViolation, "a row of `{}` matches more than one row of the source",
                 tableName_)
      .withHint("Keep one source row for each key, as with row_number() or GROUP BY.");
}

/// Rows are deleted first, while each piece still has the place that it was scanned at.
void RowChangeWriter::finish() {
  deleteRows(std::move(changes_.deleted), ids_, table_, transaction_);
  newRows_->finish();
}

}  // namespace osmia::engine
