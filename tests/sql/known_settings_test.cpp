#include "core/settings/known_settings.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "core/base/ascii.h"
#include "core/base/error.h"

namespace osmia::engine {
namespace {

constexpr const char* kSettingsPage = "docs/settings.md";
constexpr std::string_view kStartOfList = "<!-- The rest is generated";
constexpr std::string_view kWriteSettings =
    "OSMIA_WRITE_REFERENCE=1 build/tests/sql_tests --gtest_filter='KnownSettings.*'";

/// The honoured values in code quotes, with the default first.
std::string quotedValues(const KnownSetting& known) {
  std::vector<std::string> quoted{fmt::format("`{}`", known.defaultValue())};
  for (const std::string_view value : splitText(known.honoured, '|')) {
    if (!equalsIgnoreCase(value, known.defaultValue())) quoted.push_back(fmt::format("`{}`", value));
  }
  return joinText(quoted, ", ");
}

std::string listOfSettings() {
  std::set<std::string> choices;
  std::set<std::string> fixed;
  for (const KnownSetting& known : knownSettings()) {
    if (known.place != SettingPlace::Session) continue;
    if (known.honoured == KnownSetting::kAnyValue) {
      choices.insert(fmt::format("| `{}` | any |\n", known.key));
    } else if (known.honoured == KnownSetting::kNoValue) {
      fixed.insert(fmt::format("| `{}` | none |\n", known.key));
    } else {
      std::set<std::string>& rows = known.honoured.find('|') == std::string_view::npos ? fixed : choices;
      rows.insert(fmt::format("| `{}` | {} |\n", known.key, quotedValues(known)));
    }
  }
  std::string list = fmt::format("{}: {} -->\n", kStartOfList, kWriteSettings);
  list += "\n## Settings with a choice of values\n\n| Key | Values |\n|---|---|\n";
  for (const std::string& row : choices) list += row;
  list += "\n## Settings that cannot be changed\n\n| Key | The value that is accepted |\n|---|---|\n";
  for (const std::string& row : fixed) list += row;
  return list;
}

TEST(KnownSettings, EveryDefaultIsHonoured) {
  for (const KnownSetting& known : knownSettings()) {
    if (known.honoured == KnownSetting::kNoValue) {
      EXPECT_EQ(known.byDefault, "") << known.key;
    } else {
      EXPECT_NO_THROW(checkHonoured(known.place, known.key, known.defaultValue())) << known.key;
    }
  }
}

TEST(KnownSettings, NoRowIsShadowedByAnEarlierOne) {
  for (const KnownSetting& known : knownSettings())
    EXPECT_EQ(findKnownSetting(known.place, known.key), &known) << known.key;
}

TEST(KnownSettings, TheManualListsThem) {
  std::stringstream stored;
  stored << std::ifstream(kSettingsPage).rdbuf();
  const std::string page = stored.str().substr(0, stored.str().find(kStartOfList)) + listOfSettings();
  if (std::getenv("OSMIA_WRITE_REFERENCE") != nullptr) {
    std::ofstream(kSettingsPage) << page;
  } else {
    EXPECT_TRUE(stored.str() == page) << kSettingsPage << " is stale. From the project's root, run: " << kWriteSettings;
  }
}

}  // namespace
}  // namespace osmia::engine
