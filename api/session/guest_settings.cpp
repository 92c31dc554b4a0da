#include "api/session/guest_settings.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"
#include "core/settings/secret_keys.h"
#include "parser/passwords.h"
#include "storage/table/paths.h"
#include "storage/warehouse/warehouse.h"

namespace osmia::engine {

Guest::Rights rightsOf(const GuestOptions& guest, const std::string& warehouse, const StatementContext& owners) {
  // A process shows its environment and its memory under /proc.
  Guest::Rights rights{.name = guest.name, .isReadOnly = guest.isReadOnly, .hidden = {"/proc"}};
  for (const std::string& given : guest.allowedPaths) {
    const std::string folder = resolveDeclaredPath(given, !isRemotePath(given), owners);
    if (!isRemotePath(given) && !FileSystem::local().info(folder))
      throw SqlError(ErrorClass::PathNotFound, "the allowed path `{}` does not exist", given);
    rights.allowed.push_back(realPathOf(folder));
  }
  for (const std::string& path : guest.hiddenPaths) rights.hidden.push_back(realPathOf(absolutePathOf(path)));
  rights.hidden.push_back(realPathOf(absolutePathOf(Warehouse::transientHome())));
  if (!warehouse.empty()) rights.hidden.push_back(realPathOf(absolutePathOf(warehouse)));
  return rights;
}

bool isOwnersToSet(std::string_view key) {
  constexpr std::string_view kOwnersFamilies[] = {"osmia.",          "fs.",        "dfs.",   "hadoop.",
                                                  "hive.metastore.", "metastore.", "system:"};
  constexpr std::string_view kOnlyAboutAnswers[] = {"osmia.dialect", "osmia.dialect.epochzone", "osmia.dump.timezone",
                                                    "osmia.optimizer.disable", "osmia.script.encoding"};
  const std::string lower = toLowerAscii(key);
  if (std::ranges::count(kOnlyAboutAnswers, lower) > 0) return false;
  return lower.ends_with(".warehouse.dir") ||
         std::ranges::any_of(kOwnersFamilies, [&](std::string_view family) { return lower.starts_with(family); });
}

void checkSizeOfGuestsSettings(const Settings& settings) {
  constexpr size_t kMostBytes = 1 << 20;
  constexpr size_t kBytesPerEntry = 100;
  size_t bytes = 0;
  for (const auto& [key, value] : settings) bytes += key.size() + value.size() + kBytesPerEntry;
  if (bytes > kMostBytes)
    throw SqlError(ErrorClass::LimitExceeded, "this connection's settings may take {} MB in all", kMostBytes >> 20);
}

bool holdsSecret(std::string_view key, std::string_view value) {
  return isSecretKey(key) || hidePasswords(value) != value;
}

}  // namespace osmia::engine
