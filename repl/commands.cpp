#include "repl/commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "osmia/sql_text.h"
#include "repl/output/display_text.h"

namespace osmia::repl {
namespace {

using Words = std::vector<std::string>;

/// Words part at blanks, except in quotes or backticks. A comment, and a semicolon typed from habit, are dropped.
Words splitWords(std::string_view line) {
  constexpr std::string_view kBlanks = " \t";
  Words words;
  for (size_t at = 0; (at = line.find_first_not_of(kBlanks, at)) < line.size();) {
    if (line[at] == ';' || line.substr(at, 2) == "--") break;
    const bool isQuoted = line[at] == '\'' || line[at] == '"' || line[at] == '`';
    const size_t end = isQuoted ? line.find(line[at], at + 1) : line.find_first_of(" \t;", at);
    if (isQuoted && end == std::string_view::npos) throw Error("a quote in this command is not closed");
    words.emplace_back(line.substr(at + isQuoted, end - at - isQuoted));
    at = end + isQuoted;
  }
  return words;
}

/// With a dot, which `quit`, `exit` and `help` lack.
std::string commandNameIn(std::string_view line) {
  return (line.starts_with('.') ? "" : ".") + toLower(splitWords(line).at(0));
}

std::string expandHome(const std::string& path) {
  const char* home = std::getenv("HOME");
  return home != nullptr && path.starts_with("~/") ? home + path.substr(1) : path;
}

Screen screenOf(Runner& runner) { return runner.preferences().output->screen(); }

Words namesLike(Runner& runner, std::string_view kind, const Words& pattern) {
  const std::string like = pattern.empty() ? "" : " LIKE " + quoteString(pattern[0]);
  return firstColumnOf(runner.connection(), fmt::format("SHOW {}{}", kind, like));
}

void printLines(Runner& runner, const std::string& sql, std::string_view lineEnd) {
  for (const std::string& line : firstColumnOf(runner.connection(), sql))
    runner.write(showControls(line, "\t\n").append(lineEnd));
}

void listTables(Runner& runner, const Words& pattern) {
  runner.write(listInColumns(namesLike(runner, "TABLES", pattern), screenOf(runner)));
}

void showSchema(Runner& runner, const Words& pattern) {
  const size_t dot = pattern.empty() ? std::string::npos : pattern[0].find('.');
  const bool isQualified = dot != std::string::npos;
  const std::string database = isQualified ? quoteName(pattern[0].substr(0, dot)) : "";
  const Words tables = isQualified ? namesLike(runner, "TABLES IN " + database, {pattern[0].substr(dot + 1)})
                                   : namesLike(runner, "TABLES", pattern);
  if (tables.empty() && !pattern.empty()) throw Error(fmt::format("no table or view matches `{}`", pattern[0]));
  for (const std::string& table : tables)
    printLines(runner, "SHOW CREATE TABLE " + (isQualified ? database + "." : "") + quoteName(table), ";\n");
}

void listFunctions(Runner& runner, const Words& pattern) {
  const Words names = namesLike(runner, "FUNCTIONS", pattern);
  if (names.empty()) throw Error(fmt::format("no function matches `{}`; * stands for any text", pattern.at(0)));
  if (names.size() == 1) return printLines(runner, "DESCRIBE FUNCTION EXTENDED " + quoteName(names[0]), "\n");
  runner.write(listInColumns(names, screenOf(runner)));
}

void readFile(Runner& runner, const Words& path) { runner.runFile(expandHome(path[0])); }

void chooseFormat(Runner& runner, const Words& name) {
  if (name.empty()) return runner.write(fmt::format("{}\n", kFormatNames[static_cast<size_t>(runner.format())]));
  runner.preferences().format = formatNamed(name[0]);
}

void chooseOutput(Runner& runner, const Words& path) {
  const bool isStandard = path.empty() || path[0] == "stdout";
  runner.preferences().output = isStandard ? std::make_unique<Output>() : std::make_unique<Output>(expandHome(path[0]));
}

void switchTimer(Runner& runner, const Words& state) {
  const std::string word = toLower(state[0]);
  if (word != "on" && word != "off") throw Error(fmt::format(".timer takes on or off, not `{}`", state[0]));
  runner.preferences().showsTime = word == "on";
}

void limitRows(Runner& runner, const Words& count) {
  const char* end = count[0].data() + count[0].size();
  size_t mostRows = 0;
  if (const auto [stop, error] = std::from_chars(count[0].data(), end, mostRows); stop != end || error != std::errc())
    throw Error(fmt::format(".maxrows takes a number of rows, not `{}`", count[0]));
  runner.preferences().mostRows = mostRows;
}

void drawChart(Runner& runner, const Words& arguments) {
  Words columns;
  std::string path;
  for (const std::string& word : arguments) {
    if (path.empty() && toLower(word).ends_with(".svg")) {
      path = expandHome(word);
    } else {
      columns.push_back(word);
    }
  }
  const Chart chart = makeChart(runner.lastResult(), columns);
  if (path.empty()) {
    runner.write(drawAsText(chart, screenOf(runner)));
  } else {
    Output(path).write(drawAsSvg(chart));
  }
}

void quit(Runner&, const Words&) { throw Quit(); }

void printHelp(Runner& runner, const Words&);

struct Command {
  std::string_view name;
  std::string_view arguments;
  size_t fewestArguments;
  size_t mostArguments;
  void (*run)(Runner&, const Words&);
  std::string_view summary;
};

constexpr Command kCommands[] = {
    {".chart", "[FILE.svg] [COLUMN...]", 0, 4, drawChart, "Draw the last result as bars, or save them"},
    {".exit", "", 0, 0, quit, "Leave, as exit; does"},
    {".format", "[NAME]", 0, 1, chooseFormat, "Print as hive, table, line, csv, json or markdown"},
    {".functions", "[PATTERN]", 0, 1, listFunctions, "List functions, or explain one"},
    {".help", "", 0, 1, printHelp, "Show this list"},
    {".maxrows", "N", 1, 1, limitRows, "Abridge tables to N rows; 0 shows all"},
    {".output", "[FILE]", 0, 1, chooseOutput, "Send results to FILE, or back to the screen"},
    {".quit", "", 0, 0, quit, "Leave, as quit; and Ctrl-D do"},
    {".read", "FILE", 1, 1, readFile, "Run a script"},
    {".schema", "[PATTERN]", 0, 1, showSchema, "Show CREATE statements"},
    {".tables", "[PATTERN]", 0, 1, listTables, "List tables and views; * matches any text"},
    {".timer", "on|off", 1, 1, switchTimer, "Show the time that each statement takes"},
};

void printHelp(Runner& runner, const Words&) {
  std::string help;
  for (const Command& command : kCommands)
    help += fmt::format("{:31}{}\n", fmt::format("{} {}", command.name, command.arguments), command.summary);
  runner.write(help +
               "\nEnd SQL with a semicolon, or with \\G for a line for each value.\nTab completes, Ctrl-R searches, "
               "Ctrl-C cancels.\n");
}

}  // namespace

bool isQuitCommand(std::string_view line) {
  const std::string name = commandNameIn(line);
  return name == ".quit" || name == ".exit";
}

void runCommand(std::string_view line, Runner& runner) {
  Words words = splitWords(line);
  const std::string name = commandNameIn(line);
  words.erase(words.begin());
  const Command* command = std::ranges::find(kCommands, name, &Command::name);
  if (command == std::end(kCommands)) throw Error(fmt::format("there is no command `{}`; .help lists them", name));
  if (words.size() < command->fewestArguments || words.size() > command->mostArguments)
    throw Error(fmt::format("usage: {} {}", command->name, command->arguments));
  command->run(runner, words);
}

std::vector<std::string> commandNames() {
  Words names;
  for (const Command& command : kCommands) names.emplace_back(command.name);
  return names;
}

std::vector<std::string> firstColumnOf(Connection& connection, const std::string& sql) {
  Words texts;
  Result result = connection.execute(sql);
  while (const std::optional<Batch> batch = result.next()) {
    for (size_t row = 0; row < batch->rowCount; ++row) texts.push_back(batch->columns[0].text(row));
  }
  return texts;
}

std::string listInColumns(const std::vector<std::string>& names, const Screen& screen) {
  size_t width = 1;
  for (const std::string& name : names) width = std::max(width, displayWidth(showControls(name)) + 2);
  const size_t columnCount = std::max<size_t>(1, screen.width.value_or(0) / width);
  const size_t lineCount = (names.size() + columnCount - 1) / columnCount;
  std::string list;
  for (size_t line = 0; line < lineCount; ++line) {
    for (size_t i = line; i < names.size(); i += lineCount)
      list += i + lineCount < names.size() ? fit(showControls(names[i]), width) : showControls(names[i]) + '\n';
  }
  return list;
}

}  // namespace osmia::repl
