#pragma once

#include <set>

#include "storage/catalog/catalog.h"
#include "storage/warehouse/range_locks.h"

namespace osmia::engine {

/// What one statement tells all others that use a warehouse, in any process, by locks that end when it does:
///
/// - A *pin* says that it reads a version of one table, or of any, so the files of that version must stay.
/// - A *turn* gives it alone the right to commit changes to the table or view of some name.
/// - A *work* claim says that the files whose names start with its id are still being written.
class Claims {
 public:
  explicit Claims(std::unique_ptr<RangeLocks> locks) : locks_(std::move(locks)) {}

  /// Pins every version of every table. The statement then reads the root, and keeps just the version that it got.
  void pinEverything();
  void keepOnly(const std::set<uint64_t>& versions);
  void pinTable(uint64_t tableId, uint64_t version);
  /// Leaves only the pins of single tables.
  void unpinOtherTables();
  void unpinAll();
  /// Whether another statement reads a version of the table from `born` up to, but without, `died`.
  bool isPinned(uint64_t tableId, uint64_t born, uint64_t died) const;

  /// Takes all of the turns or none. Returns a name whose turn is taken, if there is one.
  std::optional<ObjectName> tryTakeTurns(const std::set<ObjectName>& names);
  void endTurns();

  void claimWork(std::string_view workId);
  bool isAtWork(std::string_view workId) const;

 private:
  std::unique_ptr<RangeLocks> locks_;
  std::set<uint64_t> turns_;
};

}  // namespace osmia::engine
