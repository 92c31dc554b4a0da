#include "storage/table/copy_rows.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/runtime/memory_pool.h"
#include "core/vector/reshape.h"
#include "core/vector/vector_builder.h"
#include "storage/table/table_writer.h"

namespace osmia::engine {
namespace {

/// Works in rounds: it reads some morsels at once, regroups their rows into chunks, and writes the full chunks at once.
class RowCopier {
 public:
  RowCopier(const Schema& schema, RowWriter& to, const StatementContext& context)
      : types_(typesOf(schema)), to_(to), context_(context), mostBytes_(rowGroupBytes(context)) {}

  void copy(MorselSource& source) {
    // A row group is held several times over: as it was stored, as it is copied, and as it is encoded.
    constexpr size_t kMemoryPerMorsel = size_t{128} << 20;
    const size_t width = std::clamp<size_t>(context_.memory().limit() / kMemoryPerMorsel, 1, context_.threadCount());
    for (bool hasMore = true; hasMore;) {
      std::vector<std::unique_ptr<Morsel>> morsels;
      while (hasMore && morsels.size() < width) {
        std::unique_ptr<Morsel> morsel = source.next();
        hasMore = morsel != nullptr;
        if (hasMore) morsels.push_back(std::move(morsel));
      }
      for (const Batch& rows : read(std::move(morsels))) regroup(rows);
      if (!hasMore) closeChunk();
      writeFullChunks();
    }
  }

 private:
  struct Chunk {
    std::vector<Batch> parts;
    size_t rowCount = 0;
    size_t bytes = 0;
  };

  /// The rows are copied, since a few that are left of a row group would keep all of it in memory.
  std::vector<Batch> read(std::vector<std::unique_ptr<Morsel>> morsels) const {
    std::vector<Batch> rows(morsels.size());
    context_.parallelFor("compact: read", morsels.size(), [&](size_t index) {
      const std::unique_ptr<Morsel> morsel = std::move(morsels[index]);
      BatchBuilder copied(types_);
      while (const std::optional<Batch> batch = readBatch(*morsel, types_.size())) copied.append(*batch);
      rows[index] = copied.finish();
    });
    return rows;
  }

  void regroup(const Batch& rows) {
    for (size_t begin = 0; begin < rows.rowCount; begin += kBatchSize) {
      Batch part = slice(rows, begin, std::min(kBatchSize, rows.rowCount - begin));
      if (open_.rowCount + part.rowCount > kRowGroupRows || open_.bytes > mostBytes_) closeChunk();
      open_.rowCount += part.rowCount;
      open_.bytes += part.estimatedBytes();
      open_.parts.push_back(std::move(part));
    }
  }

  void closeChunk() {
    if (open_.rowCount > 0) full_.push_back(std::exchange(open_, {}));
  }

  void writeFullChunks() {
    std::vector<RowWriter::Append> appends(full_.size());
    context_.parallelFor("compact: encode", full_.size(), [&](size_t index) {
      appends[index] = to_.encode(concatenate(types_, std::exchange(full_[index].parts, {})));
    });
    full_.clear();
    for (const RowWriter::Append& append : appends) append();
    context_.parallelFor("compact: write", appends.size(), [&](size_t) { to_.catchUp(); });
  }

  std::vector<Type> types_;
  RowWriter& to_;
  const StatementContext& context_;
  size_t mostBytes_;
  Chunk open_;
  std::vector<Chunk> full_;
};

}  // namespace

void copyRows(const TableReader& from, RowWriter& to, const StatementContext& context) {
  ScanRequest request{.columns = std::vector<size_t>(from.schema().size())};
  std::iota(request.columns.begin(), request.columns.end(), 0);
  RowCopier(from.schema(), to, context).copy(*from.scan(request, {}));
  to.finish();
}

}  // namespace osmia::engine
