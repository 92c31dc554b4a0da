#pragma once

#include <fmt/format.h>

#include "core/json/json_extractor.h"
#include "core/json/json_text.h"
#include "core/vector/vector_builder.h"

// The fast JSON paths (shapes, simdjson and the trie) beside the plain one: each document parsed byte by byte, and
// each path followed on its own. These functions describe the first difference, and give "" if there is none.

namespace osmia::engine {

inline VectorPtr documentVector(const std::vector<std::string>& documents) {
  VectorBuilder builder(TypeKind::String);
  for (const std::string& document : documents) builder.appendString(document);
  return builder.finish();
}

inline std::optional<std::string_view> textAt(const Vector& strings, size_t row) {
  return strings.isNull(row) ? std::nullopt : std::optional(strings.at<StringRef>(row).view());
}

inline std::string compareExtraction(const std::vector<std::string>& documents, const std::vector<JsonPath>& paths) {
  const std::vector<VectorPtr> columns = JsonExtractor(paths).extract(documentVector(documents));
  JsonParser parser;
  std::string scratch;
  for (size_t row = 0; row < documents.size(); ++row) {
    const JsonNode* root = parser.parsePlainly(documents[row]);
    for (size_t i = 0; i < paths.size(); ++i) {
      const auto plain = root != nullptr ? evaluateJsonPath(*root, paths[i], scratch) : std::nullopt;
      if (const auto fast = textAt(*columns[i], row); fast != plain) {
        return fmt::format("path {} of {} is {}, not {}", i, documents[row], fast.value_or("NULL"),
                           plain.value_or("NULL"));
      }
    }
  }
  return "";
}

inline std::string compareSplitting(const std::vector<std::string>& documents) {
  const VectorPtr lists = JsonArraySplitter().split(documentVector(documents));
  JsonParser parser;
  std::string scratch;
  for (size_t row = 0; row < documents.size(); ++row) {
    const JsonNode* root = parser.parsePlainly(documents[row]);
    const bool isArray = root != nullptr && root->is(JsonKind::Array);
    if (isArray == lists->isNull(row)) return fmt::format("whether {} is an array", documents[row]);
    if (!isArray) continue;
    const ListEntry list = lists->at<ListEntry>(row);
    uint32_t at = list.offset;
    for (const JsonNode& element : root->elements()) {
      const auto plain =
          element.is(JsonKind::Null) ? std::nullopt : std::optional(jsonValueText(element, Emoji::Kept, scratch));
      if (at == list.end() || textAt(*lists->child(0), at++) != plain)
        return fmt::format("an element of {}", documents[row]);
    }
    if (at != list.end()) return fmt::format("the length of {}", documents[row]);
  }
  return "";
}

}  // namespace osmia::engine
