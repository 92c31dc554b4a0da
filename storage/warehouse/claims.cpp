#include "storage/warehouse/claims.h"

#include <algorithm>

#include "core/base/hash.h"

namespace osmia::engine {
namespace {

// The numbers that are locked. Pins come first, in lanes with a number for each version: lane 0 for any table, and the
// others for single ones. Tables that share a lane only keep each other's files a little longer.
constexpr uint64_t kVersionsPerLane = uint64_t{1} << 40;
constexpr uint64_t kLaneCount = uint64_t{1} << 22;
constexpr uint64_t kFirstTurn = kLaneCount * kVersionsPerLane;
constexpr uint64_t kHashCount = uint64_t{1} << 60;
constexpr uint64_t kFirstWork = kFirstTurn + kHashCount;

uint64_t laneOf(uint64_t tableId) { return (1 + tableId % (kLaneCount - 1)) * kVersionsPerLane; }
uint64_t turnOf(const ObjectName& name) {
  return kFirstTurn + hashBytes(name.database + '\0' + name.name) % kHashCount;
}
uint64_t workOf(std::string_view workId) { return kFirstWork + hashBytes(workId) % kHashCount; }

}  // namespace

void Claims::pinEverything() { locks_->lock(0, kVersionsPerLane); }

void Claims::keepOnly(const std::set<uint64_t>& versions) {
  uint64_t begin = 0;
  for (const uint64_t version : versions) {
    if (begin < version) locks_->unlock(begin, version);
    begin = version + 1;
  }
  locks_->unlock(begin, kVersionsPerLane);
}

void Claims::pinTable(uint64_t tableId, uint64_t version) {
  locks_->lock(laneOf(tableId) + version, laneOf(tableId) + version + 1);
}

void Claims::unpinOtherTables() { locks_->unlock(0, kVersionsPerLane); }

void Claims::unpinAll() { locks_->unlock(0, kFirstTurn); }

/// A reader pins its tables before it unpins the others, so asking in the opposite order cannot miss it.
bool Claims::isPinned(uint64_t tableId, uint64_t born, uint64_t died) const {
  if (born >= died) return false;
  return locks_->isLockedByOthers(born, died) ||
         locks_->isLockedByOthers(laneOf(tableId) + born, laneOf(tableId) + died);
}

/// The locks are shared, so a statement first takes them, and then steps back if it is not alone. Of two that meet, at
/// least one sees the other.
std::optional<ObjectName> Claims::tryTakeTurns(const std::set<ObjectName>& names) {
  std::vector<uint64_t> taken;
  for (const ObjectName& name : names) {
    const uint64_t turn = turnOf(name);
    if (turns_.contains(turn)) continue;
    const bool looksFree = !locks_->isLockedByOthers(turn, turn + 1);
    if (looksFree) locks_->lock(taken.emplace_back(turn), turn + 1);
    if (looksFree && !locks_->isLockedByOthers(turn, turn + 1)) continue;
    for (const uint64_t each : taken) locks_->unlock(each, each + 1);
    return name;
  }
  turns_.insert(taken.begin(), taken.end());
  return std::nullopt;
}

void Claims::endTurns() {
  locks_->unlock(kFirstTurn, kFirstWork);
  turns_.clear();
}

void Claims::claimWork(std::string_view workId) { locks_->lock(workOf(workId), workOf(workId) + 1); }

bool Claims::isAtWork(std::string_view workId) const {
  return locks_->isLockedByOthers(workOf(workId), workOf(workId) + 1);
}

}  // namespace osmia::engine
