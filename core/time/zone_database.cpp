#include "core/time/zone_database.h"

#include <cstdlib>
#include <fstream>
#include <map>

#include "core/base/ascii.h"
#include "core/base/error.h"

namespace osmia::engine {
namespace {

/// Java knows the older names of zones, such as `PRC`, `CET` and `US/Eastern`. Debian 13 and Ubuntu 24.04 have moved
/// their files to a package that few install, but the database's source still has a line `L TARGET NAME` for each.
std::map<std::string, std::string> readLinks() {
  const char* folder = std::getenv("TZDIR");
  std::ifstream source(fmt::format("{}/tzdata.zi", folder != nullptr && *folder != 0 ? folder : "/usr/share/zoneinfo"));
  std::map<std::string, std::string> targetsByName;
  for (std::string line; std::getline(source, line);) {
    if (!line.starts_with("L ")) continue;
    if (const std::vector<std::string_view> words = splitText(line, ' '); words.size() == 3)
      targetsByName.emplace(words[2], words[1]);
  }
  return targetsByName;
}

}  // namespace

std::optional<absl::TimeZone> loadZone(const std::string& name) {
  absl::TimeZone zone;
  if (absl::LoadTimeZone(name, &zone)) return zone;
  static const std::map<std::string, std::string> kLinks = readLinks();
  if (const auto link = kLinks.find(name); link != kLinks.end() && absl::LoadTimeZone(link->second, &zone)) return zone;
  if (absl::LoadTimeZone("Europe/London", &zone)) return std::nullopt;
  throw SqlError(ErrorClass::IoError, "the time zone `{}` needs the tz database, which is not installed", name)
      .withHint("Install the package tzdata, or name its folder in TZDIR.");
}

}  // namespace osmia::engine
