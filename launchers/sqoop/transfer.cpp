#include "launchers/sqoop/transfer.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "osmia/sql_text.h"
#include "repl/options.h"
#include "repl/output/display_text.h"
#include "repl/output/output.h"
#include "repl/signals.h"

namespace osmia::launchers {
namespace {

/// Leaves out the line with `at`, and the lines that draw the place after it.
std::string withoutPlace(std::string_view message) {
  const size_t place = message.find("\n  at ");
  if (place == std::string_view::npos) return std::string(message);
  const size_t hint = message.find('\n', std::max(message.rfind(" | "), place + 1));
  return std::string(message.substr(0, place)).append(message.substr(std::min(hint, message.size())));
}

/// The hint for text that would not read back names a table's clauses, which this user knows as flags.
std::string withFlagsForClauses(const std::string& message) {
  if (message.find("would not read back") == std::string::npos) return message;
  return message.substr(0, message.find('\n')) +
         "\n  Use --escaped-by or another --fields-terminated-by; for a line end, --hive-drop-import-delims.";
}

/// Hive writes `:` in a folder's name as `%3A`. Any other `%` stands for itself.
std::string unescapeFolderName(std::string_view name) {
  std::string text;
  for (size_t at = 0; at < name.size(); ++at) {
    const std::string_view digits = name[at] == '%' ? name.substr(at + 1, 2) : "";
    uint8_t byte = 0;
    const bool isEscape =
        digits.size() == 2 && std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    text += isEscape ? static_cast<char>(byte) : name[at];
    if (isEscape) at += digits.size();
  }
  return text;
}

/// `000000_0` is Hive's name for a table's only file. A pattern with a file's number in it picks some of several.
bool meansAllFiles(std::string_view name) {
  return name == "000000_0" || (name.ends_with('*') && name.find_first_of("123456789") == std::string_view::npos);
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
      found.partition.emplace_back(unescapeFolderName(name.substr(0, equals)),
                                   unescapeFolderName(name.substr(equals + 1)));
    } else if (!meansAllFiles(name)) {
      throw Error(fmt::format("`{}` names a file of a table; name the table's folder, or a partition's", path));
    }
  }
  return found.tableSql.empty() ? std::nullopt : std::optional(found);
}

HivePath HivePath::ofCatalogFlags(const SqoopFlags& flags) {
  for (const std::string flag :
       {"hive-import", "target-dir", "warehouse-dir", "append", "export-dir", "as-parquetfile"}) {
    if (flags.has(flag)) throw repl::UsageError("--hcatalog-table and --" + flag + " cannot be used together");
  }
  HivePath path{quoteName(flags.value("hcatalog-database", "default")) + "." +
                quoteName(flags.required("hcatalog-table"))};
  const std::vector<std::string> keys = flags.list("hcatalog-partition-keys");
  const std::vector<std::string> values = flags.list("hcatalog-partition-values");
  if (keys.size() != values.size())
    throw repl::UsageError("--hcatalog-partition-keys and --hcatalog-partition-values must list as many");
  for (size_t i = 0; i < keys.size(); ++i) path.partition.emplace_back(keys[i], values[i]);
  if (keys.empty() && flags.has("hive-partition-key"))
    path.partition.emplace_back(flags.value("hive-partition-key"), flags.required("hive-partition-value"));
  return path;
}

std::string HivePath::partitionClauseSql() const {
  std::vector<std::string> terms;
  for (const auto& [key, value] : partition) terms.push_back(quoteName(key) + " = " + quoteString(value));
  return terms.empty() ? "" : "PARTITION (" + commaList(terms) + ")";
}

std::string HivePath::partitionConditionSql() const {
  std::string condition = "true";
  for (const auto& [key, value] : partition)
    condition += " AND " + quoteName(key) + (value == kNullValue ? " IS NULL" : " = " + quoteString(value));
  return condition;
}

std::optional<std::string> Transfer::valueOnServer(const std::string& mysqlQuery) const {
  declare("", "query " + quoteString(mysqlQuery));
  const Column values = run("TABLE mysql_table").next().value().columns[0];
  return values.isNull(0) ? std::nullopt : std::optional(values.text(0));
}

bool Transfer::hasFiles(const std::string& glob) const {
  return connection_.runFileCommand({"-test", "-e", glob}, {[](std::string_view) {}, repl::printWarning}) == 0;
}

Result Transfer::run(const std::string& sql) const try {
  repl::throwIfInterrupted();
  Result result = connection_.execute(sql);
  for (const std::string& warning : result.warnings()) repl::printWarning(warning);
  return result;
} catch (const CancelledError&) {
  throw;
} catch (const Error& error) {
  throw Error(withFlagsForClauses(withoutPlace(error.what())));
}

std::vector<Field> Transfer::columnsOf(const std::string& relationSql) const {
  return run("SELECT * FROM " + relationSql + " LIMIT 0").columns();
}

void Transfer::declare(const std::string& columnsSql, const std::string& optionsSql) const {
  const std::string url = flags.required("connect");
  std::string options = "url " + quoteString(url) + ", " + optionsSql;
  if (flags.has("username")) options += ", user " + quoteString(flags.value("username"));
  // Sqoop knows to read a YEAR as a number, but --driver makes it treat MySQL as any database.
  if (!flags.has("driver") || url.find("yearIsDateType") == std::string::npos)
    options += fmt::format(", yearIsDateType {}", flags.has("driver"));
  run(fmt::format("CREATE OR REPLACE TEMPORARY VIEW mysql_table {} USING jdbc OPTIONS ({})", columnsSql, options));
}

std::vector<Field> Transfer::link(const std::string& optionsSql) const {
  declare("", optionsSql);
  std::vector<std::string> chosen = flags.list("columns");
  for (std::string& name : chosen) name = quoteName(name);
  return columnsOf(chosen.empty() ? "mysql_table" : "(SELECT " + commaList(chosen) + " FROM mysql_table)");
}

std::string Transfer::escape(const std::string& prefix) const {
  const std::string chosen = flags.character(prefix + "escaped-by", flags.character("escaped-by", ""));
  return chosen == std::string(1, '\0') ? "" : chosen;
}

std::string Transfer::rowFormatSql(const std::string& prefix, const std::string& defaultSeparator) const {
  const auto text = [&](const std::string& flag, const std::string& byDefault) {
    return quoteString(flags.character(prefix + flag, flags.character(flag, byDefault)));
  };
  return fmt::format("ROW FORMAT DELIMITED FIELDS TERMINATED BY {}{} LINES TERMINATED BY {}",
                     text("fields-terminated-by", defaultSeparator),
                     escape(prefix).empty() ? "" : " ESCAPED BY " + quoteString(escape(prefix)),
                     text("lines-terminated-by", "\n"));
}

const Field* findColumn(const std::vector<Field>& columns, std::string_view name) {
  const auto found =
      std::ranges::find(columns, repl::toLower(name), [](const Field& each) { return repl::toLower(each.name); });
  return found != columns.end() ? &*found : nullptr;
}

std::string commaList(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text.append(text.empty() ? "" : ", ").append(item);
  return text;
}

}  // namespace osmia::launchers
