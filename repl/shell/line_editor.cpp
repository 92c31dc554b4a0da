#include "repl/shell/line_editor.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "repl/commands.h"
#include "repl/output/display_text.h"
#include "repl/signals.h"

namespace osmia::repl {
namespace {

/// Returns 1, or 0 at the end, or -1 at Ctrl-C, which libedit's own reader misses if it comes just before the read.
int readCharacter(EditLine*, wchar_t* character) {
  std::mbstate_t state = {};
  while (waitForInput()) {
    char byte = 0;
    const ssize_t size = read(STDIN_FILENO, &byte, 1);
    if (size < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (size <= 0) return 0;
    const size_t used = std::mbrtowc(character, &byte, 1, &state);
    if (used == static_cast<size_t>(-1)) *character = L'\uFFFD';
    if (used != static_cast<size_t>(-2)) return 1;
  }
  return -1;
}

/// Terminals mark the ends of pasted text, so that its tabs do not complete and its lines do not run one by one.
unsigned char insertPastedText(EditLine* editor, int) {
  constexpr std::wstring_view kEnd = L"\x1B[201~";
  std::wstring text;
  for (wchar_t character = 0, previous = 0; !text.ends_with(kEnd); previous = character) {
    if (readCharacter(editor, &character) != 1) return CC_EOF;
    if (character != L'\n' || previous != L'\r') text += character == L'\r' ? L'\n' : character;
  }
  text.resize(text.size() - kEnd.size());
  el_winsertstr(editor, text.c_str());
  return CC_REFRESH;
}

void markPastes(bool isOn) {
  const char* terminal = std::getenv("TERM");
  if (terminal != nullptr && std::string_view(terminal) != "dumb" && isatty(STDERR_FILENO))
    std::fputs(isOn ? "\x1B[?2004h" : "\x1B[?2004l", stderr);
}

/// Moves to the same column of the line above or below. From the first or last line, it turns to the history instead.
template <bool isUpwards>
unsigned char moveVertically(EditLine* editor, int) {
  const LineInfoW* line = el_wline(editor);
  const std::wstring_view text(line->buffer, line->lastchar);
  const size_t cursor = line->cursor - line->buffer;
  const auto startOf = [&](size_t at) { return text.substr(0, at).rfind(L'\n') + 1; };
  const auto endOf = [&](size_t at) { return std::min(text.find(L'\n', at), text.size()); };
  // A recalled entry has the cursor at its end, from where Up goes on through the history.
  if (cursor == text.size() || (isUpwards ? startOf(cursor) == 0 : endOf(cursor) == text.size())) {
    el_wpush(editor, isUpwards ? L"\x10" : L"\x0E");  // Ctrl-P and Ctrl-N.
    return CC_NORM;
  }
  const size_t start = isUpwards ? startOf(startOf(cursor) - 1) : endOf(cursor) + 1;
  const size_t target = std::min(start + cursor - startOf(cursor), endOf(start));
  el_cursor(editor, static_cast<int>(target) - static_cast<int>(cursor));
  return CC_REFRESH;
}

bool continuesCharacter(char byte) { return (byte & 0xC0) == 0x80; }

/// What all the candidates start with, whatever its case, in whole characters.
std::string commonStart(const std::vector<std::string>& candidates) {
  const std::string first = toLower(candidates[0]);
  size_t size = first.size();
  for (const std::string& candidate : candidates)
    size = std::min<size_t>(size, std::ranges::mismatch(first, toLower(candidate)).in1 - first.begin());
  while (size > 0 && continuesCharacter(first[size])) --size;
  return candidates[0].substr(0, size);
}

void listCandidates(std::vector<std::string> candidates) {
  constexpr size_t kMostListed = 100;
  if (const size_t count = candidates.size(); count > kMostListed) {
    candidates.resize(kMostListed);
    candidates.push_back(fmt::format("({} more)", count - kMostListed));
  }
  std::fputs(("\n" + listInColumns(candidates, screenOf(STDERR_FILENO))).c_str(), stderr);
}

}  // namespace

LineEditor::LineEditor() : history_(history_init()) {
  constexpr int kRememberedEntries = 2000;
  std::setlocale(LC_CTYPE, "C.UTF-8");  // In any other kind of locale, libedit drops Chinese input.
  // A bundled ncurses knows only the folder that it was built for. The empty entry at the end stands for that.
  setenv("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo:", 0);
  editor_ = el_init("osmia", stdin, stderr, stderr);
  HistEvent event;
  history(history_, &event, H_SETSIZE, kRememberedEntries);
  history(history_, &event, H_SETUNIQUE, 1);
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_SIGNAL, 1);
  el_set(editor_, EL_HIST, history, history_);
  el_set(editor_, EL_PROMPT, +[](EditLine* editor) { return of(editor).prompt_.data(); });
  el_wset(editor_, EL_GETCFN, readCharacter);
  bindKeys();
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

LineEditor& LineEditor::of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

void LineEditor::bindKeys() {
  // The wide form keeps these names as they are given; the narrow one makes copies that it never frees.
  el_wset(editor_, EL_ADDFN, L"complete", L"", +[](EditLine* editor, int) { return of(editor).completeWord(); });
  el_wset(editor_, EL_ADDFN, L"paste", L"", insertPastedText);
  el_wset(editor_, EL_ADDFN, L"line-up", L"", moveVertically<true>);
  el_wset(editor_, EL_ADDFN, L"line-down", L"", moveVertically<false>);
  el_wset(
      editor_, EL_ADDFN, L"new-line", L"", +[](EditLine* editor, int) -> unsigned char {
        el_insertstr(editor, "\n");
        return CC_REFRESH;
      });
  constexpr std::pair<const char*, const char*> kBindings[] = {{"^I", "complete"},
                                                               {"^R", "em-inc-search-prev"},
                                                               {"^W", "ed-delete-prev-word"},
                                                               {"\\e[200~", "paste"},
                                                               {"\\e[A", "line-up"},
                                                               {"\\eOA", "line-up"},
                                                               {"\\e[B", "line-down"},
                                                               {"\\eOB", "line-down"},
                                                               {"\\e^J", "new-line"},
                                                               {"\\e^M", "new-line"},
                                                               {"\\e[1;5C", "em-next-word"},
                                                               {"\\e[1;5D", "ed-prev-word"},
                                                               {"\\e[3~", "ed-delete-next-char"}};
  for (const auto& [keys, action] : kBindings) el_set(editor_, EL_BIND, keys, action, nullptr);
}

unsigned char LineEditor::completeWord() try {
  const LineInfo* line = el_line(editor_);
  const auto [typed, candidates] =
      completer_(std::string(line->buffer, line->cursor), std::string(line->cursor, line->lastchar));
  if (candidates.empty()) {
    if (!typed.empty()) return CC_ERROR;
    el_insertstr(editor_, "  ");
    return CC_REFRESH;
  }
  const std::string start = commonStart(candidates);
  if (candidates.size() > 1 && start.size() <= typed.size()) {
    listCandidates(candidates);
    return CC_REDISPLAY;
  }
  el_deletestr(editor_, static_cast<int>(typed.size() - std::ranges::count_if(typed, continuesCharacter)));
  el_insertstr(editor_, start.c_str());
  return CC_REFRESH;
} catch (const std::exception&) {
  return CC_ERROR;  // Nothing may be thrown through libedit.
}

std::optional<std::string> LineEditor::readLine(std::string prompt, Completer completer) {
  prompt_ = std::move(prompt);
  completer_ = std::move(completer);
  el_resize(editor_);
  markPastes(true);
  // Raw mode comes before the prompt, so that keys pressed at the sight of it are not echoed twice.
  el_set(editor_, EL_PREP_TERM, 1);
  int size = 0;
  const char* text = el_gets(editor_, &size);
  el_set(editor_, EL_PREP_TERM, 0);
  markPastes(false);
  if (text == nullptr || isInterrupted()) {
    std::fputs(isInterrupted() ? "^C\n" : "\n", stderr);
    return std::nullopt;
  }
  std::string line = text;
  while (line.ends_with('\n')) line.pop_back();
  return line;
}

void LineEditor::remember(const std::string& entry) {
  HistEvent event;
  history(history_, &event, H_ENTER, entry.c_str());
}

}  // namespace osmia::repl
