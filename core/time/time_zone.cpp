#include "core/time/time_zone.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <map>
#include <mutex>
#include <vector>

#include "core/base/ascii.h"
#include "core/time/calendar.h"
#include "core/time/zone_database.h"

namespace osmia::engine {
namespace {

constexpr int64_t kSecondsPerDay = kMicrosPerDay / kMicrosPerSecond;

/// A zone of the tz database. Time around 1970 is cut into periods of six days, and a period that no change of offset
/// comes near remembers its offset, so nearly every look-up is one load.
class Region {
 public:
  explicit Region(absl::TimeZone zone) : zone_(zone), periods_(kPeriodCount) {}

  int64_t offsetAtInstant(int64_t second) const {
    const int32_t steady = steadyOffset(second);
    return steady != kChanging ? steady : zone_.At(absl::FromUnixSeconds(second)).offset;
  }

  int64_t offsetAtWallClock(int64_t second) const {
    const int32_t steady = steadyOffset(second);
    if (steady != kChanging) return steady;
    return second - absl::ToUnixSeconds(zone_.At(absl::CivilSecond() + second).pre);
  }

 private:
  static constexpr int kPeriodBits = 19;
  static constexpr int64_t kPeriodCount = 1 << 14;
  static constexpr int32_t kChanging = 1 << 20;
  static constexpr int32_t kBias = 1 << 21;  // Added to what is remembered, so that 0 means "not asked yet".

  int32_t steadyOffset(int64_t second) const {
    const int64_t period = second >> kPeriodBits;
    if (period < -kPeriodCount / 2 || period >= kPeriodCount / 2) return kChanging;
    std::atomic<int32_t>& slot = periods_[period + kPeriodCount / 2];
    int32_t known = slot.load(std::memory_order_relaxed);
    if (known == 0) {
      known = examine(period) + kBias;
      slot.store(known, std::memory_order_relaxed);
    }
    return known - kBias;
  }

  /// The margin lets one answer serve instants and wall-clock readings alike.
  int32_t examine(int64_t period) const {
    constexpr int64_t kMargin = 2 * kSecondsPerDay;
    const absl::Time begin = absl::FromUnixSeconds((period << kPeriodBits) - kMargin);
    const absl::Time end = absl::FromUnixSeconds(((period + 1) << kPeriodBits) + kMargin);
    absl::TimeZone::CivilTransition next;
    if (zone_.NextTransition(begin, &next) && zone_.At(next.to).trans <= end) return kChanging;
    return zone_.At(begin).offset;
  }

  absl::TimeZone zone_;
  mutable std::vector<std::atomic<int32_t>> periods_;
};

bool namesUtc(std::string_view name) {
  if (name.starts_with("Etc/")) name.remove_prefix(4);
  return name == "UTC" || name == "GMT" || name == "UT" || name == "Z";
}

/// Seconds east of Greenwich for `+8`, `+08`, `+0800`, `+8:00`, `+080000` or `+08:00:00`.
std::optional<int32_t> parseOffset(std::string_view text) {
  constexpr int32_t kLargestOffset = 18 * 3600;
  if (text.size() < 2 || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  const bool hasColons = text.find(':') != std::string_view::npos;
  if (!hasColons && text.size() > 2 && text.size() % 2 == 0) return std::nullopt;
  int32_t seconds = 0;
  size_t at = 1;
  for (int32_t unit = 3600; unit > 0 && at < text.size(); unit /= 60) {
    if (hasColons && at > 1 && text[at++] != ':') return std::nullopt;
    const size_t begin = at;
    int32_t value = 0;
    while (at < text.size() && at < begin + 2 && isDigit(text[at])) value = value * 10 + (text[at++] - '0');
    if (at == begin || value >= 60) return std::nullopt;
    seconds += value * unit;
  }
  if (at < text.size() || seconds > kLargestOffset) return std::nullopt;
  return text[0] == '-' ? -seconds : seconds;
}

/// `GMT+8` is called `GMT+08:00`.
std::string offsetName(std::string_view prefix, int32_t offset) {
  if (offset == 0) return std::string(prefix.empty() ? "Z" : prefix);
  const int32_t size = std::abs(offset);
  std::string name = fmt::format("{}{}{:02}:{:02}", prefix, offset < 0 ? '-' : '+', size / 3600, size / 60 % 60);
  return size % 60 == 0 ? name : fmt::format("{}:{:02}", name, size % 60);
}

/// Java's three-letter names.
std::string_view expandShortName(std::string_view name) {
  static constexpr std::pair<std::string_view, std::string_view> kShortNames[] = {
      {"ACT", "Australia/Darwin"},
      {"AET", "Australia/Sydney"},
      {"AGT", "America/Argentina/Buenos_Aires"},
      {"ART", "Africa/Cairo"},
      {"AST", "America/Anchorage"},
      {"BET", "America/Sao_Paulo"},
      {"BST", "Asia/Dhaka"},
      {"CAT", "Africa/Harare"},
      {"CNT", "America/St_Johns"},
      {"CST", "America/Chicago"},
      {"CTT", "Asia/Shanghai"},
      {"EAT", "Africa/Addis_Ababa"},
      {"ECT", "Europe/Paris"},
      {"EST", "-05:00"},
      {"HST", "-10:00"},
      {"IET", "America/Indiana/Indianapolis"},
      {"IST", "Asia/Kolkata"},
      {"JST", "Asia/Tokyo"},
      {"MIT", "Pacific/Apia"},
      {"MST", "-07:00"},
      {"NET", "Asia/Yerevan"},
      {"NST", "Pacific/Auckland"},
      {"PLT", "Asia/Karachi"},
      {"PNT", "America/Phoenix"},
      {"PRT", "America/Puerto_Rico"},
      {"PST", "America/Los_Angeles"},
      {"SST", "Pacific/Guadalcanal"},
      {"VST", "Asia/Ho_Chi_Minh"}};
  for (const auto& [shortName, fullName] : kShortNames) {
    if (shortName == name) return fullName;
  }
  return name;
}

/// Abseil would also open any path that it is given.
bool isRegionName(std::string_view name) {
  constexpr size_t kLongestName = 64;
  if (name.empty() || name.size() > kLongestName || name[0] < 'A' || name[0] > 'Z') return false;
  return std::ranges::all_of(
      name, [](char c) { return isLetter(c) || isDigit(c) || c == '/' || c == '_' || c == '-' || c == '+'; });
}

std::string localZoneName() {
  std::string name;
  if (const char* variable = std::getenv("TZ")) {
    name = variable + (variable[0] == ':' ? 1 : 0);
    if (name.empty()) return "UTC";
  } else {
    name.resize(PATH_MAX);
    name.resize(std::max<ssize_t>(readlink("/etc/localtime", name.data(), name.size()), 0));
    if (name.empty()) return "localtime";
  }
  constexpr std::string_view kFolder = "zoneinfo/";
  const size_t folder = name.find(kFolder);
  return folder == std::string::npos ? name : name.substr(folder + kFolder.size());
}

}  // namespace

struct TimeZone::Rules {
  Rules(std::string zoneName, std::optional<int32_t> offset) : name(std::move(zoneName)), fixedOffset(offset) {}

