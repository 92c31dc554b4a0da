#include <algorithm>
#include <span>

#include "core/base/ascii.h"
#include "parser/mysql_dump.h"
#include "parser/script.h"

namespace osmia::engine {
namespace {

/// Whatever its flags, a dump of definitions has one of these at the start of a line before its first table.
constexpr std::string_view kDumpMarks[] = {"-- MySQL dump",
                                           "-- MariaDB dump",
                                           "/*M!999999",
                                           "/*!40101 SET @OLD_CHARACTER_SET_CLIENT",
                                           "/*!40101 SET @saved_cs_client",
                                           "SET @MYSQLDUMP_TEMP_LOG_BIN",
                                           "SET @@GLOBAL.GTID_PURGED",
                                           "CREATE DATABASE /*!32312",
                                           "/*!40000 ALTER TABLE"};

/// These count only among the comments that open a script.
constexpr std::string_view kOpeningMarks[] = {
    "/*!", "/*M!", "-- phpMyAdmin SQL Dump", "-- Adminer", "Navicat MySQL Data", "Navicat Premium D", "SQLyog "};

bool hasLineStartingWith(std::string_view text, std::span<const std::string_view> marks) {
  return std::ranges::any_of(splitText(text, '\n'), [&](std::string_view line) {
    return std::ranges::any_of(marks, [&](std::string_view mark) { return trimSpaces(line).starts_with(mark); });
  });
}

/// Takes rows such as `(1,'a'),(2,NULL)` off the front. mysqldump puts no blanks between their values.
void takeDumpedRows(std::string_view& text) {
  while (!text.empty() && text[0] != ';') {
    if (text.starts_with("_binary '")) text.remove_prefix(text.find('\''));
    if (isSpace(text[0]) || text[0] == '$' || text[0] == '"') return;
    text.remove_prefix(text[0] == '\'' ? std::min(skipQuoted(text, 0), text.size()) : 1);
  }
}

}  // namespace

std::optional<size_t> findMysqlDump(std::string_view script) {
  std::optional<StatementExtent> statement = findStatement(script, 0);
  if (hasLineStartingWith(script.substr(0, statement ? statement->begin : script.size()), kOpeningMarks)) return 0;
  // Most scripts have no mark anywhere, and need not be cut into statements.
  if (std::ranges::all_of(kDumpMarks, [&](std::string_view mark) { return script.find(mark) == script.npos; }))
    return std::nullopt;
  // A mark inside a statement, as in one of its strings, does not count.
  for (size_t at = 0; at < script.size(); statement = findStatement(script, at)) {
    const size_t firstLineEnd =
        statement ? std::min(script.find('\n', statement->begin), statement->end) : script.size();
    if (hasLineStartingWith(script.substr(at, firstLineEnd - at), kDumpMarks)) return at;
    at = statement ? statement->end + 1 : script.size();
  }
  return std::nullopt;
}

bool looksLikeDumpedRows(std::string_view script) {
  constexpr std::string_view kValues = " VALUES (";
  // A dump that comes through a pipe in pieces has blank lines for the earlier ones.
  script.remove_prefix(std::min(script.find_first_not_of('\n'), script.size()));
  do {
    if (!script.starts_with("INSERT INTO `")) return false;
    const size_t values = script.substr(0, script.find('\n')).find(kValues);
    if (values == std::string_view::npos) return false;
    script.remove_prefix(values + kValues.size());
    takeDumpedRows(script);
    if (!script.starts_with(";\n") && !script.starts_with(";\r\n")) return false;
    script.remove_prefix(script.find('\n') + 1);
  } while (!script.empty());
  return true;
}

}  // namespace osmia::engine
