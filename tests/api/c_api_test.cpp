#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "osmia/c.h"

namespace {

using Texts = std::vector<std::string>;

Texts allFound(decltype(&osmia_find_token) find, const std::string& text) {
  Texts found;
  osmia_range range{};
  while (find(text.data(), text.size(), range.end, &range) == OSMIA_OK && range.begin < range.end)
    found.push_back(text.substr(range.begin, range.end - range.begin));
  return found;
}

/// What the function gives, or else its error.
template <typename Function, typename... Arguments>
std::string textFrom(Function function, Arguments... arguments) {
  const char* text = nullptr;
  return function(arguments..., &text) == OSMIA_OK ? text : osmia_last_error();
}

TEST(CApi, TakesScriptsApart) {
  EXPECT_EQ(allFound(osmia_find_statement, "# a;\nSELECT ';';; -- b;\nSELECT 2"), (Texts{"SELECT ';'", "SELECT 2"}));
  EXPECT_EQ(allFound(osmia_find_token, "SET t.`a b`<=>/* c */1.5e3 r'\\'"),
            (Texts{"SET", "t", ".", "`a b`", "<=>", "1.5e3", "r'\\'"}));
  EXPECT_EQ(textFrom(osmia_unquote, textFrom(osmia_quote_string, "it's\t${x}").c_str()), "it's\t${x}");
  EXPECT_EQ(textFrom(osmia_unquote, textFrom(osmia_quote_name, "a`b").c_str()), "a`b");
  EXPECT_EQ(textFrom(osmia_unquote, "rank"), "rank");
  EXPECT_EQ(textFrom(osmia_unquote, "x'00'"), "x'00'");
}

TEST(CApi, AppliesASessionsVariablesAndPaths) {
  osmia_connection* connection = nullptr;
  ASSERT_EQ(osmia_connect(nullptr, 1, nullptr, &connection), OSMIA_OK);
  const std::unique_ptr<osmia_connection, void (*)(osmia_connection*)> closing(connection, osmia_disconnect);
  osmia_set(connection, "hivevar:day", "7");
  osmia_set(connection, "osmia.hdfs.root", "/data");
  EXPECT_EQ(textFrom(osmia_expand_variables, connection, "NOT OURS ${day}"), "NOT OURS 7");
  EXPECT_EQ(textFrom(osmia_expand_variables, connection, "SELECT '${hour}'"), "SELECT '${hour}'");
  EXPECT_TRUE(textFrom(osmia_expand_variables, connection, "INSERT INTO t VALUES ('${hour}')")
                  .starts_with("variable `${hour}` is not set"));
  EXPECT_EQ(textFrom(osmia_resolve_path, connection, "hdfs://any/a/../b", 0), "file:/data/b");
  EXPECT_EQ(textFrom(osmia_resolve_path, connection, "/b", 1), "file:/b");
}

}  // namespace
