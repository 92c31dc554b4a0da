#include "storage/warehouse/next_root.h"

#include <algorithm>
#include <random>

#include "core/runtime/contention.h"
#include "storage/warehouse/manifest.h"
#include "storage/warehouse/paged_partitions.h"

namespace osmia::engine {
namespace {

using Operation = PartitionMap::Operation;

uint64_t newRelationId() {
  std::random_device random;
  return (uint64_t{random()} << 32 | random()) | 1;
}

[[noreturn]] void conflict(const std::string& name) {
  throw WriteConflict(ErrorClass::WriteConflict, "`{}` was changed by another statement meanwhile", name);
}

uint64_t rowsStoredIn(const Partition& partition) {
  uint64_t rows = 0;
  for (const Piece& piece : partition.pieces) rows += piece.rowCount;
  return rows;
}

bool isSamePiece(const Piece& left, const Piece& right) {
  const auto deletionsOf = [](const Piece& piece) { return piece.deletions ? piece.deletions->file.name : ""; };
  return left.file->name() == right.file->name() && left.firstRowGroup == right.firstRowGroup &&
         deletionsOf(left) == deletionsOf(right);
}

/// A partition that was reorganised from `old`, with the pieces that have been appended since. Nothing if anything else
/// has happened to it.
std::optional<Partition> withLaterPieces(Partition reorganized, const Partition& old,
                                         const std::optional<Partition>& present) {
  if (!present || present->pieces.size() < old.pieces.size()) return std::nullopt;
  const auto later = present->pieces.begin() + static_cast<ptrdiff_t>(old.pieces.size());
  if (!std::equal(present->pieces.begin(), later, old.pieces.begin(), isSamePiece)) return std::nullopt;
  reorganized.pieces.insert(reorganized.pieces.end(), later, present->pieces.end());
  reorganized.version = present->version;
  return reorganized;
}

/// Whether rows that were written for one definition of a stored table are right for another. They carry their columns'
/// ids, so only the types matter, unless they come with files that are to be read again.
bool appendsStillFit(const Table& written, const Table& now) {
  const auto keepsType = [&](const TableColumn& column) {
    const auto same = std::ranges::find(now.columns, column.id, &TableColumn::id);
    return same == now.columns.end() || same->type == column.type;
  };
  const auto isPlainAppend = [](const auto& change) {
    return change.second.operation == Operation::Append &&
           std::ranges::all_of(change.second.partition.pieces, [](const Piece& piece) { return piece.loads.empty(); });
  };
  return written.is(TableKind::Stored) && std::ranges::all_of(written.columns, keepsType) &&
         std::ranges::all_of(written.partitions.changes(), isPlainAppend);
}

class RootBuilder {
 public:
  RootBuilder(const Root& seen, const Root& latest, const ReadSet& reads)
      : seen_(seen), latest_(latest), reads_(reads), next_{.root = latest} {
    ++next_.root.version;
  }

  NextRoot finish() {
    // A statement may bring back a file that another's compaction has retired, which its own pin has kept.
    std::erase_if(next_.root.retired,
                  [&](const RetiredFile& each) { return next_.adoptedFiles.contains(each.file.name); });
    return std::move(next_);
  }

  void operator()(const change::CreateDatabase& create) {
    if (!next_.root.databases.try_emplace(create.name, DatabaseContents{create.database}).second) conflict(create.name);
    next_.hasChanges = true;
  }

  void operator()(const change::AlterDatabase& alter) { databaseToChange(alter.name).entry = alter.database; }

  void operator()(const change::DropDatabase& drop) {
    DatabaseContents& database = databaseToChange(drop.name);
    for (const auto& [name, relation] : database.relations) {
      checkIsAsSeen({drop.name, name});
      retireAll(relation);
    }
    if (database.functions.size() > seen_.databases.at(drop.name).functions.size()) conflict(drop.name);
    next_.root.databases.erase(drop.name);
  }

