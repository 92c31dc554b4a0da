#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace osmia::engine {

/// How lines divide into rows and cells.
struct Dialect {
  /// Empty if a whole line is one cell.
  std::string separator;
  /// Quotes a cell that starts with it, padding aside. Within the cell it is written twice.
  std::optional<char> quote;
  /// With a quote, it protects a quote or itself in a quoted cell. Without one, it protects any character.
  std::optional<char> escape;
  /// Starts a line that holds no row.
  std::optional<char> comment;

  /// Whether the first row of each file names the columns.
  bool hasHeader = false;
  /// A blank line is never a row of several columns; this skips it in a table of one column too.
  bool skipsBlankLines = false;
  /// Skips rows that have nothing but separators.
  bool skipsEmptyRows = false;
  bool lastColumnTakesRest = false;

  // For cells that are not quoted.
  bool trimsLeadingSpace = false;
  bool trimsTrailingSpace = false;
  bool emptyCellIsNull = false;
  /// What a pair of quotes with nothing between them stands for.
  std::string emptyValue;
};

/// For a CSV dialect as the user declared it. Drops an escape that adds nothing to the quote, and throws if the
/// separator holds either.
void settleQuoting(Dialect& dialect);

/// A stretch of text in which separators and line ends mean nothing: a quoted cell, an escaped character or a comment.
struct Shelter {
  enum class Fault : uint8_t { None, Unclosed, TextAfterQuote };

  /// Both are npos if there is none. `end` is past the last byte.
  size_t begin = std::string_view::npos;
  size_t end = std::string_view::npos;
  Fault fault = Fault::None;
};

/// Finds the shelters of whole lines, in order. Lines may end with LF, CRLF or CR.
class ShelterFinder {
 public:
  /// `from` lies outside any shelter.
  ShelterFinder(std::string_view lines, const Dialect& dialect, size_t from = 0);

  Shelter next();

 private:
  Shelter nextEscape();
  bool startsCell(size_t at) const;
  bool endsCell(size_t at) const;
  size_t findClosingQuote(size_t open) const;
  size_t findComment(size_t from) const;

  std::string_view text_;
  const Dialect& dialect_;
  size_t position_;
  size_t nextComment_;
};

inline bool isLineEnd(char c) { return c == '\n' || c == '\r'; }

/// The first record that is neither blank, a comment nor an empty row, with a line end. Empty if there is none.
std::string_view findHeader(std::string_view lines, const Dialect& dialect);

/// The size of the front of `lines` that holds only whole records, or 0 to be asked again with more. The lines start
/// with a record.
size_t measureQuotedRecords(std::string_view lines, bool startsFile, const Dialect& dialect);

// These two are for a dialect with a quote, and for whole lines from anywhere in a file.

/// Whether the last line end lies within a quoted cell.
bool endsInsideQuotes(std::string_view lines, bool startsInsideQuotes, const Dialect& dialect);
/// For lines that start within a quoted cell: the position of the line end that ends its record, if they hold that.
std::optional<size_t> findEndOfOpenRecord(std::string_view lines, const Dialect& dialect);

/// Whether a reader would end the cell early if the text were written as it stands.
bool wouldBeCut(std::string_view text, std::string_view separator, bool isLastCell);

/// Whether a line holds no row, in a table that skips blank lines.
bool isBlankOrComment(std::string_view line, const Dialect& dialect);

/// Whether a line has nothing but separators and spaces.
bool isEmptyRow(std::string_view line, const Dialect& dialect);

}  // namespace osmia::engine
