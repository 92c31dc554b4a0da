// beeline, with the engine in its own process. Its URL gives a database and variables, and names no server.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "launchers/beeline_formats.h"
#include "launchers/launchers.h"
#include "launchers/shared_home.h"
#include "osmia/sql_text.h"
#include "repl/output/display_text.h"
#include "repl/program.h"

namespace osmia::launchers {
namespace {

/// From `jdbc:hive2://hosts/database;session?settings#variables`. The last two are lists with semicolons.
struct HiveUrl {
  explicit HiveUrl(std::string url) {
    constexpr std::string_view kScheme = "jdbc:hive2://";
    if (!url.starts_with(kScheme)) throw repl::UsageError("a URL must start with jdbc:hive2://");
    for (const auto& [mark, prefix] : {std::pair('#', "hivevar:"), {'?', ""}}) {
      const size_t start = std::min(url.find(mark), url.size());
      for (const std::string& pair : splitList(url.substr(std::min(start + 1, url.size())), ';'))
        given.addSetting(prefix, pair);
      url.erase(start);
    }
    url.erase(std::min(url.find(';'), url.size()));
    const size_t slash = url.find('/', kScheme.size());
    if (slash != std::string::npos && slash + 1 < url.size()) given.firstDatabase = url.substr(slash + 1);
  }

  repl::Options given;
};

class Beeline {
 public:
  int run(const Arguments& arguments) {
    repl::Options options = repl::optionsFromEnvironment();
    Arguments flags;
    for (const std::string& argument : arguments) {
      const size_t equals = std::min(argument.find('='), argument.size());
      const std::string value = equals < argument.size() ? argument.substr(equals + 1) : "true";
      if (!argument.starts_with("--") || !setProperty(argument.substr(2, equals - 2), value, options.preferences))
        flags.push_back(argument);
    }
    parseFlags(flags, options);
    const bool runsText = !options.scripts.empty() && !options.scripts[0].isFile;
    failure_ = runsText ? 1 : 2;
    layout_.quotes =
        environmentVariable("HADOOP_CLIENT_OPTS").find("-Ddisable.quoting.for.sv=false") != std::string::npos;
    options.database.settings.emplace_back("osmia.dialect", "hive");
    options.preferences.makeFormatter = [this](const std::vector<Field>& columns) {
      return makeBeelineFormatter(layout_, columns);
    };
    options.preferences.runOwnCommand = std::bind_front(&Beeline::runCommand, this);
    useSharedHome(options);
    return repl::runProgram(std::move(options)) ? failure_ : repl::kSuccess;
  }

  int failure() const { return failure_; }

 private:
  static void parseFlags(const Arguments& arguments, repl::Options& options) {
    const auto takeUrl = [&](const std::string& text) {
      HiveUrl url(text);
      options.firstDatabase = url.given.firstDatabase;
      options.settings.insert(options.settings.begin(), url.given.settings.begin(), url.given.settings.end());
    };
    repl::Flags flags{{"-u", "URL", "Take the database and variables from it", takeUrl},
                      {"--hivevar", "K=V", "Set the variable ${K}",
                       [&](const std::string& pair) { options.addSetting("hivevar:", pair); }},
                      {"-n", "USER"},
                      {"-p", "PASSWORD"},
                      {"-w,--password-file", "FILE"},
                      {"-d", "DRIVER"},
                      {"-a", "AUTH"},
                      {"-c", "NAME"}};
    std::ranges::copy_if(repl::scriptFlags(options), std::back_inserter(flags), [](const repl::Flag& flag) {
      return flag.names == "-e" || flag.names == "-f" || flag.names == "-i" || flag.names.starts_with("--hiveconf");
    });
    parseCommandLine({.program = "beeline",
                      .summary = "Runs Hive's SQL in Osmia, with Hive's answers and no server.",
                      .footer = "Also --outputformat=NAME, --showHeader=false, --silent=true, --force=true and "
                                "beeline's other properties.",
                      .flags = flags},
                     arguments, options);
  }

  /// False if there is no such property.
  bool setProperty(const std::string& name, const std::string& value, repl::Preferences& preferences) {
    // They are about the terminal, the connection or what goes to standard error.
    constexpr std::string_view kWithoutEffect[] = {
        "autocommit",   "autosave",  "color",          "fastconnect", "incremental",    "incrementalbufferrows",
        "isolation",    "maxheight", "maxhistoryrows", "maxwidth",    "showdbinprompt", "shownestederrs",
        "showwarnings", "verbose"};
    const std::string key = repl::toLower(name);
    const std::string word = repl::toLower(value);
    const bool isOn = word == "true" || word == "1" || word == "on" || word == "yes";
    const auto count = [&] {
      size_t number = 0;
      if (std::from_chars(value.data(), value.data() + value.size(), number).ptr != value.data() + value.size())
        throw repl::UsageError(fmt::format("`{}` takes a number, not `{}`", name, value));
      return number;
    };
    const std::map<std::string_view, std::function<void()>> setters{
        {"outputformat", [&] { layout_.format = BeelineLayout::formatNamed(value); }},
        {"showheader", [&] { layout_.showsHeader = isOn; }},
        {"headerinterval", [&] { layout_.headerInterval = count(); }},
        {"maxcolumnwidth", [&] { layout_.mostColumnWidth = count(); }},
        {"nullemptystring", [&] { layout_.isNullEmpty = isOn; }},
        {"escapecrlf", [&] { layout_.escapesLineEnds = isOn; }},
        {"delimiterfordsv", [&] { layout_.dsvDelimiter = value.substr(0, 1); }},
        {"silent", [&] { preferences.showsTime = preferences.showsProgress = !isOn; }},
        {"showelapsedtime", [&] { preferences.showsTime = isOn; }},
        {"force", [&] { preferences.goesOnAfterErrors = isOn; }}};
    if (setters.contains(key)) setters.at(key)();
    return setters.contains(key) || std::ranges::count(kWithoutEffect, key) > 0 || (key == "truncatetable" && !isOn) ||
           (key == "numberformat" && word == "default");
  }

  void runCommand(std::string_view line, repl::Runner& runner) {
    const std::vector<std::string> words = splitList(std::string(line), ' ');
    const std::string name = words.empty() ? "" : repl::toLower(words[0]);
    if (name == "q" || name == "quit" || name == "exit" || name == "done") throw repl::Quit();
    if (name == "close" || name == "closeall") return;
    if (name == "set" && words.size() == 3 && setProperty(words[1], words[2], runner.preferences())) return;
    if (name == "outputformat" && words.size() == 2 && setProperty(name, words[1], runner.preferences())) return;
    if (name == "connect" && words.size() >= 2)
      return repl::prepareSession(runner.connection(), HiveUrl(words[1]).given);
    if (name == "run" && words.size() == 2) return runner.runFile(words[1]);
    if (name == "tables") return runner.runText("SHOW TABLES", "!tables");
    if (name != "sh") throw Error(fmt::format("beeline's `!{}` is not supported with these arguments", name));
    Result printed = runner.connection().execute("!" + std::string(line.substr(line.find(words[0]) + words[0].size())));
    while (const std::optional<Batch> batch = printed.next()) {
      for (size_t row = 0; row < batch->rowCount; ++row) runner.write(batch->columns[0].text(row) + '\n');
    }
  }

  BeelineLayout layout_;
  int failure_ = 2;
};

}  // namespace

int runBeeline(const Arguments& arguments) {
  Beeline beeline;
  try {
    return beeline.run(arguments);
  } catch (const Error&) {
    return repl::reportException("beeline", repl::kFailure, beeline.failure());
  }
}

}  // namespace osmia::launchers
