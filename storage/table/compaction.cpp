#include <algorithm>
#include <numeric>

#include "core/base/check.h"
#include "core/vector/reshape.h"
#include "core/vector/vector_builder.h"
#include "storage/table/table_writer.h"

namespace osmia::engine {
namespace {

constexpr size_t kFewestPieces = 8;

/// Where the small pieces at the end of a partition begin, if they are enough to be worth merging. A piece joins them
/// only when they have grown to a good part of its size, so each row is rewritten a logarithmic number of times.
size_t startOfSmallTail(const std::vector<Piece>& pieces) {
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

/// Pieces can share a segment only if they agree in this.
struct PieceKind {
  std::vector<Type> storedTypes;
  /// Rows that can be read again from their files must not be mixed with others.
  bool canBeReadAgain = false;

  bool operator==(const PieceKind&) const = default;
};

PieceKind kindOf(const Piece& piece, const Table& table, Warehouse& warehouse) {
  PieceKind kind{.canBeReadAgain = !piece.loads.empty() && !piece.loads.front().columns.empty()};
  const std::shared_ptr<const Segment> segment = piece.file->open(warehouse.files(), warehouse.cache());
  for (const TableColumn& column : std::span(table.columns).first(table.dataColumnCount()))
    kind.storedTypes.push_back(segment->typeOf(column.id).value_or(column.type));
  return kind;
}

/// Consecutive pieces of one partition and one kind.
struct PieceRun {
  std::string partition;
  size_t begin = 0;
  size_t end = 0;
};

/// Writes the runs, each of another partition, into one new segment, which takes their place.
void rewriteRuns(Table& table, const PieceKind& kind, const std::vector<PieceRun>& runs, Transaction& transaction,
                 const StatementContext& context) {
  auto old =
      std::make_shared<Table>(Table{.columns = table.columns, .partitionColumnCount = table.partitionColumnCount});
  for (size_t i = 0; i < kind.storedTypes.size(); ++i) old->columns[i].type = kind.storedTypes[i];
  Table fresh = *old;
  for (const PieceRun& run : runs) {
    const Partition& partition = table.partitions.at(run.partition);
    const auto pieces = std::span(partition.pieces).subspan(run.begin, run.end - run.begin);
    old->partitions[run.partition] = {.values = partition.values, .pieces = {pieces.begin(), pieces.end()}};
  }
  copyRows(*readStoredTable(old, transaction.warehouse(), nullptr, context), *writeStoredTable(fresh, {}, transaction),
           context);
  for (const PieceRun& run : runs) {
    OSMIA_CHECK(fresh.partitions.at(run.partition).pieces.size() == 1);
    Piece merged = fresh.partitions.at(run.partition).pieces.front();
    for (const Piece& piece : old->partitions.at(run.partition).pieces)
      merged.loads.insert(merged.loads.end(), piece.loads.begin(), piece.loads.end());
    std::vector<Piece>& pieces = table.partitions.at(run.partition).pieces;
    pieces.erase(pieces.begin() + static_cast<ptrdiff_t>(run.begin) + 1,
                 pieces.begin() + static_cast<ptrdiff_t>(run.end));
    pieces[run.begin] = std::move(merged);
  }
}

}  // namespace

void compactTable(Table& table, Transaction& transaction, const StatementContext& context) {
  std::map<const SegmentFile*, uint64_t> liveRows;
  for (const auto& partition : table.partitions) {
    for (const Piece& piece : partition.second.pieces) liveRows[piece.file.get()] += piece.rowCount;
  }
  const auto isMostlyDropped = [&](const Piece& piece) {
    return 2 * liveRows[piece.file.get()] < piece.file->rowCount();
  };

  // At most one run in each partition.
  std::vector<std::pair<PieceKind, std::vector<PieceRun>>> runsByKind;
  for (const auto& [name, partition] : table.partitions) {
    const std::vector<Piece>& pieces = partition.pieces;
    const auto firstDropped = std::ranges::find_if(pieces, isMostlyDropped);
    const bool reclaimsSpace = firstDropped != pieces.end();
    const size_t earliest = reclaimsSpace ? firstDropped - pieces.begin() : startOfSmallTail(pieces);
    if (earliest == pieces.size()) continue;
    PieceRun run{.partition = name};
    run.end =
        reclaimsSpace ? std::find_if_not(firstDropped, pieces.end(), isMostlyDropped) - pieces.begin() : pieces.size();
    run.begin = run.end - 1;
    const PieceKind kind = kindOf(pieces[run.begin], table, transaction.warehouse());
    while (run.begin > earliest && kindOf(pieces[run.begin - 1], table, transaction.warehouse()) == kind) --run.begin;
    if (!reclaimsSpace && run.end - run.begin < kFewestPieces) continue;
    auto group = std::ranges::find_if(runsByKind, [&](const auto& each) { return each.first == kind; });
    if (group == runsByKind.end()) group = runsByKind.insert(group, {kind, {}});
    group->second.push_back(std::move(run));
  }
  for (const auto& [kind, runs] : runsByKind) rewriteRuns(table, kind, runs, transaction, context);
}

}  // namespace osmia::engine
