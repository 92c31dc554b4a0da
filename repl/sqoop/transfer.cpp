#include "repl/sqoop/transfer.h"

#include <fmt/core.h>

#include <filesystem>

#include "osmia/sql_text.h"
#include "repl/output/output.h"
#include "repl/signals.h"

namespace osmia::repl {
namespace {

/// Leaves out the lines from `at` to the caret.
std::string withoutPlace(std::string_view message) {
  const size_t place = message.find("\n  at ");
  if (place == std::string_view::npos) return std::string(message);
  const size_t hint = message.find('\n', message.find('^', message.rfind(" | ")));
  return std::string(message.substr(0, place)).append(message.substr(std::min(hint, message.size())));
}

}  // namespace

std::optional<HivePath> HivePath::parse(std::string_view path) {
  constexpr std::string_view kRoot = "/user/hive/warehouse/";
  if (const size_t scheme = path.find("://"); scheme != std::string_view::npos)
    path.remove_prefix(std::min(path.find('/', scheme + 3), path.size()));
  if (!path.starts_with(kRoot)) return std::nullopt;
  HivePath found;
  std::string database = "default";
  for (const std::filesystem::path& step : std::filesystem::path(path.substr(kRoot.size()))) {
    const std::string name = step.string();
    if (name.empty() || name == "*") continue;
    if (found.tableSql.empty() && name.ends_with(".db")) {
      database = step.stem().string();
    } else if (found.tableSql.empty()) {
      found.tableSql = quoteName(database) + "." + quoteName(name);
    } else if (const size_t equals = name.find('='); equals != std::string::npos) {
      found.partition.emplace_back(name.substr(0, equals), name.substr(equals + 1));
    } else if (name != "000000_0" && !name.ends_with('*')) {  // Hive's name for a table's only file.
      throw Error(fmt::format("`{}` names a file of a table; name the table's folder, or a partition's", path));
    }
  }
  return found.tableSql.empty() ? std::nullopt : std::optional(found);
}

Result Transfer::run(const std::string& sql) const try {
  throwIfInterrupted();
  Result result = connection_.execute(sql);
  for (const std::string& warning : result.warnings()) printWarning(warning);
  return result;
} catch (const CancelledError&) {
  throw;
} catch (const Error& error) {
  throw Error(withoutPlace(error.what()));
}

std::vector<Field> Transfer::columnsOf(const std::string& relationSql) const {
  return run("SELECT * FROM " + relationSql + " LIMIT 0").columns();
}

void Transfer::declare(const std::string& columnsSql, const std::string& optionsSql) const {
  run(fmt::format("CREATE OR REPLACE TEMPORARY VIEW mysql_table {} USING jdbc OPTIONS (url {}{}, {})", columnsSql,
                  quoteString(flags.required("connect")),
                  flags.has("username") ? ", user " + quoteString(flags.value("username")) : "", optionsSql));
}

std::vector<Field> Transfer::link(const std::string& optionsSql) const {
  declare("", optionsSql);
  std::vector<std::string> chosen = flags.list("columns");
  for (std::string& name : chosen) name = quoteName(name);
  return columnsOf(chosen.empty() ? "mysql_table" : "(SELECT " + commaList(chosen) + " FROM mysql_table)");
}

std::string Transfer::rowFormatSql(const std::string& prefix, const std::string& defaultSeparator) const {
  const auto text = [&](const std::string& flag, const std::string& byDefault) {
    return quoteString(flags.unescaped(prefix + flag, flags.unescaped(flag, byDefault)));
  };
  const bool escapes = flags.has(prefix + "escaped-by") || flags.has("escaped-by");
  return fmt::format("ROW FORMAT DELIMITED FIELDS TERMINATED BY {}{} LINES TERMINATED BY {}",
                     text("fields-terminated-by", defaultSeparator),
                     escapes ? " ESCAPED BY " + text("escaped-by", "") : "", text("lines-terminated-by", "\n"));
}

std::string commaList(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text.append(text.empty() ? "" : ", ").append(item);
  return text;
}

}  // namespace osmia::repl
