#include "storage/formats/text/dialect.h"

#include <algorithm>
#include <cstring>

#include "core/base/ascii.h"
#include "core/base/error.h"

namespace osmia::engine {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kLineEnds = "\r\n";

bool isLineEnd(char c) { return c == '\n' || c == '\r'; }
bool isPadding(char c) { return c == ' ' || c == '\t'; }

size_t findLast(std::string_view text, char wanted) {
  const void* found = memrchr(text.data(), wanted, text.size());
  return found == nullptr ? kNone : static_cast<const char*>(found) - text.data();
}

/// A late position that is outside quotes whatever came before it, or 0. A lone quote after an ordinary character
/// cannot open a cell, so it either closes one or is plain text. This spares the thread that cuts a file into chunks
/// from following every quote while the others wait.
size_t findUnquotedPosition(std::string_view text, const Dialect& dialect) {
  if (dialect.comment) return 0;
  const char quote = *dialect.quote;
  for (size_t at = findLast(text, quote); at != kNone && at > 0; at = findLast(text.substr(0, at), quote)) {
    const char before = text[at - 1];
    const bool followsText =
        before != quote && before != dialect.escape && before != dialect.separator.back() && !isSpace(before);
    if (followsText && text[at + 1] != quote) return at + 1;
  }
  return 0;
}

bool endsInsideQuotes(std::string_view lines, const Dialect& dialect) {
  ShelterFinder finder(lines, dialect, findUnquotedPosition(lines, dialect));
  for (Shelter shelter = finder.next(); shelter.begin != kNone; shelter = finder.next()) {
    if (shelter.fault == Shelter::Fault::Unclosed) return true;
  }
  return false;
}

/// Up to the last line end that is outside quotes, of lines that end inside them.
std::string_view withoutOpenRecord(std::string_view lines, const Dialect& dialect) {
  size_t size = 0;
  size_t unquoted = 0;
  ShelterFinder finder(lines, dialect);
  for (Shelter shelter = finder.next(); shelter.begin != kNone; shelter = finder.next()) {
    const size_t end = lines.substr(unquoted, shelter.begin - unquoted).find_last_of(kLineEnds);
    if (end != kNone) size = unquoted + end + 1;
    unquoted = shelter.end;
  }
  return lines.substr(0, size);
}

bool hasRow(std::string_view lines, const Dialect& dialect) {
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find_first_of(kLineEnds));
    if (!isBlankOrComment(line, dialect) && !isEmptyRow(line, dialect)) return true;
    lines.remove_prefix(line.size() + 1);
  }
  return false;
}

}  // namespace

void settleQuoting(Dialect& dialect) {
  if (!dialect.quote || dialect.escape == dialect.quote) dialect.escape.reset();
  for (const std::optional<char> special : {dialect.quote, dialect.escape}) {
    if (special && (isSpace(*special) || dialect.separator.find(*special) != kNone)) {
      throw SqlError("the quote or escape character `{}` cannot be a space or a part of the separator", *special);
    }
  }
}

ShelterFinder::ShelterFinder(std::string_view lines, const Dialect& dialect, size_t from)
    : text_(lines), dialect_(dialect), position_(from), nextComment_(findComment(from)) {}

Shelter ShelterFinder::next() {
  if (!dialect_.quote && dialect_.escape) return nextEscape();
  while (true) {
    if (nextComment_ < position_) nextComment_ = findComment(position_);
    const size_t open = dialect_.quote ? text_.substr(0, nextComment_).find(*dialect_.quote, position_) : kNone;
    if (open == kNone) {
      if (nextComment_ == kNone) return {};
      position_ = text_.find_first_of(kLineEnds, nextComment_);
      return {.begin = nextComment_, .end = position_};
    }
    position_ = open + 1;
    if (!startsCell(open)) continue;

    const size_t close = findClosingQuote(open);
    position_ = close == kNone ? text_.size() : close + 1;
    if (close == kNone) return {.begin = open, .end = position_, .fault = Shelter::Fault::Unclosed};
    if (endsCell(position_)) return {.begin = open, .end = position_};
    // A cell such as `"Best" offer` is plain text, unless its quotes would change where a cell ends.
    const std::string_view quoted = text_.substr(open, close - open);
    if (quoted.ends_with('\\') || quoted.find_first_of(kLineEnds) != kNone ||
        quoted.find(dialect_.separator) != kNone) {
      return {.begin = open, .end = position_, .fault = Shelter::Fault::TextAfterQuote};
    }
  }
}

Shelter ShelterFinder::nextEscape() {
  const size_t escape = text_.find(*dialect_.escape, position_);
  if (escape == kNone) return {};
  // Hive cuts lines before it looks at escapes.
  position_ = escape + (isLineEnd(text_[escape + 1]) ? 1 : 2);
  return {.begin = escape, .end = position_};
}

bool ShelterFinder::startsCell(size_t at) const {
  for (; at > 0; --at) {
    const char before = text_[at - 1];
    if (isLineEnd(before)) return true;
    if (before == dialect_.separator.back()) {
      if (dialect_.separator.size() == 1 || text_.substr(0, at).ends_with(dialect_.separator)) return true;
    }
    if (!isPadding(before)) return false;
  }
  return true;
}

bool ShelterFinder::endsCell(size_t at) const {
  for (;; ++at) {
    if (isLineEnd(text_[at])) return true;
    if (text_[at] == dialect_.separator.front()) {
      if (dialect_.separator.size() == 1 || text_.substr(at).starts_with(dialect_.separator)) return true;
    }
    if (!isPadding(text_[at])) return false;
  }
}

size_t ShelterFinder::findClosingQuote(size_t open) const {
  const char quote = *dialect_.quote;
  for (size_t from = open + 1;;) {
    const size_t at = text_.find(quote, from);
    if (at == kNone) return kNone;
    size_t escapes = 0;
    while (at - escapes > from && text_[at - escapes - 1] == dialect_.escape) ++escapes;
    const bool isEscaped = escapes % 2 == 1;
    if (!isEscaped && text_[at + 1] != quote) return at;
    from = at + (isEscaped ? 1 : 2);
  }
}

size_t ShelterFinder::findComment(size_t from) const {
  if (!dialect_.comment) return kNone;
  size_t at = text_.find(*dialect_.comment, from);
  while (at != kNone && at > 0 && !isLineEnd(text_[at - 1])) at = text_.find(*dialect_.comment, at + 1);
  return at;
}

size_t measureQuotedRecords(std::string_view lines, bool startsFile, const Dialect& dialect) {
  if (dialect.quote && endsInsideQuotes(lines, dialect)) lines = withoutOpenRecord(lines, dialect);
  // The chunk that starts a file must hold its header.
  return startsFile && dialect.hasHeader && !hasRow(lines, dialect) ? 0 : lines.size();
}

bool isBlankOrComment(std::string_view line, const Dialect& dialect) {
  if (!line.empty() && line.front() == dialect.comment) return true;
  return trimSpaces(line).empty() && (dialect.separator.empty() || line.find(dialect.separator) == kNone);
}

bool isEmptyRow(std::string_view line, const Dialect& dialect) {
  return std::ranges::all_of(line, [&](char c) { return c == ' ' || dialect.separator.find(c) != kNone; });
}

}  // namespace osmia::engine
