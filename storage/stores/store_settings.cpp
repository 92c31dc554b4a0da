#include "storage/stores/store_settings.h"

#include <charconv>
#include <cstdlib>

#include "core/base/ascii.h"

namespace osmia::engine {
namespace {

using Units = std::initializer_list<std::pair<std::string_view, uint64_t>>;

std::optional<uint64_t> parseQuantity(std::string_view text, Units units, uint64_t largest) {
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc()) return std::nullopt;
  for (const auto& [name, factor] : units) {
    if (equalsIgnoreCase(name, {end, text.end()}) && count <= largest / factor) return count * factor;
  }
  return std::nullopt;
}

}  // namespace

std::string environmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : std::string(trimSpaces(value));
}

std::optional<std::string> StoreSettings::bucketsOwn(std::string_view key) const {
  constexpr std::string_view kPrefix = "fs.s3a.";
  if (bucket_.empty() || !key.starts_with(kPrefix)) return std::nullopt;
  return context_.setting(fmt::format("{}bucket.{}.{}", kPrefix, bucket_, key.substr(kPrefix.size())));
}

std::string StoreSettings::text(std::string_view key) const {
  return std::string(trimSpaces(bucketsOwn(key).value_or(context_.setting(key).value_or(""))));
}

std::string StoreSettings::text(std::string_view key, std::string_view oldKey) const {
  const bool hasOnlyOld = !bucketsOwn(key) && (bucketsOwn(oldKey) || text(key).empty());
  return text(hasOnlyOld ? oldKey : key);
}

std::vector<std::string> StoreSettings::list(std::string_view key) const {
  const std::string value = text(key);
  std::vector<std::string> entries;
  for (const std::string_view entry : splitText(value, ',')) {
    if (!trimSpaces(entry).empty()) entries.emplace_back(trimSpaces(entry));
  }
  return entries;
}

bool StoreSettings::flag(std::string_view key, bool byDefault) const {
  const std::string value = toLowerAscii(text(key));
  if (value.empty()) return byDefault;
  if (value != "true" && value != "false")
    throw SqlError(ErrorClass::InvalidConfValue, "`{}` must be true or false, not `{}`", key, value);
  return value == "true";
}

uint64_t StoreSettings::number(std::string_view key, uint64_t byDefault) const {
  const std::string value = text(key);
  if (value.empty()) return byDefault;
  const std::optional<uint64_t> parsed =
      parseQuantity(value, {{"", 1}, {"k", 1 << 10}, {"m", 1 << 20}, {"g", 1 << 30}, {"t", 1ULL << 40}}, INT64_MAX);
  if (!parsed)
    throw SqlError(ErrorClass::InvalidConfValue, "`{}` must be a number, such as 5 or 64M, not `{}`", key, value);
  return *parsed;
}

std::chrono::milliseconds StoreSettings::duration(std::string_view key, std::chrono::milliseconds byDefault) const {
  const std::string value = text(key);
  if (value.empty()) return byDefault;
  const std::optional<uint64_t> parsed = parseQuantity(
      value, {{"", 1}, {"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}, {"d", 86'400'000}}, INT32_MAX);
  if (!parsed)
    throw SqlError(ErrorClass::InvalidConfValue, "`{}` must be a duration, such as 500ms or 30s, not `{}`", key, value);
  return *parsed == 0 ? byDefault : std::chrono::milliseconds(*parsed);
}

void StoreSettings::checkAllHonoured(SettingPlace place) const {
  for (const KnownSetting& known : knownSettings()) {
    const std::string value = known.place == place ? text(known.key) : "";
    if (!value.empty()) checkHonoured(place, known.key, value);
  }
}

}  // namespace osmia::engine
