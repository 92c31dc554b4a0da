#include "repl/shell/completion.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "osmia/sql_text.h"
#include "repl/commands.h"
#include "repl/output/display_text.h"

namespace osmia::repl {
namespace {

using Names = std::vector<std::string>;

bool isWordByte(char c) { return std::isalnum(static_cast<uint8_t>(c)) || c == '_' || static_cast<uint8_t>(c) >= 0x80; }

std::string_view lastWord(std::string_view text) {
  size_t start = text.size();
  while (start > 0 && isWordByte(text[start - 1])) --start;
  return text.substr(start);
}

/// The words of the text in lower case, each with the word before its dot, if it has one.
std::set<std::pair<std::string, std::string>> qualifiedWords(std::string text) {
  std::erase(text, '`');
  text = toLower(text);
  std::set<std::pair<std::string, std::string>> words;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view word = lastWord(rest);
    rest.remove_suffix(std::max<size_t>(1, word.size()));
    if (!word.empty()) words.emplace(rest.ends_with('.') ? lastWord(rest.substr(0, rest.size() - 1)) : "", word);
  }
  return words;
}

/// Gathers the names that start with what was typed. Of two that are spelt alike, the first stays.
class Candidates {
 public:
  explicit Candidates(std::string_view typed) : typed_(typed) {}

  void add(const Names& names, std::string_view ending = "") {
    for (const std::string& name : names) {
      if (matches(name)) byLowerCase_.emplace(toLower(name), name + std::string(ending));
    }
  }

  void addIdentifiers(const Names& names, std::string_view ending = "") {
    for (const std::string& name : names) {
      if (!matches(name) || name != showControls(name) || name.find("${") != std::string::npos) continue;
      byLowerCase_.emplace(toLower(name), (lastWord(name) == name ? name : quoteName(name)) + std::string(ending));
    }
  }

  Completion finish() const {
    Completion completion{.typed = typed_};
    for (const auto& [lowerCase, candidate] : byLowerCase_) completion.candidates.push_back(candidate);
    return completion;
  }

 private:
  bool matches(const std::string& name) const { return toLower(name).starts_with(toLower(typed_)); }

  std::string typed_;
  std::map<std::string, std::string> byLowerCase_;
};

/// A name that cannot be listed, such as a column of a view whose table is gone, is not offered.
Names show(Connection& connection, const std::string& what) {
  try {
    return firstColumnOf(connection, "SHOW " + what);
  } catch (const Error&) {
    return {};
  }
}

Names columnsFor(Connection& connection, const std::string& entry, const Names& databases, const Names& tables) {
  constexpr size_t kMostTablesAsked = 100;
  Names relations;
  for (const auto& [qualifier, word] : qualifiedWords(entry)) {
    if (std::ranges::count(databases, qualifier) > 0) {
      relations.push_back(quoteName(qualifier) + "." + quoteName(word));
    } else if (std::ranges::count(tables, word) > 0) {
      relations.push_back(quoteName(word));
    }
  }
  if (relations.empty()) {
    for (size_t i = 0; i < std::min(tables.size(), kMostTablesAsked); ++i) relations.push_back(quoteName(tables[i]));
  }
  Names columns;
  for (const std::string& relation : relations) {
    for (std::string& column : show(connection, "COLUMNS IN " + relation)) columns.push_back(std::move(column));
  }
  return columns;
}

/// In lower case, unless the user is typing in upper case.
Names keywordsLike(std::string_view typed) {
  Names keywords = sqlKeywords();
  if (toLower(typed) == typed) std::ranges::transform(keywords, keywords.begin(), toLower);
  return keywords;
}

Completion completeSql(Connection& connection, std::string_view before, std::string_view after) {
  const std::string_view typed = lastWord(before);
  std::string_view lead = before.substr(0, before.size() - typed.size());
  const bool isQualified = lead.ends_with('.');
  if (typed.empty() && !isQualified) return {};
  lead = lead.substr(0, lead.find_last_not_of(". \t\n") + 1);
  const std::string previous = toLower(lastWord(lead));

  Candidates candidates(typed);
  const Names databases = show(connection, "DATABASES");
  const Names tables = show(connection, "TABLES");
  if (isQualified && std::ranges::count(databases, previous) > 0) {
    candidates.addIdentifiers(show(connection, "TABLES IN " + quoteName(previous)), " ");
  } else if (!isQualified && previous == "use") {
    candidates.addIdentifiers(databases);
  } else if (!isQualified && (previous == "from" || previous == "join")) {
    candidates.addIdentifiers(tables, " ");
    candidates.addIdentifiers(databases, ".");
  } else {
    candidates.addIdentifiers(columnsFor(connection, std::string(before).append(after), databases, tables));
    if (isQualified) return candidates.finish();
    candidates.addIdentifiers(tables, " ");
    candidates.addIdentifiers(databases, ".");
    candidates.add(keywordsLike(typed), " ");
    candidates.add(show(connection, "FUNCTIONS"), "(");
  }
  return candidates.finish();
}

Names pathsLike(std::string_view typed) {
  const std::string folder(typed.substr(0, typed.rfind('/') + 1));
  Names paths;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored))
    paths.push_back(folder + showControls(entry.path().filename().string()) + (entry.is_directory(ignored) ? "/" : ""));
  return paths;
}

Completion completeCommand(Connection& connection, std::string_view line) {
  const std::string_view command = line.substr(0, line.find(' '));
  const std::string_view typed = line.substr(line.rfind(' ') + 1);
  Candidates candidates(typed);
  if (command == line) {
    candidates.add(commandNames(), " ");
  } else if (command == ".format") {
    candidates.add({std::begin(kFormatNames), std::end(kFormatNames)});
  } else if (command == ".tables" || command == ".schema") {
    candidates.add(show(connection, "TABLES"));
  } else if (command == ".functions") {
    candidates.add(show(connection, "FUNCTIONS"));
  } else if (command == ".timer") {
    candidates.add({"on", "off"});
  } else {
    candidates.add(pathsLike(typed));
  }
  return candidates.finish();
}

}  // namespace

Completion complete(Connection& connection, std::string_view before, std::string_view after) {
  return before.starts_with('.') ? completeCommand(connection, before) : completeSql(connection, before, after);
}

}  // namespace osmia::repl
