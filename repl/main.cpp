#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <functional>

#include "osmia/osmia.h"

namespace {

osmia::Connection* interruptible = nullptr;

void print(osmia::Result& result, bool isSilent) {
  std::string text;
  size_t rowCount = 0;
  while (const auto batch = result.next()) {
    text.clear();
    for (size_t row = 0; row < batch->rowCount; ++row) {
      for (const osmia::Column& column : batch->columns) {
        column.appendText(row, text);
        text += '\t';
      }
      text.back() = '\n';
    }
    rowCount += batch->rowCount;
    std::fwrite(text.data(), 1, text.size(), stdout);
  }
  std::fflush(stdout);
  for (const std::string& warning : result.warnings()) fmt::print(stderr, "Warning: {}\n", warning);
  const std::string fetched = result.columns().empty() ? "" : fmt::format(", Fetched {} row(s)", rowCount);
  if (!isSilent) fmt::print(stderr, "Time taken: {:.3f} seconds{}\n", result.elapsedSeconds(), fetched);
}

}  // namespace

int main(int argc, char** argv) try {
  osmia::DatabaseOptions options;
  bool isSilent = false;
  std::vector<std::pair<bool, std::string>> inputs;
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    if (argument == "-S") {
      isSilent = true;
    } else if (argument[0] != '-' || i + 1 == argc) {
      inputs.emplace_back(true, argument);
    } else if (argument == "-w") {
      options.warehouse = argv[++i];
    } else if (argument == "--threads") {
      options.threads = std::stoul(argv[++i]);
    } else if (argument == "--memory-limit") {
      options.memoryLimit = argv[++i];
    } else {
      inputs.emplace_back(argument == "-f", argv[++i]);
    }
  }
  if (inputs.empty()) inputs.emplace_back(true, "/dev/stdin");
  osmia::Connection connection = osmia::Database(options).connect();
  interruptible = &connection;
  std::signal(SIGINT, [](int) { interruptible->cancel(); });
  const auto onResult = [&](osmia::Result& result) { print(result, isSilent); };
  for (const auto& [isFile, text] : inputs)
    isFile ? connection.runFile(text, onResult) : connection.runScript(text, "-e", onResult);
} catch (const osmia::CancelledError&) {
  return 130;
} catch (const osmia::Error& error) {
  fmt::print(stderr, "Error: {}\n", error.what());
  return 1;
}
