#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/json/json_node.h"

namespace osmia::engine {

struct JsonStep {
  enum class Kind : uint8_t {
    Key,           ///< `.name` or `['name']`: the first member of that name that leads to a value.
    LastKey,       ///< A key of json_tuple: the last member of that name that is not null. Stands only alone.
    Index,         ///< `[3]`
    EveryElement,  ///< `[*]`
  };

  Kind kind;
  std::string key;
  size_t index = 0;
};

using JsonPath = std::vector<JsonStep>;

/// Reads a path of get_json_object. Nothing for one that can never match, which is no error to Spark.
std::optional<JsonPath> parseJsonPath(std::string_view text);

bool hasWildcard(const JsonPath& path);

/// What get_json_object or json_tuple gives: a view of the document or of `scratch`, or nothing for NULL.
std::optional<std::string_view> evaluateJsonPath(const JsonNode& root, const JsonPath& path, std::string& scratch);

}  // namespace osmia::engine
