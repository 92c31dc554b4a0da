#include "core/json/json_options.h"

#include "core/base/ascii.h"
#include "core/base/error.h"

namespace osmia::engine {
namespace {

JsonMode modeNamed(std::string_view name) {
  if (equalsIgnoreCase(name, "PERMISSIVE")) return JsonMode::Permissive;
  if (equalsIgnoreCase(name, "DROPMALFORMED")) return JsonMode::DropMalformed;
  if (equalsIgnoreCase(name, "FAILFAST")) return JsonMode::FailFast;
  throw SqlError("the option `mode` must be PERMISSIVE, DROPMALFORMED or FAILFAST, not `{}`", name);
}

TimeZone zoneNamed(std::string_view name) {
  if (const std::optional<TimeZone> zone = TimeZone::find(name)) return *zone;
  throw SqlError("the option `timeZone` must be a time zone such as Asia/Shanghai, not `{}`", name);
}

}  // namespace

JsonOptions readJsonOptions(const std::map<std::string, std::string>& named, const TimeZone& sessionZone) {
  const auto find = [&](std::string_view name) {
    const auto found = named.find(toLowerAscii(name));
    return found == named.end() ? nullptr : &found->second;
  };
  JsonOptions options{.zone = sessionZone};
  const std::pair<std::string_view, bool&> flags[] = {
      {"allowSingleQuotes", options.syntax.allowsSingleQuotes},
      {"allowUnquotedControlChars", options.syntax.allowsControlCharacters},
      {"allowNonNumericNumbers", options.syntax.allowsNonNumericNumbers},
      {"allowNumericLeadingZeros", options.syntax.allowsLeadingZeros},
      {"allowBackslashEscapingAnyCharacter", options.syntax.allowsAnyEscape},
      {"allowUnquotedFieldNames", options.syntax.allowsUnquotedKeys},
      {"allowComments", options.syntax.allowsComments},
      {"primitivesAsString", options.infersOnlyStrings},
      {"prefersDecimal", options.prefersDecimal},
      {"dropFieldIfAllNull", options.dropsAllNullFields},
      {"ignoreNullFields", options.omitsNullFields},
      {"pretty", options.isPretty},
  };
  for (const auto& [name, flag] : flags) {
    const std::string* value = find(name);
    if (value == nullptr) continue;
    flag = equalsIgnoreCase(*value, "true");
    if (!flag && !equalsIgnoreCase(*value, "false")) {
      throw SqlError("the option `{}` must be true or false, not `{}`", name, *value);
    }
  }
  if (const std::string* value = find("mode")) options.mode = modeNamed(*value);
  if (const std::string* value = find("timeZone")) options.zone = zoneNamed(*value);
  if (const std::string* value = find("dateFormat")) options.datePattern.emplace(*value);
  if (const std::string* value = find("timestampFormat")) options.timestampPattern.emplace(*value);
  if (const std::string* value = find("columnNameOfCorruptRecord")) options.corruptRecordField = *value;
  return options;
}

}  // namespace osmia::engine
