#include "executor/join/join_table.h"

#include <array>

#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

constexpr size_t kRowsPerFinalTask = 32 * kBatchSize;

bool outputsRightRowsAtEnd(JoinKind kind) {
  return kind == JoinKind::Right || kind == JoinKind::Full || kind == JoinKind::RightSemi ||
         kind == JoinKind::RightAnti;
}

}  // namespace

JoinTable::JoinTable(std::shared_ptr<const JoinShape> shape, Batch rows, const StatementContext& context,
                     bool inParallel)
    : shape_(std::move(shape)),
      index_(KeyWords(rows, shape_->nullsAreEqual), inParallel ? &context : nullptr),
      rows_(std::move(rows)),
      memory_(context) {
  if (outputsRightRowsAtEnd(shape_->kind)) marks_.assign(rows_.rowCount, Mark::None);
  for (VectorPtr& column : shape_->padsRight ? std::span(rows_.columns) : std::span<VectorPtr>()) {
    column = concatenate(column->type(), std::array{column, Vector::allNull(column->type(), 1)});
  }
  memory_.resize(rows_.estimatedBytes() + index_.memoryBytes());
}

/// A small table's column becomes a dictionary, so that later operators do their work once for each of its rows.
VectorPtr JoinTable::gather(size_t column, Rows rows) const {
  constexpr size_t kLargestDictionary = 1 << 17;
  const VectorPtr& values = rows_.columns[column];
  if (values->size() == 1) return Vector::constant(values, rows.size());
  if (values->size() > kLargestDictionary || values->type().physical() < PhysicalType::String)
    return take(values, rows);
  return Vector::dictionary(values, Buffer::copyOf({reinterpret_cast<const char*>(rows.data()), rows.size_bytes()}),
                            rows.size());
}

void JoinTable::markMatched(Rows rows) {
  if (marks_.empty()) return;
  for (const uint32_t row : rows) {
    if (!isMatched(row)) markOf(row).store(Mark::Row, std::memory_order_relaxed);
  }
}

size_t JoinTable::finalTaskCount() const { return (marks_.size() + kRowsPerFinalTask - 1) / kRowsPerFinalTask; }

void JoinTable::pushFinalRows(size_t task, Consumer& out) const {
  const bool wantsMatched = shape_->kind == JoinKind::RightSemi;
  Selection rows;
  for (size_t row = task * kRowsPerFinalTask; row < std::min((task + 1) * kRowsPerFinalTask, marks_.size()); ++row) {
    if ((marks_[row] != Mark::None) == wantsMatched) rows.push_back(static_cast<uint32_t>(row));
  }
  Batch output{.rowCount = rows.size()};
  for (const Type& type : shape_->leftOutputTypes) output.columns.push_back(Vector::allNull(type, rows.size()));
  for (const size_t column : shape_->rightOutput) output.columns.push_back(gather(column, rows));
  out.pushInSlices(output);
}

}  // namespace osmia::engine
