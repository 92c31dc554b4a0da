#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace osmia::repl {

/// Nobody reads the output any more.
struct ClosedPipe {};

/// What text may look like where it is going.
struct Screen {
  /// In character cells; nothing for a file or a pipe.
  std::optional<size_t> width;
  bool hasColour = false;
};

Screen screenOf(int descriptor);

/// Standard output or a file. It has no buffer, so what was written has left the process.
class Output {
 public:
  Output() = default;
  /// Creates or empties the file.
  explicit Output(const std::string& path);
  Output(const Output&) = delete;
  ~Output();

  /// Throws an Error if it fails, a CancelledError at Ctrl-C, or ClosedPipe.
  void write(std::string_view text) const;
  Screen screen() const { return screenOf(descriptor_); }
  bool isRegularFile() const;

 private:
  int descriptor_ = 1;
  std::string name_ = "standard output";
};

/// Lines on standard error. A failure to write them has nowhere to be reported.
void printError(std::string_view message);
void printWarning(std::string_view message);
void printNote(std::string_view message);

}  // namespace osmia::repl
