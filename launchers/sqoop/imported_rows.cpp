// --where, --query and the conditions that Sqoop adds to them are MySQL's SQL, so the server runs them.

#include "launchers/sqoop/imported_rows.h"

#include <fmt/format.h>

#include "osmia/sql_text.h"
#include "repl/options.h"

namespace osmia::launchers {
namespace {

std::string inMysqlQuotes(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + "`";
}

/// Sqoop reads only the rows between the two values that --boundary-query gives.
std::string boundaryConditionSql(const SqoopFlags& flags) {
  if (!flags.has("split-by")) throw repl::UsageError("--boundary-query needs --split-by");
  const std::string query = flags.value("boundary-query");
  // The first branch only names the columns.
  const std::string bounds = "(SELECT NULL AS low, NULL AS high FROM DUAL WHERE 1 = 0 UNION ALL (" +
                             query.substr(0, query.find_last_not_of("; \t\r\n") + 1) + "\n)) AS bounds LIMIT 1";
  return fmt::format("({0}) BETWEEN (SELECT low FROM {1}) AND (SELECT high FROM {1})",
                     flags.has("table") ? inMysqlQuotes(flags.value("split-by")) : flags.value("split-by"), bounds);
}

/// A number stays one, since MySQL would compare a string with a BIGINT as doubles.
std::string mysqlConstant(std::string text) {
  if (text.size() >= 2 && text.front() == '\'' && text.back() == '\'') text = text.substr(1, text.size() - 2);
  if (text.empty() || text.find_first_not_of("0123456789-:. T") != std::string::npos)
    throw repl::UsageError(
        fmt::format("an incremental import counts by a number or a time, and `{}` is neither", text));
  return text.find_first_of("-: T", 1) == std::string::npos ? text : "'" + text + "'";
}

/// The user's rows that also pass `condition`.
std::string queryWith(const SqoopFlags& flags, const std::string& condition, bool isNeeded) {
  if (flags.has("table"))
    return fmt::format("SELECT * FROM {} WHERE ({}\n) AND {}", inMysqlQuotes(flags.value("table")),
                       flags.value("where", "1 = 1"), condition);
  constexpr std::string_view kMark = "$CONDITIONS";
  std::string query = flags.value("query");
  if (isNeeded && query.find(kMark) == std::string::npos)
    throw repl::UsageError(
        fmt::format("--{} needs $CONDITIONS in --query", flags.has("incremental") ? "incremental" : "boundary-query"));
  for (size_t at = query.find(kMark); at != std::string::npos; at = query.find(kMark, at + condition.size()))
    query.replace(at, kMark.size(), condition);
  return query.substr(0, query.find_last_not_of("; \t\r\n") + 1);
}

/// Its upper end is fixed first, so that rows which arrive meanwhile are left whole for the next import.
std::string incrementSql(const Transfer& transfer, std::optional<std::string>& lastValue) {
  const SqoopFlags& flags = transfer.flags;
  const bool appends = flags.value("incremental") == "append";
  if (!appends && flags.value("incremental") != "lastmodified")
    throw repl::UsageError("--incremental takes append or lastmodified");
  const std::string column = inMysqlQuotes(flags.required("check-column"));
  const std::string lower =
      flags.has("last-value")
          ? fmt::format("{} {} {}", column, appends ? ">" : ">=", mysqlConstant(flags.value("last-value")))
          : "1 = 1";
  lastValue = transfer.valueOnServer(appends ? fmt::format("SELECT CAST(MAX({}) AS CHAR) AS last FROM ({}\n) AS q",
                                                           column, queryWith(flags, "(1 = 1)", true))
                                             : "SELECT CAST(NOW() AS CHAR) AS last");
  if (!lastValue) return "1 = 0";
  return fmt::format("{} AND {} {} {}", lower, column, appends ? "<=" : "<", mysqlConstant(*lastValue));
}

}  // namespace

ImportedRows chooseImportedRows(const Transfer& transfer) {
  const SqoopFlags& flags = transfer.flags;
  if (flags.has("table") == flags.has("query")) throw repl::UsageError("sqoop import needs either --table or --query");
  if (flags.has("query") && flags.has("where"))
    throw repl::UsageError("Sqoop ignores --where when there is a --query; put the condition in the query");
  const bool isNarrowed = flags.has("boundary-query") || flags.has("incremental");
  if (flags.has("table") && !flags.has("where") && !isNarrowed)
    return {"dbtable " + quoteString(inMysqlQuotes(flags.value("table")))};

  ImportedRows rows;
  std::string condition = flags.has("boundary-query") ? boundaryConditionSql(flags) : "1 = 1";
  if (flags.has("incremental")) condition += " AND " + incrementSql(transfer, rows.lastValue);
  rows.optionSql = "query " + quoteString(queryWith(flags, "(" + condition + ")", isNarrowed));
  return rows;
}

}  // namespace osmia::launchers