  void operator()(const change::CreateTable& create) {
    checkIsAsSeen(create.name);
    Table empty = create.table;
    empty.id = newRelationId();
    empty.partitions = PartitionMap(std::make_shared<PagedPartitions>(
        empty.partitionSchema(), std::vector<PagedPartitions::Page>(), PagedPartitions::PartlyUsed()));
    putTable(create.name, std::move(empty), create.table.partitions);
  }

  void operator()(const change::AlterTable& alter) {
    checkIsAsSeen(alter.name);
    const RelationEntry& entry = *next_.root.findRelation(alter.name);
    const Table& now = *entry.table->get();
    const bool isRedefined = !haveSameDefinition(*alter.before, alter.after);
    const bool hasMovedOn = hasChangedSinceSeen(alter.name);
    if (hasMovedOn && isRedefined) conflict(alter.name.toString());
    if (hasMovedOn && !haveSameDefinition(*alter.before, now) && !appendsStillFit(alter.after, now))
      conflict(alter.name.toString());
    if (!isRedefined && alter.after.partitions.changes().empty()) return;

    Table table = hasMovedOn ? withWiderSummaries(now, alter.after) : alter.after;
    table.partitions = now.partitions;
    retire(entry.table->file(), entry.id);
    putTable(alter.name, std::move(table), alter.after.partitions);
  }

  void operator()(const change::PutView& put) {
    checkIsAsSeen(put.name);
    RelationEntry& entry = databaseToChange(put.name.database).relations[put.name.name];
    retireAll(entry);
    entry = {.id = newRelationId(), .version = next_.root.version, .view = std::make_shared<Lazy<View>>(put.view)};
  }

  void operator()(const change::RenameRelation& rename) {
    checkIsAsSeen(rename.from);
    checkIsAsSeen(rename.to);
    if (hasChangedSinceSeen(rename.from) && next_.root.findRelation(rename.from)->hasFolders)
      conflict(rename.from.toString());
    auto entry = databaseToChange(rename.from.database).relations.extract(rename.from.name);
    databaseToChange(rename.to.database).relations[rename.to.name] = std::move(entry.mapped());
  }

  void operator()(const change::DropRelation& drop) {
    checkIsAsSeen(drop.name);
    const auto entry = databaseToChange(drop.name.database).relations.extract(drop.name.name);
    retireAll(entry.mapped());
  }

  void operator()(const change::PutFunction& put) {
    databaseToChange(put.name.database).functions[put.name.name] = put.function;
  }

  void operator()(const change::DropFunction& drop) {
    databaseToChange(drop.name.database).functions.erase(drop.name.name);
  }

 private:
  DatabaseContents& databaseToChange(const std::string& name) {
    const auto found = next_.root.databases.find(name);
    if (found == next_.root.databases.end()) conflict(name);
    next_.hasChanges = true;
    return found->second;
  }

  /// Whether somebody else has changed a relation that checkIsAsSeen() has let through.
  bool hasChangedSinceSeen(const ObjectName& name) const {
    const RelationEntry* before = seen_.findRelation(name);
    return before != nullptr && before->version != latest_.findRelation(name)->version;
  }

  /// The name must stand for what it did, or still for nothing, and what the statement has read there must still hold.
  void checkIsAsSeen(const ObjectName& name) const {
    const RelationEntry* before = seen_.findRelation(name);
    const RelationEntry* now = latest_.findRelation(name);
    if ((before != nullptr ? before->id : 0) != (now != nullptr ? now->id : 0)) conflict(name.toString());
    if (!hasChangedSinceSeen(name) || !reads_.contains(before->id)) return;
    const Table& oldTable = *before->table->get();
    const Table& newTable = *now->table->get();
    if (!haveSameDefinition(oldTable, newTable)) conflict(name.toString());
    const Partitions changed = PagedPartitions::of(newTable).changedSince(PagedPartitions::of(oldTable));
    const auto [begin, end] = reads_.equal_range(before->id);
    for (auto read = begin; read != end; ++read) {
      Partitions relevant = changed;
      read->second.apply(relevant);
      if (!relevant.empty()) conflict(name.toString());
    }
  }

