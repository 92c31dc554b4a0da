#pragma once

#include <memory>

#include "core/json/json_node.h"

namespace osmia::engine {

/// Parses an array or object of standard JSON with simdjson, into the nodes that the plain parser would give. Every
/// JsonSyntax reads standard JSON alike. One thread uses it at a time.
class StandardJsonParser {
 public:
  StandardJsonParser();
  ~StandardJsonParser();

  /// Null for any other text, which Spark may still accept, and for some that are nested deeply or have more text
  /// after the value. The nodes point into the text, and last until the next call.
  const JsonNode* parse(std::string_view text);

 private:
  struct Scratch;

  std::unique_ptr<Scratch> scratch_;
};

}  // namespace osmia::engine
