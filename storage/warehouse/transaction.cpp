#include "storage/warehouse/transaction.h"

#include <algorithm>
#include <thread>

#include "core/io/file_operations.h"
#include "storage/catalog/invariants.h"

namespace osmia::engine {

Transaction::Transaction(Warehouse& warehouse, Waiter waiter)
    : warehouse_(warehouse), waiter_(std::move(waiter)), claims_(warehouse.newClaims()) {}

Transaction::~Transaction() {
  try {
    claims_.endTurns();
    deleteUncommittedFiles();
    if (mayHaveCommitted_) warehouse_.sweep(claims_, workId_, [&] { return pinLatest(); });
    claims_.unpinAll();
    deleteRetiredFiles();
  } catch (const SqlError&) {
    // The statement's outcome stands. What could not be deleted is left for a later one.
  }
}

std::shared_ptr<const Root> Transaction::pinLatest() {
  claims_.pinEverything();
  std::shared_ptr<const Root> root = warehouse_.latest();
  pinnedVersions_.insert(root->version);
  claims_.keepOnly(pinnedVersions_);
  if (pinnedRoots_.empty() || pinnedRoots_.back() != root) pinnedRoots_.push_back(root);
  return root;
}

const Root& Transaction::snapshot() {
  if (!snapshot_) seen_ = snapshot_ = pinLatest();
  return *snapshot_;
}

void Transaction::finishLookups() {
  hasFinishedLookups_ = true;
  pinnedVersions_.clear();
  claims_.unpinOtherTables();
}

std::vector<std::string> Transaction::databaseNames() {
  std::vector<std::string> names;
  for (const auto& [name, database] : snapshot().databases) names.push_back(name);
  return names;
}

std::vector<std::string> Transaction::namesIn(const std::string& databaseName, ObjectKind kind) {
  std::vector<std::string> names;
  const auto database = snapshot().databases.find(databaseName);
  if (database == snapshot().databases.end()) return names;
  if (kind == ObjectKind::Function) {
    for (const auto& [name, function] : database->second.functions) names.push_back(name);
    return names;
  }
  for (const auto& [name, relation] : database->second.relations) {
    if ((relation.view != nullptr) == (kind == ObjectKind::View)) names.push_back(name);
  }
  return names;
}

const DatabaseEntry* Transaction::findDatabase(const std::string& name) {
  const auto found = snapshot().databases.find(name);
  return found == snapshot().databases.end() ? nullptr : &found->second.entry;
}

std::shared_ptr<const Table> Transaction::pinnedTable(const Root& root, const ObjectName& name) {
  const RelationEntry* relation = root.findRelation(name);
  if (relation == nullptr || !relation->table) return nullptr;
  claims_.pinTable(relation->id, root.version);
  return relation->table->get();
}

std::shared_ptr<const Table> Transaction::findTable(const ObjectName& name) { return pinnedTable(snapshot(), name); }

std::shared_ptr<const Table> Transaction::findLatestTable(const ObjectName& name) {
  return pinnedTable(*pinLatest(), name);
}

const View* Transaction::findView(const ObjectName& name) {
  const RelationEntry* relation = snapshot().findRelation(name);
  return relation != nullptr && relation->view ? relation->view->get().get() : nullptr;
}

const DeclaredFunction* Transaction::findFunction(const ObjectName& name) {
  const auto database = snapshot().databases.find(name.database);
  if (database == snapshot().databases.end()) return nullptr;
  const auto function = database->second.functions.find(name.name);
  return function == database->second.functions.end() ? nullptr : &function->second;
}

std::vector<Catalog::TableFolder> Transaction::tableFolders() {
  std::vector<TableFolder> folders;
  for (const auto& [databaseName, database] : pinLatest()->databases) {
    for (const auto& [name, relation] : database.relations) {
      if (!relation.hasFolders) continue;
      const Table& table = *relation.table->get();
      folders.push_back({{databaseName, name}, table.location, table.location});
      for (const auto& partition : table.partitions.withOwnLocations())
        folders.push_back({{databaseName, name}, table.location, partition.second.location});
    }
  }
  if (hasFinishedLookups_) finishLookups();
  return folders;
}

void Transaction::takeTurns(const std::set<ObjectName>& names) {
  turns_.insert(names.begin(), names.end());
  const std::optional<ObjectName> taken = claims_.tryTakeTurns(names);
  if (!taken) return;
  // It must hold none while it waits, or two statements could wait for each other.
  claims_.endTurns();
  waiter_.waitFor(fmt::format("another statement that changes `{}`", taken->toString()),
                  [&] { return tryTakeTurns(turns_); });
}

WarehouseFile Transaction::nameNewFile(std::string_view ending) {
  if (workId_.empty()) {
    workId_ = randomFileName();
    claims_.claimWork(workId_);
    warehouse_.beginWork(workId_);
  }
  const std::string& name = *newFiles_.insert(fmt::format("{}-{}{}", workId_, fileCount_++, ending)).first;
  return {name, warehouse_.latest()->version + 1};
}

std::unique_ptr<FileLock> Transaction::lockForCommit() {
  std::unique_ptr<FileLock> lock;
  waiter_.waitFor("another commit to the warehouse", [&] { return (lock = warehouse_.tryLockForCommit()) != nullptr; });
  return lock;
}

void Transaction::prepare(const CatalogChanges& changes) {
  if (changes.empty()) return;
  snapshot();
  takeTurns(relationsChangedBy(changes, *seen_));
  applyChanges(*seen_, *pinLatest(), changes, reads_);
}

bool Transaction::isUnpinned(const RetiredFile& retired) const {
  return !claims_.isPinned(retired.relationId, retired.file.born, retired.died);
}

/// Files stay on the root's list until they are certain to be gone, which is at the next commit.
void Transaction::forgetDeletedFiles(NextRoot& next) {
  std::vector<std::string> names;
  std::erase_if(next.root.retired, [&](const RetiredFile& retired) {
    const bool isOwn = snapshot_->version < retired.died;  // It may still be reading it.
    if (isOwn || !isUnpinned(retired)) return false;
    names.push_back(retired.file.name);
    return true;
  });
  warehouse_.deleteRetired(names);
  warehouse_.syncDeletions(names);
}

void Transaction::commit(const CatalogChanges& changes) {
  checkInvariants(changes);
  if (changes.empty()) return;
  snapshot();
  takeTurns(relationsChangedBy(changes, *seen_));
  const std::unique_ptr<FileLock> lock = lockForCommit();
  NextRoot next = applyChanges(*seen_, *warehouse_.latest(), changes, reads_);
  if (!next.hasChanges) return;
  forgetDeletedFiles(next);

  std::set<std::string> committed;
  std::ranges::set_intersection(newFiles_, next.adoptedFiles, std::inserter(committed, committed.end()));
  for (const std::string& name : committed) {
    if (!warehouse_.files().info(warehouse_.pathOf(name)))
      throw SqlError("the new file `{}` was deleted before its commit", warehouse_.pathOf(name));
  }
  const auto nameManifest = [&](std::string_view ending) {
    const WarehouseFile file = nameNewFile(ending);
    committed.insert(file.name);
    return file;
  };
  const bool hasNewSegments = !committed.empty();
  mayHaveCommitted_ = isInDoubt_ = true;  // Even if publishing fails, for it may fail after the rename.
  seen_ = warehouse_.publish(std::move(next.root), nameManifest, hasNewSegments);
  isInDoubt_ = false;
  for (const std::string& name : committed) newFiles_.erase(name);
  reads_.clear();
  std::ranges::move(next.changedTables, std::back_inserter(changedTables_));
}

void Transaction::deleteUncommittedFiles() {
  if (workId_.empty()) return;
  if (isInDoubt_) {
    for (const std::string& name : filesKnownTo(*pinLatest())) newFiles_.erase(name);
  }
  for (const std::string& name : newFiles_) warehouse_.files().remove(warehouse_.pathOf(name));
  warehouse_.endWork(workId_, !newFiles_.empty());
}

/// Whoever is the last to need a file deletes it: the writer that has retired it, or a reader that began before.
void Transaction::deleteRetiredFiles() {
  if (!snapshot_ || warehouse_.latest()->version == snapshot_->version) return;
  // A commit that holds the lock for longer will delete them itself, or the next one.
  constexpr int kMostAttempts = 100;
  std::unique_ptr<FileLock> lock = warehouse_.tryLockForCommit();
  for (int attempt = 1; !lock && attempt < kMostAttempts; ++attempt) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    lock = warehouse_.tryLockForCommit();
  }
  if (!lock) return;
  std::vector<std::string> names;
  for (const std::shared_ptr<const Root> root = warehouse_.latest(); const RetiredFile& retired : root->retired) {
    if (retired.died > snapshot_->version && isUnpinned(retired)) names.push_back(retired.file.name);
  }
  lock = nullptr;
  warehouse_.deleteRetired(names);
}

}  // namespace osmia::engine