  static Table withWiderSummaries(Table table, const Table& written) {
    for (TableColumn& column : table.columns) {
      const auto same = std::ranges::find(written.columns, column.id, &TableColumn::id);
      if (same != written.columns.end() && same->summary) widenSummary(column.summary, *same->summary);
    }
    return table;
  }

  /// `table` has the partitions as they are now, and `changes` what the statement did to those that it saw.
  void putTable(const ObjectName& name, Table table, const PartitionMap& changes) {
    const PagedPartitions& current = PagedPartitions::of(table);
    std::map<std::string, std::optional<Partition>> outcomes;
    ChangedTable changed{name};
    for (const auto& [partitionName, change] : changes.changes()) {
      const std::optional<Partition> present = current.find(partitionName);
      std::optional<Partition> outcome = PartitionMap::changed(present, change);
      if (change.operation == Operation::Reorganize) {
        outcome = withLaterPieces(change.partition, changes.source()->find(partitionName).value(), present);
        if (!outcome) conflict(name.toString());
      } else if (outcome) {
        const bool addsNothing =
            change.operation == Operation::Append && present && !present->isDropped && change.partition.pieces.empty();
        if (!addsNothing) outcome->version = next_.root.version;
        if (outcome->pieces.size() > 1 || outcome->liveRowCount() < rowsStoredIn(*outcome))
          changed.partitions.push_back(partitionName);
      }
      outcomes.emplace(partitionName, std::move(outcome));
    }

    PagedPartitions::FileChanges files;
    table.partitions = PartitionMap(current.updated(outcomes, files));
    for (const WarehouseFile& file : files.retired) retire(file, table.id);
    next_.adoptedFiles.insert(files.adopted.begin(), files.adopted.end());
    changed.hasWaste = files.leavesWaste;
    if (changed.hasWaste || !changed.partitions.empty()) next_.changedTables.push_back(std::move(changed));
    RelationEntry entry{.id = table.id, .version = next_.root.version, .hasFolders = table.is(TableKind::Folder)};
    entry.table = std::make_shared<Lazy<Table>>(std::move(table));
    databaseToChange(name.database).relations[name.name] = std::move(entry);
  }

  void retire(const WarehouseFile& file, uint64_t relationId) {
    if (!file.name.empty()) next_.root.retired.push_back({file, relationId, next_.root.version});
  }

  void retireAll(const RelationEntry& relation) {
    if (relation.view) retire(relation.view->file(), relation.id);
    if (!relation.table) return;
    retire(relation.table->file(), relation.id);
    for (const WarehouseFile& file : PagedPartitions::of(*relation.table->get()).allFiles()) retire(file, relation.id);
  }

  const Root& seen_;
  const Root& latest_;
  const ReadSet& reads_;
  NextRoot next_;
};

}  // namespace

NextRoot applyChanges(const Root& seen, const Root& latest, const CatalogChanges& changes, const ReadSet& reads) {
  RootBuilder builder(seen, latest, reads);
  for (const CatalogChange& each : changes) std::visit(builder, each);
  return builder.finish();
}

std::set<ObjectName> relationsChangedBy(const CatalogChanges& changes, const Root& seen) {
  std::set<ObjectName> names;
  for (const CatalogChange& each : changes) {
    if (const auto* create = std::get_if<change::CreateTable>(&each)) names.insert(create->name);
    if (const auto* alter = std::get_if<change::AlterTable>(&each)) names.insert(alter->name);
    if (const auto* put = std::get_if<change::PutView>(&each)) names.insert(put->name);
    if (const auto* drop = std::get_if<change::DropRelation>(&each)) names.insert(drop->name);
    if (const auto* rename = std::get_if<change::RenameRelation>(&each)) names.insert({rename->from, rename->to});
    if (const auto* drop = std::get_if<change::DropDatabase>(&each)) {
      for (const auto& relation : seen.databases.at(drop->name).relations) names.insert({drop->name, relation.first});
    }
  }
  return names;
}

}  // namespace osmia::engine
