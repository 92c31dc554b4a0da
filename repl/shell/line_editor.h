#pragma once

#include <histedit.h>

#include "repl/shell/completion.h"

namespace osmia::repl {

/// Editing on the terminal, in UTF-8, with libedit's Emacs keys. It draws on standard error, which leaves standard
/// output to results.
class LineEditor {
 public:
  /// Takes the text before the cursor and the text after it.
  using Completer = std::function<Completion(std::string_view, std::string_view)>;

  LineEditor();
  LineEditor(const LineEditor&) = delete;
  ~LineEditor();

  /// What was typed up to Enter: several lines, if they were pasted or recalled. Nothing after Ctrl-D or Ctrl-C.
  std::optional<std::string> readLine(std::string prompt, Completer completer);
  /// Offers the entry to the arrow keys and Ctrl-R.
  void remember(const std::string& entry);

 private:
  static LineEditor& of(EditLine* editor);
  void bindKeys();
  unsigned char completeWord();

  EditLine* editor_;
  History* history_;
  std::string prompt_;
  Completer completer_;
};

}  // namespace osmia::repl
