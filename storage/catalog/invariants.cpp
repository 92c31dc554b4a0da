#include "storage/catalog/invariants.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/base/ascii.h"
#include "core/base/check.h"

namespace osmia::engine {
namespace {

void checkColumnInvariants(const Table& table) {
  OSMIA_CHECK(table.partitionColumnCount <= table.columns.size());
  std::set<std::string> names;
  std::set<uint32_t> ids;
  for (const TableColumn& column : table.columns) {
    names.insert(toLowerAscii(column.name));
    ids.insert(column.id);
  }
  OSMIA_CHECK(names.size() == table.columns.size());
  if (table.is(TableKind::Stored)) {
    OSMIA_CHECK(ids.size() == table.columns.size());
    OSMIA_CHECK(ids.empty() || *ids.rbegin() < table.nextColumnId);
  }
  std::vector<size_t> positions(table.columns.size());
  std::iota(positions.begin(), positions.end(), 0);
  OSMIA_CHECK(table.shownOrder.empty() || std::ranges::is_permutation(table.shownOrder, positions));
}

void checkPartitionInvariants(const Partition& partition, const Table& table) {
  OSMIA_CHECK(partition.values.size() == table.partitionColumnCount);
  for (size_t i = 0; i < partition.values.size(); ++i)
    OSMIA_CHECK(partition.values[i].type() == table.columns[table.dataColumnCount() + i].type);
  OSMIA_CHECK(partition.pieces.empty() || table.is(TableKind::Stored));
  for (const Piece& piece : partition.pieces) {
    OSMIA_CHECK(piece.file != nullptr);
    OSMIA_CHECK(piece.rowCount <= piece.file->rowCount());
    OSMIA_CHECK(!piece.deletions || piece.deletions->rowCount <= piece.rowCount);
  }
}

void checkTableInvariants(const Table& table) {
  checkColumnInvariants(table);
  OSMIA_CHECK(table.location.empty() || !table.is(TableKind::Stored));
  for (const auto& [name, change] : table.partitions.changes()) {
    if (change.operation != PartitionMap::Operation::Erase) checkPartitionInvariants(change.partition, table);
  }
}

}  // namespace

void checkInvariants(const CatalogChanges& changes) {
  if (!debugChecksAreOn) return;
  for (const auto& each : changes) {
    if (const auto* create = std::get_if<change::CreateTable>(&each)) checkTableInvariants(create->table);
    if (const auto* alter = std::get_if<change::AlterTable>(&each)) checkTableInvariants(alter->after);
  }
}

}  // namespace osmia::engine
