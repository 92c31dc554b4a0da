#pragma once

#include "core/json/json_parser.h"
#include "core/json/json_path_trie.h"
#include "core/json/json_shapes.h"

// Strings out of whole vectors of documents. Wherever their text needs no change they point into the documents.
// Each object learns the shapes of the documents that it meets, so one thread uses it at a time.

namespace osmia::engine {

/// Any number of get_json_object paths and json_tuple keys, in one pass over each document.
class JsonExtractor {
 public:
  explicit JsonExtractor(const std::vector<JsonPath>& paths);

  /// A STRING vector for each path.
  std::vector<VectorPtr> extract(const VectorPtr& documents);

 private:
  class Columns;

  void extractByParsing(const Reader<StringRef>& documents, size_t row, Columns& columns);

  JsonPathTrie trie_;
  std::vector<JsonPath> wildcardPaths_;
  /// The columns are the trie's results, then those of the paths with wildcards.
  std::vector<size_t> columnOfPath_;
  std::vector<const JsonNode*> found_;
  JsonParser parser_;
  JsonShapes shapes_;
};

/// The elements of JSON arrays: strings unquoted, null as NULL, and anything else as compact JSON.
class JsonArraySplitter {
 public:
  /// An ARRAY<STRING> vector, NULL for any document but a well-formed array.
  VectorPtr split(const VectorPtr& documents);

 private:
  class Lists;

  void splitByParsing(const Reader<StringRef>& documents, size_t row, Lists& lists);

  std::vector<const JsonNode*> found_;
  JsonParser parser_;
  JsonShapes shapes_;
};

}  // namespace osmia::engine
