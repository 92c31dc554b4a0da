#include "core/settings/known_settings.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/base/error.h"

namespace osmia::engine {
namespace {

using enum SettingPlace;
constexpr std::string_view kAnyValue = KnownSetting::kAnyValue;
constexpr std::string_view kNoValue = KnownSetting::kNoValue;
constexpr std::string_view kTrueOrFalse = KnownSetting::kTrueOrFalse;

// One table, with a file for each subject.
constexpr KnownSetting kKnownSettings[] = {
#include "core/settings/avro.inc"
#include "core/settings/jdbc.inc"
#include "core/settings/metastore.inc"
#include "core/settings/orc.inc"
#include "core/settings/parquet.inc"
#include "core/settings/queries.inc"
#include "core/settings/stores.inc"
#include "core/settings/tables.inc"
#include "core/settings/text.inc"
};

bool fits(std::string_view pattern, std::string_view key) {
  if (!pattern.ends_with('*')) return equalsIgnoreCase(pattern, key);
  pattern.remove_suffix(1);
  return equalsIgnoreCase(pattern, key.substr(0, pattern.size()));
}

std::string_view nounFor(SettingPlace place) {
  switch (place) {
    case Session:
    case S3:
    case Hdfs:
    case Metastore: return "setting";
    case Avro:
    case Csv:
    case Json:
    case Lines:
    case Orc:
    case Parquet: return "option";
    case Jdbc: return "jdbc option";
    default: return "property";
  }
}

}  // namespace

std::string_view KnownSetting::defaultValue() const {
  if (!byDefault.empty() || honoured == kAnyValue) return byDefault;
  return honoured.substr(0, honoured.find('|'));
}

std::span<const KnownSetting> knownSettings() { return kKnownSettings; }

const KnownSetting* findKnownSetting(SettingPlace place, std::string_view key) {
  const auto* found = std::ranges::find_if(
      kKnownSettings, [&](const KnownSetting& known) { return known.place == place && fits(known.key, key); });
  return found == std::end(kKnownSettings) ? nullptr : found;
}

bool isKnownOption(std::string_view key) {
  return std::ranges::any_of(knownSettings(), [&](const KnownSetting& each) {
    return each.place != SettingPlace::Session && findKnownSetting(each.place, key) == &each;
  });
}

void checkHonoured(SettingPlace place, std::string_view key, std::string_view value) {
  const KnownSetting* known = findKnownSetting(place, key);
  if (known == nullptr || known->honoured == kAnyValue) return;
  const std::string_view name = known->key.ends_with('*') ? key : known->key;
  // The value of a key that is refused outright is not shown, as it may be a secret.
  if (known->honoured == kNoValue)
    throw SqlError(ErrorClass::UnsupportedFeature, "the {} `{}` is not supported", nounFor(place), name)
        .withHint(std::string(known->hint));

  std::vector<std::string> honoured;
  for (const std::string_view candidate : splitText(known->honoured, '|')) {
    if (candidate == value || equalsIgnoreCase(candidate, trimSpaces(value))) return;
    honoured.push_back(fmt::format("`{}`", candidate));
  }
  throw SqlError(ErrorClass::UnsupportedFeature, "the {} `{}` is not supported with the value `{}`", nounFor(place),
                 name, value)
      .withHint(known->hint.empty() ? fmt::format("It can be {}.", joinText(honoured, " or "))
                                    : std::string(known->hint));
}

void checkHonoured(SettingPlace place, const std::map<std::string, std::string>& options) {
  for (const auto& [key, value] : options) checkHonoured(place, key, value);
}

}  // namespace osmia::engine
