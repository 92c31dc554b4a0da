#include "executor/window/window_shape.h"

#include "core/vector/reshape.h"

namespace osmia::engine {

SortColumns WindowShape::sortKeys() const {
  SortColumns keys;
  for (size_t key = 0; key < partitionKeys; ++key) keys.push_back({key});
  keys.insert(keys.end(), orderBy.begin(), orderBy.end());
  return keys;
}

Batch WindowShape::compute(const Batch& rows, Rows order, const StatementContext& context) const {
  WindowRows sorted(rows, order, partitionKeys, orderBy, context);
  Batch results{.rowCount = order.size()};
  for (const WindowFunction& function : functions) results.columns.push_back(computeWindowFunction(function, sorted));
  return results;
}

void WindowShape::push(const Batch& rows, Rows order, const Batch& results, Consumer& out) const {
  const Batch kept = pickColumns(rows, output);
  for (size_t begin = 0; begin < order.size(); begin += kBatchSize) {
    const size_t count = std::min(kBatchSize, order.size() - begin);
    Batch batch = take(kept, order.subspan(begin, count));
    for (const VectorPtr& result : results.columns) batch.columns.push_back(slice(result, begin, count));
    out.push(batch);
  }
}

}  // namespace osmia::engine