  /// Reading a zone's file takes a millisecond, so the machine's zone waits until a statement needs it.
  const Region& region() const {
    if (isLoaded.load(std::memory_order_acquire)) return *loaded;
    const absl::TimeZone machines = absl::LocalTimeZone();
    // Abseil gives UTC for a zone whose file it does not find.
    load(machines == absl::UTCTimeZone() && isRegionName(name) ? loadZone(name).value_or(machines) : machines);
    return *loaded;
  }

  void load(absl::TimeZone zone) const {
    const std::lock_guard lock(loading);
    if (!loaded) loaded.emplace(zone);
    isLoaded.store(true, std::memory_order_release);
  }

  std::string name;
  std::optional<int32_t> fixedOffset;
  mutable std::optional<Region> loaded;
  mutable std::atomic<bool> isLoaded = false;
  /// Guards the setting of `loaded`. Once isLoaded is true, it is read without the lock.
  mutable std::mutex loading;
};

TimeZone TimeZone::local() {
  static const TimeZone kLocal = [] {
    const std::string name = localZoneName();
    TimeZone zone;
    if (!namesUtc(name)) zone.rules_ = std::make_shared<Rules>(name, std::nullopt);
    return zone;
  }();
  return kLocal;
}

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  TimeZone zone;
  if (name == "UTC") return zone;
  name = expandShortName(name);
  if (namesUtc(name)) {
    zone.rules_ = std::make_shared<Rules>(std::string(name), 0);
    return zone;
  }
  const std::string_view prefix = name.substr(0, name.find_first_of("+-"));
  if (prefix.empty() || prefix == "UTC" || prefix == "GMT" || prefix == "UT") {
    const std::optional<int32_t> offset = parseOffset(name.substr(prefix.size()));
    if (!offset) return std::nullopt;
    zone.rules_ = std::make_shared<Rules>(offsetName(prefix, *offset), offset);
    return zone;
  }
  if (!isRegionName(name)) return std::nullopt;

  static std::mutex mutex;  // Guards `regions`.
  static std::map<std::string, std::shared_ptr<const Rules>, std::less<>> regions;
  const std::lock_guard lock(mutex);
  auto found = regions.find(name);
  if (found == regions.end()) {
    const std::optional<absl::TimeZone> region = loadZone(std::string(name));
    if (!region) return std::nullopt;
    found = regions.emplace(name, std::make_shared<Rules>(std::string(name), std::nullopt)).first;
    found->second->load(*region);
  }
  zone.rules_ = found->second;
  return zone;
}

std::string TimeZone::name() const { return rules_ ? rules_->name : "UTC"; }

int64_t TimeZone::toWallClock(int64_t instant) const {
  if (!rules_) return instant;
  if (rules_->fixedOffset) return instant + *rules_->fixedOffset * kMicrosPerSecond;
  return instant + rules_->region().offsetAtInstant(floorDivide(instant, kMicrosPerSecond)) * kMicrosPerSecond;
}

int64_t TimeZone::toInstant(int64_t wallClock) const {
  if (!rules_) return wallClock;
  if (rules_->fixedOffset) return wallClock - *rules_->fixedOffset * kMicrosPerSecond;
  return wallClock - rules_->region().offsetAtWallClock(floorDivide(wallClock, kMicrosPerSecond)) * kMicrosPerSecond;
}

}  // namespace osmia::engine
