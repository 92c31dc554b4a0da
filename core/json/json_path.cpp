#include "core/json/json_path.h"

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>

#include "core/base/ascii.h"
#include "core/json/json_text.h"

namespace osmia::engine {
namespace {

using Kind = JsonStep::Kind;
using Steps = std::span<const JsonStep>;

bool takePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view afterSpaces(std::string_view text) {
  while (!text.empty() && isSpace(text.front())) text.remove_prefix(1);
  return text;
}

std::optional<JsonStep> takeKey(std::string_view& text, std::string_view stops) {
  text = afterSpaces(text);
  const std::string_view key = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(key.size());
  if (key.empty()) return std::nullopt;
  return JsonStep{.kind = Kind::Key, .key = std::string(key)};
}

/// Spark skips spaces before a name, a number and `['`, and nowhere else. Its `.*` and `['*']` match nothing.
std::optional<JsonStep> takeStep(std::string_view& text) {
  if (takePrefix(text, ".")) return text.starts_with('*') ? std::nullopt : takeKey(text, ".[");
  if (takePrefix(text, "[*]")) return JsonStep{.kind = Kind::EveryElement};
  if (std::string_view quoted = afterSpaces(text); takePrefix(quoted, "['")) {
    text = quoted;
    if (text.starts_with("*']")) return std::nullopt;
    const std::optional<JsonStep> step = takeKey(text, "'");
    return takePrefix(text, "']") ? step : std::nullopt;
  }
  if (!takePrefix(text, "[")) return std::nullopt;
  text = afterSpaces(text);
  JsonStep step{.kind = Kind::Index};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), step.index);
  text.remove_prefix(end - text.data());
  if (error != std::errc() || !takePrefix(text, "]")) return std::nullopt;
  return step;
}

/// Follows one key or index, and returns whether `visit` accepted a value that it leads to.
template <typename Visit>
bool follow(const JsonNode& node, const JsonStep& step, const Visit& visit) {
  if (!node.is(step.kind == Kind::Index ? JsonKind::Array : JsonKind::Object)) return false;
  if (step.kind == Kind::Index) {
    size_t index = 0;
    for (const JsonNode& element : node.elements()) {
      if (index++ == step.index) return visit(element);
    }
    return false;
  }
  std::string scratch;
  bool found = false;
  for (const JsonNode& key : node.keys()) {
    if (key.value().is(JsonKind::Null) || jsonStringValue(key, scratch) != step.key) continue;
    found = visit(key.value());
    if (found && step.kind == Kind::Key) break;
  }
  return found;
}

void findValue(const JsonNode& node, Steps steps, const JsonNode*& found) {
  if (steps.empty()) {
    found = &node;
    return;
  }
  follow(node, steps[0], [&](const JsonNode& child) {
    findValue(child, steps.subspan(1), found);
    return found != nullptr;
  });
}

/// Writes the matches of a path with wildcards, with the brackets where Spark, after Hive, puts them.
class WildcardWriter {
 public:
  enum class Style : uint8_t {
    Outermost,  ///< No wildcard has been passed yet.
    Nested,
    Flattened,  ///< Below `[*][*]`, where arrays dissolve into the one around them.
  };

  explicit WildcardWriter(std::string& out) : out_(out) {}

  /// Returns whether anything matched.
  bool write(const JsonNode& node, Steps steps, Style style) {
    if (steps.empty()) return writeValue(node, style);
    const Steps rest = steps.subspan(1);
    const bool wildcardFollows = !rest.empty() && rest[0].kind == Kind::EveryElement;
    if (steps[0].kind != Kind::EveryElement) {
      const Style next = steps[0].kind == Kind::Index && wildcardFollows ? Style::Nested : style;
      return follow(node, steps[0], [&](const JsonNode& child) { return write(child, rest, next); });
    }
    if (!node.is(JsonKind::Array)) return false;
    if (wildcardFollows) return writeArray(node, rest.subspan(1), Style::Flattened) > 0;
    if (style == Style::Nested) return writeArray(node, rest, style) > 0;
    return writeArrayIfSeveral(node, rest, style == Style::Outermost ? Style::Nested : style);
  }

 private:
  void separate() {
    if (!out_.empty() && out_.back() != '[') out_ += ',';
  }

  bool writeValue(const JsonNode& node, Style style) {
    if (style == Style::Flattened && node.is(JsonKind::Array)) return writeElements(node, {}, style) > 0;
    separate();
    writeCompactJson(out_, node, emoji_);
    return true;
  }

  size_t writeElements(const JsonNode& array, Steps steps, Style style) {
    size_t matches = 0;
    for (const JsonNode& element : array.elements()) matches += write(element, steps, style) ? 1 : 0;
    return matches;
  }

  size_t writeArray(const JsonNode& array, Steps steps, Style style) {
    separate();
    out_ += '[';
    const size_t matches = writeElements(array, steps, style);
    out_ += ']';
    return matches;
  }

  bool writeArrayIfSeveral(const JsonNode& array, Steps steps, Style style) {
    const size_t start = out_.size();
    const Emoji outer = std::exchange(emoji_, Emoji::Kept);  // Spark gathers these matches as characters, not bytes.
    const size_t matches = writeArray(array, steps, style);
    emoji_ = outer;
    if (matches == 0) out_.resize(start);
    if (matches == 1) out_.erase(out_.find('[', start), 1).pop_back();
    return matches > 0;
  }

  std::string& out_;
  Emoji emoji_ = Emoji::Escaped;
};

}  // namespace

std::optional<JsonPath> parseJsonPath(std::string_view text) {
  if (!takePrefix(text, "$")) return std::nullopt;
  JsonPath path;
  while (!afterSpaces(text).empty()) {
    std::optional<JsonStep> step = takeStep(text);
    if (!step) return std::nullopt;
    path.push_back(std::move(*step));
  }
  return path;
}

bool hasWildcard(const JsonPath& path) {
  return std::ranges::any_of(path, [](const JsonStep& step) { return step.kind == Kind::EveryElement; });
}

std::optional<std::string_view> evaluateJsonPath(const JsonNode& root, const JsonPath& path, std::string& scratch) {
  if (!hasWildcard(path)) {
    const JsonNode* found = nullptr;
    findValue(root, path, found);
    return found != nullptr ? jsonLookupText(*found, scratch) : std::nullopt;
  }
  scratch.clear();
  if (!WildcardWriter(scratch).write(root, path, WildcardWriter::Style::Outermost)) return std::nullopt;
  return scratch;
}

}  // namespace osmia::engine
