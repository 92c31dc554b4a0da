#include "repl/options.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>

#include "osmia/sql_text.h"

namespace osmia::repl {
namespace {

using Text = const std::string&;

/// An option with one value, which may be repeated. `take` sees the values in the order of the command line.
void addOption(CLI::App& app, Text names, Text valueName, Text help, const std::function<void(Text)>& take) {
  app.add_option_function<std::string>(names, take, help)->type_name(valueName)->trigger_on_parse();
}

void addSetting(Options& options, Text keyPrefix, Text assignment) {
  const size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw UsageError(fmt::format("expected KEY=VALUE, but found `{}`", hidePasswords(assignment)));
  options.settings.emplace_back(keyPrefix + assignment.substr(0, equals), assignment.substr(equals + 1));
}

size_t parseThreads(Text text) {
  constexpr size_t kMostThreads = 1024;
  size_t count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count == 0 || count > kMostThreads)
    throw UsageError(fmt::format("--threads takes a number from 1 to {}, not `{}`", kMostThreads, text));
  return count;
}

void describeOptions(CLI::App& app, Options& options) {
  app.set_help_flag("-H,--help", "Print this help");
  app.set_version_flag("--version", fmt::format("osmia {}", version()), "Print the version");
  addOption(app, "-e", "SQL", "Run this text", [&](Text sql) { options.scripts.push_back({false, sql}); });
  addOption(app, "-f", "FILE", "Run this file", [&](Text path) { options.scripts.push_back({true, path}); });
  addOption(app, "-i", "FILE", "Run this file first", [&](Text path) { options.startUpFiles.push_back(path); });
  addOption(app, "-w,--warehouse", "DIR", "Keep tables, views and functions in DIR (default: $OSMIA_WAREHOUSE)",
            [&](Text folder) { options.database.warehouse = folder; });
  addOption(app, "--database", "NAME", "Start in this database", [&](Text name) { options.firstDatabase = name; });
  addOption(app, "-d,--hivevar,--define", "K=V", "Set the variable ${K}",
            [&](Text assignment) { addSetting(options, "hivevar:", assignment); });
  addOption(app, "--hiveconf,--conf", "K=V", "Change a setting, as SET does",
            [&](Text assignment) { addSetting(options, "", assignment); });
  addOption(app, "--format", "NAME", "hive, table, csv, json or markdown (default: table on a terminal, else hive)",
            [&](Text name) { options.format = formatNamed(name); });
  app.add_flag_callback("-S,--silent", [&] { options.isSilent = true; }, "No timing lines or progress");
  addOption(app, "--threads", "N", "Threads for a statement (default: every core)",
            [&](Text count) { options.database.threads = parseThreads(count); });
  addOption(app, "--memory-limit", "SIZE", "As in 4GB; at least 64MB (default: 80% of memory)",
            [&](Text size) { options.database.memoryLimit = size; });
  app.add_option("FILE.sql", "Files to run")->expected(0, -1)->allow_extra_args();
}

/// CLI11 keeps bare arguments until the end, so they are put in their places among -e and -f afterwards.
void addBareFiles(const CLI::App& app, std::vector<Script>& scripts) {
  size_t place = 0;
  size_t fileCount = 0;
  for (const CLI::Option* option : app.parse_order()) {
    if (option->get_positional()) scripts.insert(scripts.begin() + place, {true, option->results()[fileCount++]});
    if (option->get_positional() || option->check_name("-e") || option->check_name("-f")) ++place;
  }
}

/// Hive takes long options with one dash, which CLI11 would read as a row of letters. For the same reason `-h` is not
/// declared: a misspelt `-hivevar` would print the help and succeed.
std::string withUsualDashes(const CLI::App& app, Text argument) {
  if (argument == "-h") return "--help";
  const bool hasOneDash = argument.size() > 2 && argument[0] == '-' && argument[1] != '-';
  const bool isLong = hasOneDash && app.get_option_no_throw("-" + argument.substr(0, argument.find('='))) != nullptr;
  return isLong ? "-" + argument : argument;
}

}  // namespace

Options parseOptions(const std::vector<std::string>& arguments) {
  Options options;
  if (const char* warehouse = std::getenv("OSMIA_WAREHOUSE")) options.database.warehouse = warehouse;
  CLI::App app("Runs Hive and Spark SQL. With no SQL given, it reads standard input: a shell on a terminal.", "osmia");
  app.footer("`osmia sqoop import` and `osmia sqoop export` take Sqoop's flags.");
  describeOptions(app, options);
  std::vector<std::string> lastToFirst;
  for (size_t i = arguments.size(); i > 0; --i) lastToFirst.push_back(withUsualDashes(app, arguments[i - 1]));
  try {
    app.parse(lastToFirst);
    addBareFiles(app, options.scripts);
  } catch (const CLI::CallForHelp&) {
    options.reply = app.help();
  } catch (const CLI::CallForVersion& version) {
    options.reply = fmt::format("{}\n", version.what());
  } catch (const std::runtime_error& error) {
    throw UsageError(hidePasswords(error.what()));
  }
  return options;
}

}  // namespace osmia::repl
