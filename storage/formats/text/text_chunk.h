#pragma once

#include <compare>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/base/buffer.h"
#include "storage/formats/text/dialect.h"

namespace osmia::engine {

/// How a format wants its files cut into chunks.
struct LineOptions {
  /// As the user declared it; empty for UTF-8.
  std::string encoding;
  /// How a user of this format declares an encoding, for errors.
  std::string encodingHint = "Declare the file's encoding with the option `encoding`, such as encoding 'GBK'.";
  /// Whether bytes that are invalid in the encoding become U+FFFD, and not an error.
  bool replacesInvalidBytes = false;
  /// How a user of this format asks for that.
  std::string_view replacementHint = "To read stray bytes as U+FFFD, add the option replaceInvalidBytes 'true'.";
  /// Whether the files are SequenceFiles, whose values are the lines.
  bool isSequenceFile = false;
  /// Lines to leave out of each file. Blank lines after the footer do not count.
  size_t headerLines = 0;
  size_t footerLines = 0;
  /// Whether the header reaches at least to the first line that is not blank.
  bool headerHasText = false;
  /// LF, CRLF or CR: what ends the lines that are written.
  std::string lineEnd = "\n";
  /// The option, if one is given, by which `lineEnd` alone ends a line that is read. Lines are cut at every kind of
  /// line end, so text in which that makes a difference is refused.
  std::string_view lineEndOption;
  /// As in byte_separators.h.
  std::string byteSeparators;
  /// For a format with quotes or a row of names: a file's dialect. Chunks then never end inside quotes or before that
  /// row.
  std::function<std::shared_ptr<const Dialect>(std::string_view path)> dialectOf;
  /// Whether each file is one chunk.
  bool keepsFilesWhole = false;

  /// A chunk stays in the processor's cache from its read to its last column.
  size_t chunkSize = size_t{256} << 10;
  size_t morselSize = size_t{4} << 20;

  std::string invalidTextHint() const { return encodingHint + " " + std::string(replacementHint); }
};

/// A line of a scan's input. Its number in the file is only worked out for a message, by TextFiles::describe.
struct TextPlace {
  size_t file = 0;
  uint64_t chunkOffset = 0;
  size_t linesIntoChunk = 0;

  auto operator<=>(const TextPlace&) const = default;
};

/// Whole lines of one file. As TextFiles hands it out, the text is valid UTF-8 and not empty, and every line, the
/// last too, ends with a single LF. Strings may point into it for as long as they keep its owner() alive.
struct TextChunk {
  Buffer text;
  /// The file's position in the scan.
  size_t file = 0;
  /// The bytes of UTF-8 that come before it in the file. In a SequenceFile, the bytes as they are stored.
  uint64_t offset = 0;
  /// Whether only skipped header lines come before it.
  bool startsFile = false;
  /// What LineOptions::dialectOf gives for the file, if there is such a function.
  std::shared_ptr<const Dialect> dialect;
  /// If that dialect has a header: the file's row of names, with its line end. Empty if the file has no rows.
  Buffer header;
  /// The LFs that end no line, since they lie within the values of a SequenceFile: their numbers among all of the
  /// text's.
  std::vector<uint32_t> innerLineFeeds;
  bool hasReplacedBytes = false;

  /// The line that holds a byte of the text. It counts lines, so it is for messages only.
  TextPlace placeOf(const char* byte) const;
};

/// Tells which LFs of a chunk end a line, as they are met in order. The chunk outlives it.
class LineFeeds {
 public:
  explicit LineFeeds(const TextChunk& chunk) : inner_(chunk.innerLineFeeds) {}

  /// Call it once for each.
  bool nextEndsLine() {
    const bool isInner = !inner_.empty() && inner_.front() == count_;
    if (isInner) inner_ = inner_.subspan(1);
    ++count_;
    return !isInner;
  }

  /// The first line of `rest`, which is the chunk's text from the start of the next line on.
  std::string_view nextLine(std::string_view rest) {
    size_t end = rest.find('\n');
    while (!nextEndsLine()) end = rest.find('\n', end + 1);
    return rest.substr(0, end);
  }

 private:
  std::span<const uint32_t> inner_;
  uint32_t count_ = 0;
};

}  // namespace osmia::engine
