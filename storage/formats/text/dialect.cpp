#include "storage/formats/text/dialect.h"

#include <algorithm>
#include <cstring>

#include "core/base/ascii.h"
#include "core/base/error.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kLineEnds = "\r\n";

bool isPadding(char c) { return c == ' ' || c == '\t'; }

size_t findLast(std::string_view text, char wanted) {
  const void* found = memrchr(text.data(), wanted, text.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

/// A late position that is outside quotes whatever came before it, or 0. A lone quote after an ordinary character
/// cannot open a cell, so it either closes one or is plain text. This spares the thread that cuts a file into chunks
/// from following every quote while the others wait.
size_t findUnquotedPosition(std::string_view text, const Dialect& dialect) {
  if (dialect.comment) return 0;
  const char quote = *dialect.quote;
  for (size_t at = findLast(text, quote); at != std::string_view::npos && at > 0;
       at = findLast(text.substr(0, at), quote)) {
    const char before = text[at - 1];
    const bool followsText =
        before != quote && before != dialect.escape && before != dialect.separator.back() && !isSpace(before);
    if (followsText && text[at + 1] != quote) return at + 1;
  }
  return 0;
}

bool leavesQuoteOpen(std::string_view lines, const Dialect& dialect) {
  ShelterFinder finder(lines, dialect, findUnquotedPosition(lines, dialect));
  for (Shelter shelter = finder.next(); shelter.begin != std::string_view::npos; shelter = finder.next()) {
    if (shelter.fault == Shelter::Fault::Unclosed) return true;
  }
  return false;
}

/// Up to the last line end that is outside quotes, of lines that end inside them.
std::string_view withoutOpenRecord(std::string_view lines, const Dialect& dialect) {
  size_t size = 0;
  size_t unquoted = 0;
  ShelterFinder finder(lines, dialect);
  for (Shelter shelter = finder.next(); shelter.begin != std::string_view::npos; shelter = finder.next()) {
    const size_t end = lines.substr(unquoted, shelter.begin - unquoted).find_last_of(kLineEnds);
    if (end != std::string_view::npos) size = unquoted + end + 1;
    unquoted = shelter.end;
  }
  return lines.substr(0, size);
}

/// The position of the first line end outside quotes, or npos.
size_t findEndOfFirstRecord(std::string_view lines, const Dialect& dialect) {
  size_t end = lines.find_first_of(kLineEnds);
  ShelterFinder finder(lines, dialect);
  for (Shelter shelter = finder.next(); shelter.begin < end; shelter = finder.next()) {
    if (shelter.end > end) end = lines.find_first_of(kLineEnds, shelter.end);
  }
  return end;
}

/// The size of the first record, with the first byte of its line end.
size_t measureFirstRecord(std::string_view lines, const Dialect& dialect) {
  return std::min(findEndOfFirstRecord(lines, dialect), lines.size() - 1) + 1;
}

/// Lines that start within a quoted cell read as they would if its opening quote came just before them.
std::string afterOpeningQuote(std::string_view lines, const Dialect& dialect) {
  return std::string(1, *dialect.quote).append(lines);
}

}  // namespace

void settleQuoting(Dialect& dialect) {
  if (!dialect.quote || dialect.escape == dialect.quote) dialect.escape.reset();
  for (const std::optional<char> special : {dialect.quote, dialect.escape}) {
    if (special && (isSpace(*special) || dialect.separator.find(*special) != std::string_view::npos)) {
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
    const size_t open =
        dialect_.quote ? text_.substr(0, nextComment_).find(*dialect_.quote, position_) : std::string_view::npos;
    if (open == std::string_view::npos) {
      if (nextComment_ == std::string_view::npos) return {};
      position_ = text_.find_first_of(kLineEnds, nextComment_);
      return {.begin = nextComment_, .end = position_};
    }
    position_ = open + 1;
    if (!startsCell(open)) continue;

    const size_t close = findClosingQuote(open);
    position_ = close == std::string_view::npos ? text_.size() : close + 1;
    if (close == std::string_view::npos) return {.begin = open, .end = position_, .fault = Shelter::Fault::Unclosed};
    if (endsCell(position_)) return {.begin = open, .end = position_};
    // A cell such as `"Best" offer` is plain text, unless its quotes would change where a cell ends.
    const std::string_view quoted = text_.substr(open, close - open);
    if (quoted.ends_with('\\') || quoted.find_first_of(kLineEnds) != std::string_view::npos ||
        quoted.find(dialect_.separator) != std::string_view::npos) {
      return {.begin = open, .end = position_, .fault = Shelter::Fault::TextAfterQuote};
    }
  }
}

Shelter ShelterFinder::nextEscape() {
  const size_t escape = text_.find(*dialect_.escape, position_);
  if (escape == std::string_view::npos) return {};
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
    if (at == std::string_view::npos) return std::string_view::npos;
    size_t escapes = 0;
    while (at - escapes > from && text_[at - escapes - 1] == dialect_.escape) ++escapes;
    const bool isEscaped = escapes % 2 == 1;
    if (!isEscaped && text_[at + 1] != quote) return at;
    from = at + (isEscaped ? 1 : 2);
  }
}

size_t ShelterFinder::findComment(size_t from) const {
  if (!dialect_.comment) return std::string_view::npos;
  size_t at = text_.find(*dialect_.comment, from);
  while (at != std::string_view::npos && at > 0 && !isLineEnd(text_[at - 1]))
    at = text_.find(*dialect_.comment, at + 1);
  return at;
}

std::string_view findHeader(std::string_view lines, const Dialect& dialect) {
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find_first_of(kLineEnds));
    if (!isBlankOrComment(line, dialect) && !isEmptyRow(line, dialect)) {
      return lines.substr(0, measureFirstRecord(lines, dialect));
    }
    lines.remove_prefix(line.size() + 1);
  }
  return lines;
}

