// simdjson's On-Demand interface is used because it hands out each token as it was written. Its DOM rewrites numbers,
// and refuses some that Spark takes. On-Demand checks only what is visited, while to Spark damage anywhere spoils the
// document, so every value is visited.
//
// simdjson checks the UTF-8, that no string has a control character, and the brackets, commas and colons. That leaves
// the inside of each token to be checked here.

#include "core/json/standard_json_parser.h"

#include <simdjson.h>

#include <algorithm>

#include "core/base/buffer.h"
#include "core/base/bytes.h"
#include "core/json/json_tokens.h"

namespace osmia::engine {
namespace {

/// Walks one document and writes its nodes. Each method returns whether what it read is valid.
class NodeWriter {
 public:
  /// The walk recurses, so deeper documents are left to the plain parser, which keeps its own stack.
  static constexpr size_t kMaxDepth = 64;

  /// simdjson reads `padded`, a copy of `text` that blanks follow. The nodes point into `text`.
  NodeWriter(std::string_view text, const char* padded, PodArray<JsonNode>& nodes)
      : original_(text.data()),
        begin_(padded),
        end_(padded + text.size()),
        consumed_(padded),
        nextSpecialByte_(findSpecialByte(padded)),
        storage_(nodes),
        nodes_(nodes.data()),
        capacity_(nodes.size()) {}

  bool readDocument(simdjson::ondemand::document& document) {
    // Unlike get_value(), these check that the last token closes the document, which keeps the walk inside it.
    const char* begin = skipJsonBlanks(consumed_, end_, {});
    if (*begin == '{') return readObject(document, begin, 1);
    return *begin == '[' && readArray(document, begin, 1);
  }

 private:
  [[gnu::always_inline]] bool readValue(simdjson::ondemand::value& value, size_t depth) {
    // This runs up to the next token, so it may end in blanks.
    const std::string_view raw = value.raw_json_token();
    const char* begin = raw.data();
    const char* nextToken = begin + raw.size();
    if (begin >= end_) return false;
    noteBlanksBefore(begin, consumed_ + 1);
    if (*begin == '"') return value.get_raw_json_string().error() == simdjson::SUCCESS && readString(begin, nextToken);
    if (*begin == '{') return readObject(value, begin, depth + 1);
    if (*begin == '[') return readArray(value, begin, depth + 1);
    return readNumberOrWord(begin, nextToken);
  }

  template <typename Source>
  bool readObject(Source& source, const char* begin, size_t depth) {
    simdjson::ondemand::object object;
    if (depth > kMaxDepth || source.get_object().get(object) != simdjson::SUCCESS) return false;
    const OpenContainer container = open(begin, JsonKind::Object);
    for (auto member : object) {
      if (member.error() != simdjson::SUCCESS) return false;
      simdjson::ondemand::field& field = member.value_unsafe();
      const char* key = field.key().raw() - 1;
      noteBlanksBefore(key, consumed_ + 1);
      if (!readString(key, field.value().raw_json_token().data())) return false;
      if (!readValue(field.value(), depth)) return false;
    }
    close(container, '}');
    return true;
  }

  template <typename Source>
  bool readArray(Source& source, const char* begin, size_t depth) {
    simdjson::ondemand::array array;
    if (depth > kMaxDepth || source.get_array().get(array) != simdjson::SUCCESS) return false;
    const OpenContainer container = open(begin, JsonKind::Array);
    for (auto element : array) {
      if (element.error() != simdjson::SUCCESS || !readValue(element.value_unsafe(), depth)) return false;
    }
    close(container, ']');
    return true;
  }

  /// Only blanks, and after a key the colon, lie between the closing quote and `limit`.
  [[gnu::always_inline]] bool readString(const char* begin, const char* limit) {
    const char* end = limit;
    while (end[-1] != '"') --end;
    if (nextSpecialByte_ >= end) [[likely]] {
      add(begin, {end, JsonKind::String, true});
      return true;
    }
    const JsonToken token = scanJsonString(nextSpecialByte_, end, '"', kStandardSyntax);
    if (token.end != end) return false;
    add(begin, token);
    nextSpecialByte_ = findSpecialByte(end);
    return true;
  }

  [[gnu::always_inline]] bool readNumberOrWord(const char* begin, const char* nextToken) {
    if (isPlainInteger(begin, nextToken)) [[likely]] {
      add(begin, {nextToken, JsonKind::Integer, true});
      return true;
    }
    const JsonToken token = scanJsonScalar(begin, end_, kStandardSyntax);
    // simdjson takes `12x` for one token.
    if (token.end == nullptr || (token.end != nextToken && !isJsonBlank(*token.end))) return false;
    add(begin, token);
    return true;
  }

  /// Whether the text is only digits, with no leading zero. It looks at eight bytes at once, as a loop over each byte
  /// of numbers that vary in length would mispredict its end.
  static bool isPlainInteger(const char* begin, const char* end) {
    if (*begin == '0') return end - begin == 1;
    constexpr ptrdiff_t kWordSize = sizeof(uint64_t);
    for (; end - begin > kWordSize; begin += kWordSize) {
      if (markNonDigits(begin) != 0) return false;
    }
    const size_t bitsPastEnd = 8 * (kWordSize - (end - begin));
    return markNonDigits(begin) << bitsPastEnd == 0;
  }

