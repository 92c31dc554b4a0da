#include "storage/table/compaction.h"

#include <algorithm>

#include "storage/table/copy_rows.h"
#include "storage/table/table_writer.h"
#include "storage/warehouse/paged_partitions.h"

namespace osmia::engine {
namespace {

constexpr size_t kFewestPieces = 8;

/// Its loaded files would have to go with its deleted rows, and with them the cells that no column has. Only the user
/// can ask for that.
bool isHeldByItsFiles(const Piece& piece) { return !piece.loads.empty() && piece.deletions; }

/// Where the small pieces at the end of a partition begin, if they are enough to be worth merging. A piece joins them
/// only when they have grown to a good part of its size, so each row is rewritten a logarithmic number of times.
size_t startOfSmallTail(const std::vector<Piece>& pieces, size_t fewestPieces) {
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
    if (!isAlike || isHeldByItsFiles(piece) || rows + piece.rowCount > kRowGroupRows || bytes > kMostBytes) break;
    rows += piece.rowCount;
  }
  return pieces.size() - start >= fewestPieces ? start : pieces.size();
}

/// Pieces can share a segment only if they agree in this.
struct PieceKind {
  std::vector<Type> storedTypes;
  /// Rows that can be read again from their files must not be mixed with others.
  bool canBeReadAgain = false;

  bool operator==(const PieceKind&) const = default;
};

/// Consecutive pieces of one partition and one kind.
struct PieceRun {
  std::string partition;
  size_t begin = 0;
  size_t end = 0;
};

class Compactor {
 public:
  Compactor(Table& table, Transaction& transaction, const StatementContext& context)
      : table_(table), transaction_(transaction), context_(context) {}

  /// Rewrites, of each partition, one run of the pieces that waste space, or else its small tail.
  bool compactOnce(const Partitions& partitions, bool isThorough) {
    std::vector<std::pair<PieceKind, std::vector<PieceRun>>> runsByKind;
    for (const auto& [name, partition] : partitions) {
      const std::optional<PieceRun> run = chooseRun(name, partition.pieces, isThorough);
      if (!run) continue;
      const PieceKind kind = kindOf(partition.pieces[run->begin]);
      auto group = std::ranges::find_if(runsByKind, [&](const auto& each) { return each.first == kind; });
      if (group == runsByKind.end()) group = runsByKind.insert(group, {kind, {}});
      group->second.push_back(*run);
    }
    for (const auto& [kind, runs] : runsByKind) rewrite(kind, runs, partitions);
    return !runsByKind.empty();
  }

 private:
  PieceKind kindOf(const Piece& piece) const {
    PieceKind kind{.canBeReadAgain = !piece.loads.empty() && !piece.loads.front().columns.empty() && !piece.deletions};
    Warehouse& warehouse = transaction_.warehouse();
    const std::shared_ptr<const Segment> segment = piece.file->open(warehouse.files(), warehouse.cache());
    for (const TableColumn& column : std::span(table_.columns).first(table_.dataColumnCount()))
      kind.storedTypes.push_back(segment->typeOf(column.id).value_or(column.type));
    return kind;
  }

  /// A rewrite costs about as much as the rows that are left, so it waits until those that are gone are a good part.
  bool wastesSpace(const Piece& piece, bool isThorough) const {
    if (isHeldByItsFiles(piece)) return isThorough;
    const uint64_t deleted = piece.rowCount - piece.liveRowCount();
    return (isThorough ? deleted > 0 : 3 * deleted > piece.rowCount) ||
           PagedPartitions::of(table_).isMostlyDropped(*piece.file);
  }

