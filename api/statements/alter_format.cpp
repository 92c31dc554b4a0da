// SET FILEFORMAT, SERDE, SERDEPROPERTIES and TBLPROPERTIES. As in Hive, a partition keeps the SerDe that it was made
// with, and the properties that it had of that. All else it takes from its table.

#include <algorithm>

#include "api/statements/alterations.h"
#include "core/settings/known_settings.h"
#include "storage/formats/containers.h"

namespace osmia::engine {
namespace {

bool namesFormat(const ast::ChangeStorage& change) { return !change.set.serde.empty() || !change.set.storedAs.empty(); }

FormatSpec changedFormat(FormatSpec format, const ast::ChangeStorage& change) {
  setHiveFormat(format, change.set.serde, change.set.storedAs);
  for (const auto& [key, value] : change.set.properties) {
    if (key != "comment") format.options[key] = value;
  }
  for (const auto& property : change.unset) format.options.erase(property.first);
  return format;
}

/// What a change of its table makes of a partition's format.
FormatSpec formatBesideChange(FormatSpec format, const ast::ChangeStorage& change) {
  if (change.isOfTableProperties) return changedFormat(std::move(format), change);
  format.options.insert(change.set.properties.begin(), change.set.properties.end());
  return format;
}

bool concernsFiles(const ast::ChangeStorage& change) {
  const auto isKnown = [](const auto& property) { return isKnownOption(property.first); };
  return namesFormat(change) || std::ranges::any_of(change.set.properties, isKnown) ||
         std::ranges::any_of(change.unset, isKnown);
}

bool partitionsKeepSerDe(const Table& table) { return table.partitionColumnCount > 0 && !table.format.isSparkSource; }

/// Records in a partition what sets its format apart from its table's.
void giveFormat(const std::string& name, Partition partition, FormatSpec format, Table& table) {
  const std::string container = containerOf(format);
  std::erase_if(format.options, [&](const auto& option) {
    const auto shared = table.format.options.find(option.first);
    return shared != table.format.options.end() && shared->second == option.second;
  });
  const bool isOwn = format.name != table.format.name || container != containerOf(table.format) ||
                     format.isSparkSource != table.format.isSparkSource || !format.options.empty();
  if (!isOwn && !partition.format) return;
  if (format.name.ends_with("serde")) format.options[kContainerOption] = container;  // Whatever the table's becomes.
  partition.format = isOwn ? std::make_shared<const FormatSpec>(std::move(format)) : nullptr;
  table.partitions.replace(name, std::move(partition));
}

}  // namespace

void apply(const ast::ChangeStorage& change, const Alteration& alteration) {
  const auto& [table, statement, address, scope] = alteration;
  if (change.set.location) return setLocation(*change.set.location, alteration);
  if (!statement.partition.empty()) {
    if (!table.is(TableKind::Folder) || !concernsFiles(change)) return;
    const auto [name, partition] = existingPartition(alteration);
    for (const auto& [key, written] : change.set.writtenKeys)
      table.optionOrigins.try_emplace(key, OptionOrigin{written.text});
    const FormatSpec format = changedFormat(table.formatOf(partition), change);
    makeFileFormat(format, scope.context());  // It refuses what cannot be read.
    return giveFormat(name, partition, format, table);
  }
  const Table before = table;
  table.format = changedFormat(before.format, change);
  if (change.set.properties.contains("comment")) table.comment = change.set.properties.at("comment");
  applyProperties(table, change.set, scope.context());
  if (!table.is(TableKind::Folder) || !partitionsKeepSerDe(before) || change.isOfTableProperties ||
      !concernsFiles(change)) {
    return;
  }
  for (const auto& [name, partition] : TableFolders(before, scope.folders(), scope.context()).partitions())
    giveFormat(name, partition, formatBesideChange(before.formatOf(partition), change), table);
}

std::optional<Rereading> rereadingInNewFormat(const ast::ChangeStorage& change, const Alteration& alteration,
                                              const Table& before) {
  if (!concernsFiles(change)) return std::nullopt;
  Rereading how;
  if (!alteration.statement.partition.empty()) how.partition = existingPartition(alteration).first;
  const auto follow = !how.partition && partitionsKeepSerDe(before) ? formatBesideChange : changedFormat;
  how.formatOf = [follow, &change](const FormatSpec& format) { return follow(format, change); };
  return how;
}

}  // namespace osmia::engine
