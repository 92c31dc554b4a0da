#include "storage/formats/given_options.h"

#include <algorithm>

#include "core/base/ascii.h"

namespace osmia::engine {

Given givenOption(const FormatSpec& spec, const std::string& key) {
  const auto found = spec.options.find(key);
  if (found == spec.options.end()) return std::nullopt;
  return toLowerAscii(trimSpaces(found->second));
}

Given givenSetting(const StatementContext& context, std::string_view key) {
  if (!context.setting(key)) return std::nullopt;
  return toLowerAscii(context.settingOrDefault(key));
}

Given givenProperty(const FormatSpec& spec, const StatementContext& context, const std::string& key) {
  return firstGiven({givenOption(spec, key), givenSetting(context, key)});
}

Given firstGiven(std::initializer_list<Given> choices) {
  const auto* first = std::ranges::find_if(choices, &Given::has_value);
  return first == choices.end() ? std::nullopt : *first;
}

}  // namespace osmia::engine
