#include "storage/warehouse/warehouse.h"

#include "storage/warehouse/paged_partitions.h"

namespace osmia::engine {

void Warehouse::holdUntilClosed(std::shared_ptr<void> held) {
  const std::lock_guard lock(heldMutex_);
  held_.push_back(std::move(held));
}

std::set<std::string> filesKnownTo(const Root& root) {
  std::set<std::string> names;
  for (const RetiredFile& retired : root.retired) names.insert(retired.file.name);
  for (const auto& [databaseName, database] : root.databases) {
    for (const auto& [name, relation] : database.relations) {
      names.insert((relation.table ? relation.table->file() : relation.view->file()).name);
      if (!relation.table) continue;
      for (WarehouseFile& file : PagedPartitions::of(*relation.table->get()).allFiles())
        names.insert(std::move(file.name));
    }
  }
  return names;
}

}  // namespace osmia::engine
