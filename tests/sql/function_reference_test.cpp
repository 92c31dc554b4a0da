#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "core/base/ascii.h"
#include "functions/registry/function_registry.h"

namespace osmia::engine {
namespace {

constexpr const char* kPage = "docs/functions.md";
constexpr const char* kCommand = "OSMIA_WRITE_REFERENCE=1 build/tests/sql_tests --gtest_filter='FunctionReference.*'";

std::string replaced(std::string_view text, char letter, std::string_view with) {
  const std::vector<std::string_view> parts = splitText(text, letter);
  return joinText({parts.begin(), parts.end()}, with);
}

std::string asCode(std::string_view text) {
  if (text.empty()) return "an empty string";
  const std::string line = replaced(replaced(text, '\t', "  "), '\n', " ⏎ ");
  return line.find('`') == std::string::npos ? "`" + line + "`" : "`` " + line + " ``";
}

std::string entryOf(const FunctionDescription& function) {
  const bool isWord = function.name[0] >= 'a' && function.name[0] <= 'z';
  std::string entry =
      fmt::format("- **{}**", asCode(isWord ? function.name + "(" + function.parameters + ")" : function.name));
  for (const std::string& alias : function.aliases) entry += ", " + asCode(alias);
  entry += ": ";
  bool isInCode = false;
  for (const char letter : function.summary) {
    isInCode ^= letter == '`';
    if (!isInCode && (letter == '<' || letter == '*' || letter == '\\')) entry += '\\';
    entry += letter;
  }
  for (const std::string& className : function.classNames) entry += fmt::format(" Class {}.", asCode(className));
  if (!function.examples.empty())
    entry += fmt::format(" {} → {}", asCode(function.examples[0].sql), asCode(function.examples[0].result));
  return entry + "\n";
}

std::string referencePage() {
  const FunctionRegistry& registry = FunctionRegistry::builtIn();
  std::map<std::string, std::string> families;
  for (const std::string& name : registry.names()) {
    const FunctionPtr function = registry.find(name);
    if (function->description.name == name && name != "between_constants")  // The optimizer's own.
      families[function->family] += entryOf(function->description);
  }
  std::string page = fmt::format(
      "# Functions\n\n<!-- Generated from the registry: {} -->\n\n"
      "Names ignore case. Each example is what follows `SELECT`, then what it prints in UTC, with ⏎ between rows.\n"
      "`DESCRIBE FUNCTION EXTENDED name` shows more. To add your own, see [Writing "
      "functions](writing-functions.md).\n\n",
      kCommand);
  std::vector<std::string> links;
  for (const auto& family : families)
    links.push_back(fmt::format("[{}](#{})", family.first, replaced(toLowerAscii(family.first), ' ', "-")));
  page += joinText(links, " · ") + "\n";
  for (const auto& [family, entries] : families) page += fmt::format("\n## {}\n\n{}", family, entries);
  return page;
}

TEST(FunctionReference, MatchesTheRegistry) {
  const std::string page = referencePage();
  if (std::getenv("OSMIA_WRITE_REFERENCE") != nullptr) std::ofstream(kPage) << page;
  std::stringstream stored;
  stored << std::ifstream(kPage).rdbuf();
  EXPECT_TRUE(stored.str() == page) << kPage << " is stale. From the project's root, run: " << kCommand;
}

}  // namespace
}  // namespace osmia::engine