  std::optional<PieceRun> chooseRun(const std::string& name, const std::vector<Piece>& pieces, bool isThorough) const {
    const size_t fewestPieces = isThorough ? 2 : kFewestPieces;
    const auto wastes = [&](const Piece& piece) { return wastesSpace(piece, isThorough); };
    const auto firstWaste = std::ranges::find_if(pieces, wastes);
    const bool reclaimsSpace = firstWaste != pieces.end();
    const size_t earliest = reclaimsSpace ? firstWaste - pieces.begin() : startOfSmallTail(pieces, fewestPieces);
    if (earliest == pieces.size()) return std::nullopt;

    PieceRun run{.partition = name};
    run.end = reclaimsSpace ? std::find_if_not(firstWaste, pieces.end(), wastes) - pieces.begin() : pieces.size();
    run.begin = run.end - 1;
    const PieceKind kind = kindOf(pieces[run.begin]);
    while (run.begin > earliest && kindOf(pieces[run.begin - 1]) == kind) --run.begin;
    if (!reclaimsSpace && run.end - run.begin < fewestPieces) return std::nullopt;
    return run;
  }

  /// Writes the runs, each of another partition, into one new segment, which takes their place.
  void rewrite(const PieceKind& kind, const std::vector<PieceRun>& runs, const Partitions& partitions) {
    auto old =
        std::make_shared<Table>(Table{.columns = table_.columns, .partitionColumnCount = table_.partitionColumnCount});
    for (size_t i = 0; i < kind.storedTypes.size(); ++i) old->columns[i].type = kind.storedTypes[i];
    Table fresh = *old;
    for (const PieceRun& run : runs) {
      const Partition& partition = partitions.at(run.partition);
      const auto pieces = std::span(partition.pieces).subspan(run.begin, run.end - run.begin);
      old->partitions.append(run.partition, {.values = partition.values, .pieces = {pieces.begin(), pieces.end()}});
    }
    copyRows(*readStoredTable(old, transaction_, nullptr, context_),
             *writeStoredTable(fresh, {}, transaction_, context_), context_);

    for (const PieceRun& run : runs) {
      Partition partition = partitions.at(run.partition);
      const auto begin = partition.pieces.begin() + static_cast<ptrdiff_t>(run.begin);
      const auto end = partition.pieces.begin() + static_cast<ptrdiff_t>(run.end);
      std::vector<Piece> merged = fresh.partitions.find(run.partition).value().pieces;
      for (auto piece = begin; piece != end; ++piece) {
        if (!piece->deletions) std::ranges::copy(piece->loads, std::back_inserter(merged.front().loads));
      }
      partition.pieces.insert(partition.pieces.erase(begin, end), merged.begin(), merged.end());
      table_.partitions.reorganize(run.partition, std::move(partition));
    }
  }

  Table& table_;
  Transaction& transaction_;
  const StatementContext& context_;
};

}  // namespace

void compactAfterCommit(const ChangedTable& changed, Warehouse& warehouse, const StatementContext& context) {
  try {
    Transaction transaction(warehouse, {context, nullptr});
    const std::shared_ptr<const Table> before = transaction.findTable(changed.name);
    if (!before || !before->is(TableKind::Stored)) return;
    transaction.finishLookups();
    Partitions partitions = changed.hasWaste ? before->partitions.all() : Partitions();
    for (const std::string& name : changed.partitions) {
      if (std::optional<Partition> partition = before->partitions.find(name))
        partitions.emplace(name, std::move(*partition));
    }
    Table table = *before;
    if (!Compactor(table, transaction, context).compactOnce(partitions, false)) return;
    if (transaction.tryTakeTurns({changed.name}))
      transaction.commit({change::AlterTable{changed.name, before, std::move(table)}});
  } catch (const SqlError&) {
    // The statement has had its commit, and a later one tries again.
  } catch (const Cancelled&) {
    // The same.
  }
}

void compactFully(Table& table, const Partitions& partitions, Transaction& transaction,
                  const StatementContext& context) {
  Partitions current = partitions;
  while (Compactor(table, transaction, context).compactOnce(current, true)) {
    for (auto& [name, partition] : current) partition = table.partitions.find(name).value();
  }
}

}  // namespace osmia::engine
