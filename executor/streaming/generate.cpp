#include "core/vector/reshape.h"
#include "executor/execution.h"

namespace osmia::engine {
namespace {

/// Its input is the columns to repeat, then the array. However long the arrays are, it holds one batch of output.
class Generator final : public Consumer {
 public:
  Generator(std::vector<size_t> fields, bool isOuter, Consumer& next)
      : fields_(std::move(fields)), isOuter_(isOuter), next_(next) {}

  void push(const Batch& batch) override {
    const Reader<ListEntry> lists(*batch.columns.back());
    for (uint32_t row = 0; row < batch.rowCount; ++row) {
      const ListEntry list = lists.isNull(row) ? ListEntry() : lists[row];
      if (list.length == 0 && isOuter_) add(batch, row, std::nullopt);
      for (uint32_t element = list.offset; element < list.end(); ++element) add(batch, row, element);
    }
    if (rowCount_ > 0) flush(batch);
  }

 private:
  void add(const Batch& batch, uint32_t parent, std::optional<uint32_t> element) {
    if (element) {
      rowsWithElement_[elementCount_] = rowCount_;
      elements_[elementCount_++] = *element;
    }
    parents_[rowCount_++] = parent;
    if (rowCount_ == kBatchSize) flush(batch);
  }

  void flush(const Batch& batch) {
    Batch output = take({{batch.columns.begin(), batch.columns.end() - 1}}, Rows(parents_.data(), rowCount_));
    const VectorPtr structs = take(batch.columns.back()->child(0), Rows(elements_.data(), elementCount_));
    for (const size_t field : fields_) {
      const VectorPtr values = structField(structs, field);
      output.columns.push_back(elementCount_ == rowCount_
                                   ? values
                                   : scatter(values, Rows(rowsWithElement_.data(), elementCount_), rowCount_));
    }
    rowCount_ = elementCount_ = 0;
    next_.push(output);
  }

  std::vector<size_t> fields_;
  bool isOuter_;
  Consumer& next_;
  Selection parents_{kBatchSize};
  Selection elements_{kBatchSize};
  Selection rowsWithElement_{kBatchSize};
  uint32_t rowCount_ = 0;
  uint32_t elementCount_ = 0;
};

}  // namespace

Stream openOperator(const Generate& generate, const ColumnSet& needed, Execution& execution) {
  Columns output = neededAmong(generate.input.columns(), needed);
  Assignments input = passThrough(output);
  input.push_back(execution.plans().assign(generate.rows, "rows"));
  std::vector<size_t> fields;
  for (size_t field = 0; field < generate.columns.size(); ++field) {
    if (!needed.contains(generate.columns[field].id)) continue;
    fields.push_back(field);
    output.push_back(generate.columns[field]);
  }
  Stream stream = execution.open(generate.input, input);
  stream.addTransform([fields, isOuter = generate.isOuter](
                          Consumer& next, size_t) { return std::make_unique<Generator>(fields, isOuter, next); },
                      std::move(output));
  return stream;
}

}  // namespace osmia::engine
