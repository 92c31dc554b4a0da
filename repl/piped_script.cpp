#include "repl/piped_script.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "osmia/sql_text.h"
#include "repl/signals.h"

namespace osmia::repl {
namespace {

constexpr std::string_view kName = "<stdin>";
constexpr size_t kChunkSize = 64 << 10;

/// Appends what has arrived, and returns its size, which is 0 at the end.
size_t readMore(std::string& text) {
  char chunk[kChunkSize];
  while (true) {
    if (!waitForInput()) throwIfInterrupted();
    const ssize_t size = read(STDIN_FILENO, chunk, sizeof chunk);
    if (size >= 0) {
      text.append(chunk, size);
      return size;
    }
    if (errno != EINTR && errno != EAGAIN)
      throw Error(fmt::format("cannot read standard input: {}", std::strerror(errno)));
  }
}

bool endsWithStatement(std::string_view text) {
  const bool isUtf16 = text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
  const size_t last = text.find_last_not_of(" \t\r\n");
  return !isUtf16 && last != std::string_view::npos && text[last] == ';' && isCompleteSql(text);
}

}  // namespace

void runPipedScript(Runner& runner) {
  // Only files are read in a declared encoding.
  if (runner.connection().setting("osmia.script.encoding")) return runner.runFile("/dev/stdin");
  std::string text;
  bool isDump = false;
  while (const size_t size = readMore(text)) {
    const bool hasWriterPaused = size < kChunkSize;
    if (!hasWriterPaused || isDump || !endsWithStatement(text)) continue;
    isDump = holdsMysqlDump(text);
    if (isDump) continue;
    runner.runText(text, kName);
    std::erase_if(text, [](char c) { return c != '\n'; });  // The lines stay, so that errors count from the top.
  }
  runner.runText(text, kName);
}

}  // namespace osmia::repl
