// A text goes to simdjson first. Whatever that route refuses is read again here, byte by byte, with all that Spark
// allows, and the second verdict stands.

#include "core/json/json_parser.h"

#include <array>

#include "core/base/buffer.h"
#include "core/json/standard_json_parser.h"
#include "core/simd/kernels.h"

namespace osmia::engine {
namespace {

/// Below this size, starting simdjson costs more than it saves.
constexpr size_t kLeastSizeForSimdjson = 48;

class Tokens {
 public:
  Tokens(std::string_view text, const JsonSyntax& syntax)
      : at_(text.data()), end_(text.data() + text.size()), syntax_(syntax) {}

  /// Moves to the first token from `previousEnd` on, and returns its first byte, or 0 if there is none.
  char advance(const char* previousEnd) {
    at_ = previousEnd;
    if (at_ < end_ && (*at_ <= ' ' || *at_ == '/')) at_ = skipJsonBlanks(at_, end_, syntax_);
    return at_ < end_ ? *at_ : '\0';
  }
  const char* position() const { return at_; }
  JsonToken key() const { return at_ < end_ ? scanJsonKey(at_, end_, syntax_) : JsonToken{}; }
  JsonToken scalar() const { return at_ < end_ ? scanJsonScalar(at_, end_, syntax_) : JsonToken{}; }

 private:
  const char* at_;
  const char* end_;
  const JsonSyntax& syntax_;
};

/// An array or object that has not been closed yet.
struct OpenContainer {
  uint32_t node;
  uint32_t irregularitiesBefore;
};

/// Checks the grammar and writes the nodes. It keeps its own stack, so no input can exhaust the thread's.
class TreeBuilder {
 public:
  TreeBuilder(Tokens tokens, const char* text, PodArray<JsonNode>& nodes, OpenContainer* stack)
      : tokens_(tokens),
        consumed_(text),
        storage_(nodes),
        nodes_(nodes.data()),
        capacity_(nodes.size()),
        stack_(stack) {}

  [[gnu::flatten]] const JsonNode* build() {
    for (char next = advance();; next = advance()) {
      if (closer_ == '}') next = readKey(next);
      if (next == '{' || next == '[') {
        if (!open(next)) return nullptr;
        if (!isEmpty()) continue;
        close();
      } else if (next == '\0' || !add(tokens_.scalar())) {
        return nullptr;
      }
      while (depth_ > 0 && (next = advance()) == closer_) close();
      if (depth_ == 0) return nodes_;
      if (next != ',') return nullptr;
    }
  }

  const char* position() const { return tokens_.position(); }

 private:
  /// Takes the next token for one byte long, until add() knows better.
  char advance() {
    const char first = tokens_.advance(consumed_);
    irregularities_ += tokens_.position() != consumed_ ? 1 : 0;
    consumed_ = tokens_.position() + 1;
    return first;
  }

  /// Returns the first byte of the value, or 0.
  char readKey(char first) { return first != '\0' && add(tokens_.key()) && advance() == ':' ? advance() : '\0'; }

  bool add(const JsonToken& token) {
    if (token.end == nullptr) return false;
    if (count_ == capacity_) [[unlikely]] {
      capacity_ = 2 * capacity_ + 64;
      storage_.resize(capacity_);
      nodes_ = storage_.data();
    }
    nodes_[count_++] = {tokens_.position(), token.end, 1, token.kind, token.isCanonical};
    irregularities_ += token.isCanonical ? 0 : 1;
    consumed_ = token.end;
    return true;
  }

  bool open(char bracket) {
    if (depth_ == JsonParser::kMaxDepth) return false;
    stack_[depth_++] = {static_cast<uint32_t>(count_), irregularities_};
    closer_ = bracket == '{' ? '}' : ']';
    return add({consumed_, bracket == '{' ? JsonKind::Object : JsonKind::Array, true});
  }

  /// Moves on only if the container that was just opened closes at once.
  bool isEmpty() {
    if (Tokens(tokens_).advance(consumed_) != closer_) return false;
    advance();
    return true;
  }

  void close() {
    const OpenContainer container = stack_[--depth_];
    JsonNode& node = nodes_[container.node];
    node.end = consumed_;
    node.extent = static_cast<uint32_t>(count_ - container.node);
    node.isCanonical = irregularities_ == container.irregularitiesBefore;
    if (depth_ > 0) closer_ = nodes_[stack_[depth_ - 1].node].is(JsonKind::Object) ? '}' : ']';
  }

  Tokens tokens_;
  const char* consumed_;
  PodArray<JsonNode>& storage_;
  JsonNode* nodes_;
  size_t capacity_;
  size_t count_ = 0;
  OpenContainer* stack_;
  size_t depth_ = 0;
  char closer_ = ']';
  /// The blanks, and the tokens that are not canonical, so far.
  uint32_t irregularities_ = 0;
};

}  // namespace

bool usesFastJsonPaths() { return simd::kernels().json != nullptr; }

struct JsonParser::Scratch {
  PodArray<JsonNode> nodes;
  std::array<OpenContainer, kMaxDepth> stack;
  StandardJsonParser standardParser;
};

JsonParser::JsonParser(JsonSyntax syntax) : syntax_(syntax) {}

JsonParser::~JsonParser() = default;

const JsonNode* JsonParser::parse(std::string_view text) {
  if (text.size() >= kLeastSizeForSimdjson && usesFastJsonPaths()) {
    if (!scratch_) scratch_ = std::make_unique_for_overwrite<Scratch>();
    if (const JsonNode* root = scratch_->standardParser.parse(text)) return root;
  }
  return parsePlainly(text);
}

const JsonNode* JsonParser::parsePlainly(std::string_view text) {
  if (!scratch_) scratch_ = std::make_unique_for_overwrite<Scratch>();
  TreeBuilder builder(Tokens(text, syntax_), text.data(), scratch_->nodes, scratch_->stack.data());
  const JsonNode* root = builder.build();
  errorPosition_ = builder.position();
  // A number on its own ends only at a blank, so `2020-01-01` is not 2020.
  const bool runsOn =
      root != nullptr && root->isNumber() && root->end < text.data() + text.size() && !isJsonBlank(*root->end);
  return runsOn ? nullptr : root;
}

}  // namespace osmia::engine
