#include "storage/formats/json_serde.h"

#include <cmath>

#include "core/base/ascii.h"
#include "core/text/parse_value.h"
#include "core/time/calendar.h"
#include "storage/formats/text/format_options.h"
#include "storage/formats/text/time_patterns.h"

namespace osmia::engine {
namespace {

/// OpenX takes a number for seconds since 1970, or for milliseconds if it is whole and too long to be recent seconds.
std::optional<int64_t> readEpochTime(std::string_view text) {
  constexpr size_t kShortestMilliseconds = 13;
  constexpr int64_t kMostMilliseconds = INT64_MAX / kMicrosPerMilli;
  const std::optional<double> number = parseDouble(text);
  if (!number) return std::nullopt;
  const bool isMilliseconds = text.find('.') == std::string_view::npos && text.size() >= kShortestMilliseconds;
  const double milliseconds =
      isMilliseconds ? *number : *number * (kMicrosPerSecond / static_cast<double>(kMicrosPerMilli));
  if (!(std::abs(milliseconds) < static_cast<double>(kMostMilliseconds))) return std::nullopt;
  return static_cast<int64_t>(milliseconds) * kMicrosPerMilli;
}

void applyOpenXProperties(JsonOptions& options, const FormatSpec& spec) {
  constexpr std::string_view kMapping = "mapping.";
  const FormatOptions properties(spec);
  JsonKeyRules& keys = options.keys;
  // It ignores case by lowering every key as it parses, those of maps too.
  keys.ignoresCase = keys.lowersMapKeys = properties.flag("case.insensitive", true);
  keys.readsDotsAsUnderscores = properties.flag("dots.in.keys", false);
  for (const auto& [property, key] : spec.options) {
    if (!property.starts_with(kMapping)) continue;
    keys.keyOfField[property.substr(kMapping.size())] = keys.ignoresCase ? toLowerAscii(key) : key;
  }
  options.omitsNullFields = !properties.flag("explicit.null", false);
  options.readTimestamp = readEpochTime;
}

}  // namespace

void applySerDeProperties(JsonOptions& options, const FormatSpec& spec) {
  const FormatOptions properties(spec);
  options.followsHive = true;
  options.keys.ignoresCase = true;
  options.omitsNullFields = false;
  options.isBinaryBase64 = equalsIgnoreCase(trimSpaces(properties.text("json.binary.format").value_or("")), "base64");
  if (spec.name.starts_with("org.openx.")) applyOpenXProperties(options, spec);
  if (!properties.flag("ignore.malformed.json", true)) options.mode = JsonMode::FailFast;
  if (const std::optional<std::string> patterns = properties.text("timestamp.formats")) {
    options.readTimestamp = makeHiveTimestampReader(*patterns, options.zone);
  }
}

}  // namespace osmia::engine
