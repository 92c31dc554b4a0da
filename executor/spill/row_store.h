#pragma once

#include "core/vector/vector_builder.h"
#include "executor/spill/spill_file.h"

namespace osmia::engine {

/// A list of rows, kept in chunks that go to the spill file when the memory budget is used up. Every operator that
/// holds its input keeps it in these. One thread at a time changes it.
class RowStore {
 public:
  /// A chunk is closed at about `chunkBytes`.
  RowStore(std::vector<Type> types, std::shared_ptr<SpillFile> file, size_t chunkBytes);

  void append(const Batch& batch);
  void appendRows(const Batch& batch, Rows rows);
  /// Closes the last chunk. Needed before any reading.
  void seal();
  void spill();
  /// Takes over the chunks of a sealed store with the same file, after its own.
  void adopt(RowStore& other);

  const std::vector<Type>& types() const { return types_; }
  size_t chunkCount() const { return chunks_.size(); }
  size_t rowCount() const { return rowCount_; }
  /// What the rows take when they are all in memory.
  size_t bytes() const { return bytes_; }
  bool hasSpilled() const { return hasSpilled_; }

  /// Any number of threads may read at once.
  Batch read(size_t chunk) const;
  /// Passes on each chunk, which may be larger than a batch, and forgets it.
  void drain(const std::function<void(const Batch&)>& consume);
  /// The same as a source for all threads. The store must outlive it, and is of no use afterwards.
  Source drainAsSource();
  /// All rows in one flat batch. The store is empty afterwards.
  Batch drainWhole(bool inParallel = false);

 private:
  struct Chunk {
    Batch rows;
    size_t bytes;
    std::optional<SpillFile::Extent> extent;
  };

  void prepareFor(const Batch& batch, size_t rowCount);

  std::vector<Type> types_;
  std::shared_ptr<SpillFile> file_;
  size_t chunkBytes_;
  std::optional<BatchBuilder> open_;
  size_t rowsPerChunk_ = 0;
  std::vector<Chunk> chunks_;
  size_t firstInMemory_ = 0;
  size_t rowCount_ = 0;
  size_t bytes_ = 0;
  bool hasSpilled_ = false;
  OperatorMemory memory_;
};

/// A store with a file of its own and chunks of the usual size.
RowStore makeRowStore(std::vector<Type> types, const StatementContext& context);

/// Pushes a sealed store's rows, as often as it is called.
Source scanRowStore(std::shared_ptr<const RowStore> store);

}  // namespace osmia::engine