  /// The top bit of the first of eight bytes that is no digit, and perhaps of some after it.
  static uint64_t markNonDigits(const char* at) {
    constexpr uint64_t kEachByte = 0x0101010101010101;
    // Digits become 0 to 9, the only values that stay below 0x80 both as they are and with 0x76 added.
    const uint64_t values = loadUnaligned<uint64_t>(at) ^ ('0' * kEachByte);
    return (values | (values + 0x76 * kEachByte)) & (0x80 * kEachByte);
  }

  /// The next backslash or first byte of a four-byte character, or the end. A string without either is canonical.
  const char* findSpecialByte(const char* at) const {
    const auto isSpecial = [](char byte) { return (byte == '\\') | (static_cast<uint8_t>(byte) >= 0xF0); };
    // A block of fixed size with no early exit is a loop that the compiler vectorizes.
    constexpr size_t kBlockSize = 32;
    for (; at < end_; at += kBlockSize) {
      uint8_t hasSpecial = 0;
      for (size_t i = 0; i < kBlockSize; ++i) hasSpecial |= isSpecial(at[i]);
      if (hasSpecial != 0) return std::find_if(at, at + kBlockSize, isSpecial);
    }
    return end_;
  }

  /// An array or object that has not been closed yet.
  struct OpenContainer {
    size_t node;
    size_t irregularitiesBefore;
  };

  OpenContainer open(const char* begin, JsonKind kind) {
    const OpenContainer container{count_, irregularities_};
    // The bracket is left unconsumed: it stands before the first child as a comma does before the others.
    add(begin, {begin, kind, true});
    return container;
  }

  /// simdjson has found the bracket, but does not say where.
  void close(const OpenContainer& container, char bracket) {
    const bool isEmpty = count_ == container.node + 1;
    const char* expected = isEmpty ? consumed_ + 1 : consumed_;
    const char* at = expected;
    while (*at != bracket) ++at;
    noteBlanksBefore(at, expected);
    consumed_ = at + 1;

    JsonNode& node = nodes_[container.node];
    node.end = inOriginal(consumed_);
    node.extent = static_cast<uint32_t>(count_ - container.node);
    node.isCanonical = irregularities_ == container.irregularitiesBefore;
  }

  const char* inOriginal(const char* at) const { return original_ + (at - begin_); }

  void noteBlanksBefore(const char* token, const char* placeIfCompact) {
    irregularities_ += token != placeIfCompact ? 1 : 0;
  }

  [[gnu::always_inline]] void add(const char* begin, const JsonToken& token) {
    if (count_ == capacity_) [[unlikely]] {
      grow();
    }
    nodes_[count_] = {inOriginal(begin), inOriginal(token.end), 1, token.kind, token.isCanonical};
    ++count_;
    irregularities_ += token.isCanonical ? 0 : 1;
    consumed_ = token.end;
  }

  [[gnu::noinline]] void grow() {
    capacity_ = 2 * capacity_ + 64;
    storage_.resize(capacity_);
    nodes_ = storage_.data();
  }

  static constexpr JsonSyntax kStandardSyntax{.allowsSingleQuotes = false, .allowsControlCharacters = false};

  const char* original_;
  const char* begin_;
  const char* end_;
  /// Where the last token ends. In compact text the next begins one byte later, after a bracket, comma or colon.
  const char* consumed_;
  const char* nextSpecialByte_;
  /// The runs of blanks, and the tokens that are not canonical, so far.
  size_t irregularities_ = 0;
  PodArray<JsonNode>& storage_;
  JsonNode* nodes_;
  size_t capacity_;
  size_t count_ = 0;
};

}  // namespace

struct StandardJsonParser::Scratch {
  simdjson::ondemand::parser parser;
  PodArray<char> padded;
  PodArray<JsonNode> nodes;
};

StandardJsonParser::StandardJsonParser() = default;

StandardJsonParser::~StandardJsonParser() = default;

const JsonNode* StandardJsonParser::parse(std::string_view text) {
  if (!scratch_) scratch_ = std::make_unique<Scratch>();
  simdjson::ondemand::parser& parser = scratch_->parser;
  // By itself the parser grows to just the size that it needs, again for each slightly longer document.
  if (parser.capacity() < text.size() && parser.allocate(text.size() + text.size() / 2) != simdjson::SUCCESS) {
    return nullptr;
  }

  // simdjson reads past the end, and in a document that is cut short takes the byte there for the next token.
  PodArray<char>& padded = scratch_->padded;
  padded.resize(text.size() + simdjson::SIMDJSON_PADDING);
  char* padding = std::ranges::copy(text, padded.data()).out;
  std::fill_n(padding, simdjson::SIMDJSON_PADDING, ' ');

  simdjson::ondemand::document document;
  if (parser.iterate(padded.data(), text.size(), padded.size()).get(document) != simdjson::SUCCESS) return nullptr;
  const bool isValid = NodeWriter(text, padded.data(), scratch_->nodes).readDocument(document);
  return isValid ? scratch_->nodes.data() : nullptr;
}

}  // namespace osmia::engine
