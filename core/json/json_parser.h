#pragma once

#include <memory>

#include "core/json/json_tokens.h"

namespace osmia::engine {

/// Whether this thread may use simdjson and learned shapes. `osmia.simd=scalar` leaves only the plain parser.
bool usesFastJsonPaths();

/// Parses the first value of a text, and ignores what follows it, as Spark does. One thread uses it at a time.
class JsonParser {
 public:
  /// Spark's limit. A deeper document is malformed, so code that walks the nodes may recurse.
  static constexpr size_t kMaxDepth = 1000;

  explicit JsonParser(JsonSyntax syntax = {});
  /// Copies the syntax, and none of the scratch state.
  JsonParser(const JsonParser& other) : JsonParser(other.syntax_) {}
  ~JsonParser();

  const JsonSyntax& syntax() const { return syntax_; }

  /// Null for a blank or malformed text. The nodes point into the text, and last until the next call.
  const JsonNode* parse(std::string_view text);
  /// The same without simdjson, in time that does not depend on how much text follows the value.
  const JsonNode* parsePlainly(std::string_view text);

  /// After a malformed text: where the token that is wrong begins, or the text's end if it is cut short.
  const char* errorPosition() const { return errorPosition_; }

 private:
  struct Scratch;

  JsonSyntax syntax_;
  const char* errorPosition_ = nullptr;
  std::unique_ptr<Scratch> scratch_;
};

}  // namespace osmia::engine
