#include "storage/formats/json_records.h"

#include <utility>

#include "core/base/ascii.h"
#include "core/text/utf8.h"

namespace osmia::engine {

JsonRecords::JsonRecords(const TextChunk& chunk, const JsonOptions& options, bool isMultiLine, ProblemLog& problems)
    : chunk_(chunk),
      lineFeeds_(chunk),
      at_(chunk.text.data()),
      end_(at_ + chunk.text.size()),
      parser_(options.syntax),
      isMultiLine_(isMultiLine),
      problems_(problems),
      outcome_(options.mode == JsonMode::DropMalformed ? "it is dropped" : "it is read as a row of NULLs"),
      isAtFirstLine_(chunk.startsFile) {}

std::optional<JsonRecords::Record> JsonRecords::next() { return isMultiLine_ ? nextInAnyLayout() : nextByLine(); }

std::optional<JsonRecords::Record> JsonRecords::nextByLine() {
  while (elements_.current == elements_.last) {
    if (at_ == end_) return std::nullopt;
    const std::string_view line = lineFeeds_.nextLine({at_, end_});
    at_ += line.size() + 1;
    if (std::optional<Record> record = readLine(line)) return record;
  }
  const JsonNode& element = *elements_;
  ++elements_;
  return checked(element);
}

/// Nothing for a blank line, and for an array, whose elements are left for later.
std::optional<JsonRecords::Record> JsonRecords::readLine(std::string_view line) {
  const char* end = line.data() + line.size();
  if (skipJsonBlanks(line.data(), end, parser_.syntax()) == end) return std::nullopt;
  const bool isFirst = std::exchange(isAtFirstLine_, false);
  const JsonNode* root = parser_.parse(line);
  if (root == nullptr) {
    const std::string_view text = trimSpaces(line);
    if (isFirst && (text.ends_with('{') || text.ends_with('[') || (text.starts_with('[') && text.ends_with(',')))) {
      problems_.fail(chunk_, line.data(),
                     {.what = fmt::format("{} begins a JSON value that goes on in the next line", excerptOf(text)),
                      .hint = kMultiLineHint});
    }
    problems_.noteLines("malformed", chunk_, line.data(), 1, [&] { return explainMalformed(line); });
    return Record{nullptr, line};
  }
  const std::string_view rest(skipJsonBlanks(root->end, end, parser_.syntax()), end);
  if (!rest.empty() && root->isContainer()) {
    problems_.noteLines("trailing", chunk_, line.data(), 1, [&] {
      return Problem{fmt::format("{} follows the JSON value", excerptOf(rest)), "it is ignored",
                     "To read several values on one line, use USING json OPTIONS (multiLine 'true')."};
    });
  }
  if (!root->is(JsonKind::Array)) return Record{checked(*root).object, line};
  elements_ = root->elements();
  return std::nullopt;
}

Problem JsonRecords::explainMalformed(std::string_view line) const {
  const std::string_view before(line.data(), parser_.errorPosition());
  if (before.size() == line.size()) {
    return {fmt::format("the JSON in {} is cut short", excerptOf(line)), outcome_, kMultiLineHint};
  }
  const std::string_view rest = line.substr(before.size());
  const bool mayBeTooDeep = before.size() >= JsonParser::kMaxDepth && (rest[0] == '[' || rest[0] == '{');
  return {fmt::format("the JSON is malformed at character {}, {}", countCharacters(before) + 1, excerptOf(rest)),
          outcome_, mayBeTooDeep ? fmt::format("Values can be nested at most {} deep.", JsonParser::kMaxDepth) : ""};
}

bool JsonRecords::skip(char symbol) {
  at_ = skipJsonBlanks(at_, end_, parser_.syntax());
  if (at_ == end_ || *at_ != symbol) return false;
  ++at_;
  return true;
}

/// An outermost array is never parsed whole, so only one record's nodes are in memory at a time.
std::optional<JsonRecords::Record> JsonRecords::nextInAnyLayout() {
  const auto failAt = [&](const char* position) {
    const std::string_view rest(position, end_);
    if (rest.empty()) problems_.fail(chunk_, end_ - 1, {.what = "the file ends in the middle of a JSON value"});
    problems_.fail(chunk_, position,
                   {.what = fmt::format("the JSON is malformed at {}", excerptOf(rest.substr(0, rest.find('\n'))))});
  };
  if (isInArray_ && !skip(',')) {
    if (!skip(']')) failAt(at_);
    isInArray_ = false;
  }
  while (!isInArray_ && skip('[')) isInArray_ = !skip(']');
  if (!isInArray_ && at_ == end_) return std::nullopt;
  const JsonNode* value = parser_.parsePlainly({at_, end_});
  if (value == nullptr) failAt(parser_.errorPosition());
  at_ = value->end;
  return checked(*value);
}

JsonRecords::Record JsonRecords::checked(const JsonNode& value) {
  if (value.is(JsonKind::Object)) return {&value, value.source()};
  problems_.noteLines("not an object", chunk_, value.begin, 1, [&] {
    return Problem{.what = fmt::format("{} is not a JSON object", excerptOf(value.source())), .outcome = outcome_};
  });
  return {nullptr, value.source()};
}

}  // namespace osmia::engine
