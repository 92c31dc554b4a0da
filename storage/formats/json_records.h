#pragma once

#include "core/json/json_options.h"
#include "core/json/json_parser.h"
#include "storage/formats/text/problem_log.h"

namespace osmia::engine {

inline constexpr const char* kMultiLineHint =
    "If records span several lines, read the file with USING json OPTIONS (multiLine 'true').";

/// Walks over the records in one chunk of a JSON file: a value on each line, or with `isMultiLine` one value after
/// another in any layout, for which the chunk is the whole file. Each element of an outermost array is a record.
class JsonRecords {
 public:
  struct Record {
    /// An object, or null for a bad record. It lasts until the next record is read.
    const JsonNode* object;
    std::string_view source;
  };

  /// Bad records are noted in `problems`.
  JsonRecords(const TextChunk& chunk, const JsonOptions& options, bool isMultiLine, ProblemLog& problems);

  /// Throws where it cannot tell records apart: in a malformed multi-line file, or an indented one read by lines.
  std::optional<Record> next();

 private:
  std::optional<Record> nextByLine();
  std::optional<Record> nextInAnyLayout();
  std::optional<Record> readLine(std::string_view line);
  Record checked(const JsonNode& value);
  bool skip(char symbol);
  Problem explainMalformed(std::string_view line) const;

  const TextChunk& chunk_;
  LineFeeds lineFeeds_;
  const char* at_;
  const char* end_;
  JsonParser parser_;
  bool isMultiLine_;
  ProblemLog& problems_;
  std::string outcome_;
  bool isAtFirstLine_;
  /// What is left of an array on one line.
  JsonNode::Children<false> elements_{};
  bool isInArray_ = false;
};

}  // namespace osmia::engine