size_t measureQuotedRecords(std::string_view lines, bool startsFile, const Dialect& dialect) {
  if (dialect.quote && leavesQuoteOpen(lines, dialect)) lines = withoutOpenRecord(lines, dialect);
  // The chunk that starts a file must hold its header.
  return startsFile && dialect.hasHeader && findHeader(lines, dialect).empty() ? 0 : lines.size();
}

bool endsInsideQuotes(std::string_view lines, bool startsInsideQuotes, const Dialect& dialect) {
  if (lines.find(*dialect.quote) == std::string_view::npos) return startsInsideQuotes;
  if (startsInsideQuotes) return leavesQuoteOpen(afterOpeningQuote(lines, dialect), dialect);
  return leavesQuoteOpen(lines, dialect);
}

std::optional<size_t> findEndOfOpenRecord(std::string_view lines, const Dialect& dialect) {
  const size_t end = findEndOfFirstRecord(afterOpeningQuote(lines, dialect), dialect);
  return end == std::string_view::npos ? std::nullopt : std::optional(end - 1);
}

bool wouldBeCut(std::string_view text, std::string_view separator, bool isLastCell) {
  if (text.find(separator) != std::string_view::npos) return true;
  if (isLastCell || separator.size() == 1) return false;
  // With `||`, the text `a|` and the separator after it read as `a` and a cell that starts with `|`.
  const std::string_view tail = text.substr(text.size() - std::min(text.size(), separator.size() - 1));
  return (std::string(tail) += separator).find(separator) < tail.size();
}

bool isBlankOrComment(std::string_view line, const Dialect& dialect) {
  if (!line.empty() && line.front() == dialect.comment) return true;
  return trimSpaces(line).empty() &&
         (dialect.separator.empty() || line.find(dialect.separator) == std::string_view::npos);
}

bool isEmptyRow(std::string_view line, const Dialect& dialect) {
  return std::ranges::all_of(line,
                             [&](char c) { return c == ' ' || dialect.separator.find(c) != std::string_view::npos; });
}

}  // namespace osmia::engine
