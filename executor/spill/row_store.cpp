#include "executor/spill/row_store.h"

#include <algorithm>
#include <utility>

#include "core/vector/reshape.h"

namespace osmia::engine {

RowStore::RowStore(std::vector<Type> types, std::shared_ptr<SpillFile> file, size_t chunkBytes)
    : types_(std::move(types)), file_(std::move(file)), chunkBytes_(chunkBytes), memory_(file_->context()) {}

/// A chunk's vectors are allocated at their full size, so that they never grow, once the first has been filled.
void RowStore::prepareFor(const Batch& batch, size_t rowCount) {
  constexpr size_t kChecksPerChunk = 4;
  if (open_) {
    const size_t step = rowsPerChunk_ / kChecksPerChunk + 1;
    const bool isDueForCheck = (open_->size() + rowCount) / step != open_->size() / step;
    if (open_->size() + rowCount > rowsPerChunk_ || (isDueForCheck && open_->memoryBytes() > 2 * chunkBytes_)) seal();
  }
  if (open_) return;
  const size_t bytesPerRow = batch.estimatedBytes() / batch.rowCount + 1;
  rowsPerChunk_ = std::max(chunkBytes_ / bytesPerRow, rowCount);
  open_.emplace(types_, chunks_.empty() ? rowCount : rowsPerChunk_);
}

void RowStore::append(const Batch& batch) {
  if (batch.rowCount == 0) return;
  prepareFor(batch, batch.rowCount);
  open_->append(batch);
}

void RowStore::appendRows(const Batch& batch, Rows rows) {
  if (rows.empty()) return;
  prepareFor(batch, rows.size());
  open_->appendRows(batch, rows);
}

void RowStore::seal() {
  if (!open_) return;
  const size_t bytes = open_->memoryBytes();
  rowCount_ += open_->size();
  bytes_ += bytes;
  chunks_.push_back({open_->finish(), bytes});
  open_.reset();
  memory_.resize(memory_.bytes() + bytes);
  if (file_->context().memory().isExhausted()) spill();
}

void RowStore::spill() {
  for (Chunk& chunk : std::span(chunks_).subspan(firstInMemory_)) {
    if (chunk.extent) continue;
    chunk.extent = file_->write(chunk.rows);
    chunk.rows = {};
    hasSpilled_ = true;
  }
  firstInMemory_ = chunks_.size();
  memory_.resize(0);
}

void RowStore::adopt(RowStore& other) {
  std::ranges::move(other.chunks_, std::back_inserter(chunks_));
  other.chunks_.clear();
  other.firstInMemory_ = 0;
  rowCount_ += std::exchange(other.rowCount_, 0);
  bytes_ += std::exchange(other.bytes_, 0);
  hasSpilled_ |= other.hasSpilled_;
  const size_t held = other.memory_.bytes();
  other.memory_.resize(0);
  memory_.resize(memory_.bytes() + held);
}

Batch RowStore::read(size_t chunk) const {
  return chunks_[chunk].extent ? file_->read(*chunks_[chunk].extent, types_) : chunks_[chunk].rows;
}

void RowStore::drain(const std::function<void(const Batch&)>& consume) {
  for (size_t i = 0; i < chunks_.size(); ++i) {
    file_->context().checkCancelled();
    consume(read(i));
    if (!chunks_[i].extent) memory_.resize(memory_.bytes() - chunks_[i].bytes);
    chunks_[i].rows = {};
  }
  chunks_.clear();
  firstInMemory_ = rowCount_ = bytes_ = 0;
}

Source RowStore::drainAsSource() {
  return [this, next = size_t{0}]() mutable -> Task {
    if (next == chunks_.size()) return nullptr;
    const size_t i = next++;
    if (chunks_[i].extent) return [this, i](Consumer& out) { out.pushInSlices(read(i)); };
    memory_.resize(memory_.bytes() - chunks_[i].bytes);
    return [rows = std::exchange(chunks_[i].rows, {})](Consumer& out) { out.pushInSlices(rows); };
  };
}

Batch RowStore::drainWhole(bool inParallel) {
  Batch whole{.columns = std::vector<VectorPtr>(types_.size()), .rowCount = rowCount_};
  std::vector<std::vector<VectorPtr>> parts(types_.size());
  drain([&](const Batch& chunk) {
    for (size_t i = 0; i < types_.size(); ++i) parts[i].push_back(chunk.columns[i]);
  });
  const auto join = [&](size_t column) {
    whole.columns[column] = concatenate(types_[column], std::exchange(parts[column], {}));
  };
  if (inParallel && whole.rowCount > 16 * kBatchSize) {
    file_->context().parallelFor(types_.size(), join);
  } else {
    for (size_t column = 0; column < types_.size(); ++column) join(column);
  }
  return whole;
}

RowStore makeRowStore(std::vector<Type> types, const StatementContext& context) {
  constexpr size_t kChunkBytes = size_t{256} << 10;
  return {std::move(types), std::make_shared<SpillFile>(context), kChunkBytes};
}

Source scanRowStore(std::shared_ptr<const RowStore> store) {
  return countedSource(store->chunkCount(),
                       [store](size_t chunk, Consumer& out) { out.pushInSlices(store->read(chunk)); });
}

}  // namespace osmia::engine
