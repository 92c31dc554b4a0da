#include "repl/sqoop/sqoop_flags.h"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "repl/options.h"

namespace osmia::repl {
namespace {

// The last row of each tunes Hadoop or Java, and has no effect here.
constexpr std::string_view kSwitches =
    " hive-import hive-overwrite create-hive-table delete-target-dir append hive-drop-import-delims direct help"
    " as-textfile batch verbose ";
constexpr std::string_view kFlagsWithValues =
    " connect username password password-file table columns where query e hive-database hive-table hive-partition-key"
    " hive-partition-value target-dir warehouse-dir export-dir update-key update-mode w warehouse D"
    " fields-terminated-by lines-terminated-by escaped-by null-string null-non-string input-fields-terminated-by"
    " input-lines-terminated-by input-escaped-by input-null-string input-null-non-string split-by boundary-query driver"
    " m num-mappers mapreduce-job-name fetch-size outdir bindir class-name hive-home ";

constexpr std::string_view kImportOnly =
    " where query e target-dir warehouse-dir delete-target-dir append create-hive-table hive-import hive-overwrite"
    " hive-database hive-table hive-partition-key hive-partition-value hive-drop-import-delims boundary-query ";
constexpr std::string_view kExportOnly = " export-dir update-key update-mode ";

bool isIn(std::string_view flags, const std::string& flag) {
  return flags.find(" " + flag + " ") != std::string_view::npos;
}

/// Takes the escape that follows a backslash off `text`.
char takeEscape(std::string_view& text) {
  if (text.starts_with('0')) {
    const bool isHex = text.starts_with("0x");
    const std::string_view digits = isHex ? text.substr(2, 2) : text.substr(0, 4);
    uint8_t code = 0;
    text = {std::from_chars(digits.begin(), digits.end(), code, isHex ? 16 : 8).ptr, text.end()};
    return static_cast<char>(code);
  }
  const size_t known = std::string_view("tnrb\\'\"").find(text[0]);
  if (known == std::string_view::npos) return '\\';
  text.remove_prefix(1);
  return std::string_view("\t\n\r\b\\'\"")[known];
}

}  // namespace

SqoopFlags::SqoopFlags(std::string_view tool, std::span<const std::string> arguments) {
  if (const char* warehouse = std::getenv("OSMIA_WAREHOUSE")) values_["warehouse"] = warehouse;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    const size_t dashes = std::min(argument.find_first_not_of('-'), argument.size());
    // It is not repeated, as it may be part of a password.
    if (dashes == 0) throw UsageError("argument " + std::to_string(i + 3) + " is neither a flag nor a flag's value");
    const bool isJoined = dashes == 1 && argument.size() > 2 &&
                          (argument[1] == 'D' || (argument[1] == 'm' && std::isdigit(argument[2]) != 0));
    const size_t end = isJoined ? 2 : std::min(argument.find('='), argument.size());
    const std::string flag = argument.substr(dashes, end - dashes);
    if (isIn(tool == "import" ? kExportOnly : kImportOnly, flag))
      throw UsageError("`" + argument.substr(0, end) + "` is not a flag of sqoop " + std::string(tool));
    if (dashes == 1 && (flag.starts_with('p') || flag.starts_with('P')))
      throw UsageError("`" + argument.substr(0, 2) + "` is not supported; use --password-file, or set MYSQL_PWD");
    if (isIn(kSwitches, flag)) {
      values_[flag] = "";
      continue;
    }
    if (!isIn(kFlagsWithValues, flag))
      throw UsageError("`" + argument.substr(0, end) + "` is not supported; `osmia sqoop help` lists the flags");
    if (end == argument.size() && ++i == arguments.size()) throw UsageError("`" + argument + "` needs a value");
    const std::string value = end == argument.size() ? arguments[i] : argument.substr(end + (isJoined ? 0 : 1));
    values_[flag == "e" ? "query" : flag == "w" ? "warehouse" : flag] = value;
    if (flag == "D") addSetting(value);
  }
}

void SqoopFlags::addSetting(const std::string& assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) throw UsageError("`-D` takes KEY=VALUE");
  settings_[assignment.substr(0, equals)] = assignment.substr(equals + 1);
}

std::string SqoopFlags::value(const std::string& flag, const std::string& byDefault) const {
  return has(flag) ? values_.at(flag) : byDefault;
}

std::string SqoopFlags::required(const std::string& flag) const {
  if (value(flag).empty()) throw UsageError("this sqoop command needs --" + flag);
  return value(flag);
}

std::string SqoopFlags::unescaped(const std::string& flag, const std::string& byDefault) const {
  if (!has(flag)) return byDefault;
  std::string decoded;
  for (std::string_view rest = values_.at(flag); !rest.empty();) {
    const char c = rest[0];
    rest.remove_prefix(1);
    decoded += c == '\\' && !rest.empty() ? takeEscape(rest) : c;
  }
  return decoded;
}

std::string SqoopFlags::character(const std::string& flag, const std::string& byDefault) const {
  if (!has(flag)) return byDefault;
  const std::string text = unescaped(flag, "");
  if (text.empty()) throw UsageError("--" + flag + " takes a character");
  const auto continuesCharacter = [](char c) { return (c & 0xC0) == 0x80; };
  return {text.begin(), std::find_if_not(text.begin() + 1, text.end(), continuesCharacter)};
}

std::vector<std::string> SqoopFlags::list(const std::string& flag) const {
  std::vector<std::string> items;
  std::istringstream text(value(flag));
  for (std::string item; std::getline(text >> std::ws, item, ',');)
    items.push_back(item.substr(0, item.find_last_not_of(" \t\n") + 1));
  return items;
}

}  // namespace osmia::repl
