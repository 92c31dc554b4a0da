#include <algorithm>
#include <numeric>

#include "core/vector/reshape.h"
#include "core/vector/vector_builder.h"
#include "storage/table/table_writer.h"

namespace osmia::engine {
namespace {

/// Where the small pieces at the end of a partition begin, if they are enough to be worth merging. A piece joins them
/// only when they have grown to a good part of its size, so each row is rewritten a logarithmic number of times.
size_t startOfSmallTail(const std::vector<Piece>& pieces) {
  constexpr size_t kFewestPieces = 8;
  constexpr uint64_t kAlwaysSmall = 1024;
  constexpr double kMostBytes = 8 << 20;
  size_t start = pieces.size();
  uint64_t rows = 0;
  double bytes = 0;
  for (; start > 0; --start) {
    const Piece& piece = pieces[start - 1];
    bytes += static_cast<double>(piece.file->bytes()) * static_cast<double>(piece.rowCount) /
             static_cast<double>(piece.file->rowCount());
    const bool isAlike = start == pieces.size() || piece.rowCount <= std::max(2 * rows, kAlwaysSmall);
    if (!isAlike || rows + piece.rowCount > kRowGroupRows || bytes > kMostBytes) break;
    rows += piece.rowCount;
  }
  return pieces.size() - start >= kFewestPieces ? start : pieces.size();
}

void copyRows(const TableReader& from, RowWriter& to, const StatementContext& context) {
  ScanRequest request{.columns = std::vector<size_t>(from.schema().size())};
  std::iota(request.columns.begin(), request.columns.end(), 0);
  const auto source = from.scan(request, consecutiveRows(0, from.partitions().rowCount));
  BatchBuilder chunk(typesOf(from.schema()));
  while (const std::unique_ptr<Morsel> morsel = source->next()) {
    while (const std::optional<Batch> batch = readBatch(*morsel, request.columns.size())) {
      context.checkCancelled();
      if (chunk.size() + batch->rowCount > kRowGroupRows || chunk.memoryBytes() > rowGroupBytes(context))
        to.encode(chunk.finish())();
      chunk.append(*batch);
    }
  }
  if (chunk.size() > 0) to.encode(chunk.finish())();
  to.finish();
}

}  // namespace

void compactTable(Table& table, Transaction& transaction, const ConvertColumn& convert,
                  const StatementContext& context) {
  std::map<const SegmentFile*, uint64_t> liveRows;
  for (const auto& partition : table.partitions) {
    for (const Piece& piece : partition.second.pieces) liveRows[piece.file.get()] += piece.rowCount;
  }
  const auto isMostlyDropped = [&](const Piece& piece) {
    return 2 * liveRows[piece.file.get()] < piece.file->rowCount();
  };

  // One run of pieces in each partition is written anew, and takes the place of the old.
  auto old =
      std::make_shared<Table>(Table{.columns = table.columns, .partitionColumnCount = table.partitionColumnCount});
  Table fresh = *old;
  std::map<std::string, ptrdiff_t> startOfRun;
  for (auto& [name, partition] : table.partitions) {
    std::vector<Piece>& pieces = partition.pieces;
    auto begin = std::ranges::find_if(pieces, isMostlyDropped);
    auto end = std::find_if_not(begin, pieces.end(), isMostlyDropped);
    if (begin == end) begin = pieces.begin() + static_cast<ptrdiff_t>(startOfSmallTail(pieces));
    if (begin == end) continue;
    old->partitions[name] = {.values = partition.values, .pieces = {begin, end}};
    startOfRun[name] = begin - pieces.begin();
    pieces.erase(begin, end);
  }
  if (startOfRun.empty()) return;
  copyRows(*readStoredTable(old, transaction.warehouse(), convert, context), *writeStoredTable(fresh, {}, transaction),
           context);
  for (const auto& [name, start] : startOfRun) {
    std::vector<Piece>& pieces = table.partitions.at(name).pieces;
    const std::vector<Piece>& rewritten = fresh.partitions.at(name).pieces;
    pieces.insert(pieces.begin() + start, rewritten.begin(), rewritten.end());
  }
}

}  // namespace osmia::engine
