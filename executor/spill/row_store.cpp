#include "executor/spill/row_store.h"

#include <algorithm>
#include <utility>

#include "core/base/check.h"
#include "executor/spill/concatenation.h"

namespace osmia::engine {

RowStore::RowStore(std::vector<Type> types, std::shared_ptr<SpillFile> file, size_t chunkBytes)
    : types_(std::move(types)), file_(std::move(file)), chunkBytes_(chunkBytes), memory_(file_->context().memory()) {}

void RowStore::prepareFor(const Batch& batch, size_t rowCount) {
  constexpr size_t kChecksPerChunk = 4;
  bool followsFullChunk = false;
  if (open_) {
    // Later rows may be wider than those that rowsPerChunk_ was worked out from, so the bytes are counted now and then.
    const size_t step = rowsPerChunk_ / kChecksPerChunk + 1;
    const bool isDueForCheck = (open_->size() + rowCount) / step != open_->size() / step;
    followsFullChunk =
        open_->size() + rowCount > rowsPerChunk_ || (isDueForCheck && open_->memoryBytes() > 2 * chunkBytes_);
    if (!followsFullChunk) return;
    seal();
  }
  const size_t bytesPerRow = batch.estimatedBytes() / batch.rowCount + 1;
  rowsPerChunk_ = std::max(chunkBytes_ / bytesPerRow, rowCount);
  // Once a chunk has been filled the next is likely to be too, so it is allocated whole and never grows.
  open_.emplace(types_, followsFullChunk ? rowsPerChunk_ : rowCount);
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

void RowStore::appendChunk(Batch chunk) {
  if (chunk.rowCount == 0) return;
  seal();
  const size_t bytes = bytesToHold(chunk);
  addChunk(std::move(chunk), bytes);
}

void RowStore::setPosition(Position position) {
  if (position != position_) seal();
  position_ = position;
}

void RowStore::seal() {
  if (!open_) return;
  const size_t bytes = open_->memoryBytes();
  Batch rows = open_->finish();
  open_.reset();
  addChunk(std::move(rows), bytes);
}

void RowStore::addChunk(Batch rows, size_t bytes) {
  memory_.add(bytes);
  rowCount_ += rows.rowCount;
  bytes_ += bytes;
  chunks_.push_back({std::move(rows), bytes, position_});
  if (file_->context().memory().shouldSpill()) spill();
}

void RowStore::spill() {
  for (Chunk& chunk : std::span(chunks_).subspan(firstInMemory_)) {
    if (chunk.extent) continue;
    chunk.extent = file_->write(chunk.rows);
    chunk.rows.columns = std::vector<VectorPtr>();
    memory_.release(chunk.bytes);
    hasSpilled_ = true;
  }
  firstInMemory_ = chunks_.size();
  OSMIA_CHECK(memory_.bytes() == 0);
}

void RowStore::adopt(RowStore& other) {
  OSMIA_CHECK(other.file_ == file_ && !open_);
  other.seal();
  std::ranges::move(std::exchange(other.chunks_, {}), std::back_inserter(chunks_));
  other.firstInMemory_ = 0;
  rowCount_ += std::exchange(other.rowCount_, 0);
  bytes_ += std::exchange(other.bytes_, 0);
  hasSpilled_ |= other.hasSpilled_;
  memory_.absorb(other.memory_);
}

void RowStore::sortByPosition() {
  if (std::ranges::is_sorted(chunks_, {}, &Chunk::position)) return;
  std::ranges::stable_sort(chunks_, {}, &Chunk::position);
  firstInMemory_ = 0;
}

Batch RowStore::read(size_t chunk) const {
  return chunks_[chunk].extent ? file_->read(*chunks_[chunk].extent, types_) : chunks_[chunk].rows;
}

void RowStore::drain(const std::function<void(const Batch&)>& consume) {
  seal();
  for (size_t i = 0; i < chunks_.size(); ++i) {
    file_->context().checkCancelled();
    consume(read(i));
    if (!chunks_[i].extent) memory_.release(chunks_[i].bytes);
    chunks_[i].rows = {};
  }
  chunks_.clear();
  firstInMemory_ = rowCount_ = bytes_ = 0;
}

std::vector<Batch> RowStore::takeChunks() {
  seal();
  std::vector<Batch> taken;
  taken.reserve(chunks_.size());
  for (Chunk& chunk : chunks_)
    taken.push_back(chunk.extent ? file_->read(*chunk.extent, types_) : std::move(chunk.rows));
  chunks_.clear();
  firstInMemory_ = rowCount_ = bytes_ = 0;
  memory_.resize(0);
  return taken;
}

Batch RowStore::takeWhole() { return concatenateInParallel(types_, takeChunks(), file_->context()); }

std::vector<RowStore> makeWorkerStores(const std::vector<Type>& types, const StatementContext& context) {
  const auto file = std::make_shared<SpillFile>(context);
  std::vector<RowStore> stores;
  stores.reserve(context.threadCount());
  while (stores.size() < context.threadCount()) stores.emplace_back(types, file);
  return stores;
}

RowStore mergeStores(std::vector<RowStore>& stores) {
  RowStore all = std::move(stores.front());
  all.seal();
  for (RowStore& store : std::span(stores).subspan(1)) all.adopt(store);
  stores.clear();
  all.sortByPosition();
  return all;
}

/// Small chunks go together, so that a few rows are one task whatever they came from.
Source scanRowStore(std::shared_ptr<const RowStore> store) {
  return [store = std::move(store), next = size_t{0}]() mutable -> Task {
    if (next == store->chunkCount()) return nullptr;
    const size_t begin = next;
    for (size_t bytes = 0; next < store->chunkCount() && bytes < RowStore::kUsualChunkBytes * 3 / 4; ++next)
      bytes += store->bytesOf(next);
    return [&rows = *store, begin, end = next](Consumer& out) {
      for (size_t chunk = begin; chunk < end; ++chunk) out.pushInSlices(rows.read(chunk));
    };
  };
}

}  // namespace osmia::engine
