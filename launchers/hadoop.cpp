#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <span>

#include "launchers/launchers.h"
#include "launchers/shared_home.h"
#include "repl/program.h"
#include "repl/signals.h"

namespace osmia::launchers {
namespace {

using Words = std::span<const std::string>;

/// Takes Hadoop's generic options off the front.
void takeGenericOptions(Words& words, repl::Options& options) {
  while (!words.empty()) {
    const std::string& flag = words[0];
    const bool isJoined = flag.starts_with("-D") && flag.size() > 2;
    if (!isJoined && (words.size() < 2 || (flag != "-D" && flag != "-fs"))) return;
    options.addSetting("", isJoined ? flag.substr(2) : flag == "-fs" ? "fs.defaultFS=" + words[1] : words[1]);
    words = words.subspan(isJoined ? 1 : 2);
  }
}

int runFs(Words words) {
  repl::Options options = repl::optionsFromEnvironment();
  takeGenericOptions(words, options);
  useSharedHome(options);
  Connection connection = repl::connect(options);
  const repl::InterruptHandler interruptHandler(connection);
  const repl::Output output;
  return connection.runFileCommand({words.begin(), words.end()},
                                   {[&](std::string_view bytes) { output.write(bytes); }, repl::printNote});
}

/// An index lets Hadoop split an LZO file, which Osmia does without one.
int runJar(Words words) {
  const auto isIndexer = [](const std::string& word) {
    return word == "com.hadoop.compression.lzo.DistributedLzoIndexer" ||
           word == "com.hadoop.compression.lzo.LzoIndexer";
  };
  if (words.size() >= 2 && isIndexer(words[1])) return repl::kSuccess;
  throw Error(
      fmt::format("`hadoop jar {}` is not supported: Osmia runs no MapReduce job", words.empty() ? "" : words[0]));
}

int runTool(std::string_view program, Words words) try {
  for (; words.size() >= 2 && (words[0] == "--config" || words[0] == "--loglevel"); words = words.subspan(2)) {
    if (words[0] == "--config") setenv("HADOOP_CONF_DIR", words[1].c_str(), 1);
  }
  const std::string command = words.empty() ? "--help" : words[0];
  if (command == "dfs" || (command == "fs" && program == "hadoop")) return runFs(words.subspan(1));
  if (command == "jar" && program == "hadoop") return runJar(words.subspan(1));
  if (command != "version" && command != "--help")
    throw repl::UsageError(fmt::format("`{} {}` is not supported", program, command));
  repl::Output().write(command == "version"
                           ? fmt::format("osmia {}\n", version())
                           : "Usage: hadoop fs COMMAND, or hdfs dfs COMMAND. The command -help lists the others.\n");
  return repl::kSuccess;
} catch (const Error&) {
  return repl::reportException(program, repl::kFailure);
}

}  // namespace

int runHadoop(const Arguments& arguments) { return runTool("hadoop", arguments); }
int runHdfs(const Arguments& arguments) { return runTool("hdfs", arguments); }

}  // namespace osmia::launchers
