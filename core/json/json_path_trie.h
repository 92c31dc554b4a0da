#pragma once

#include <map>

#include "core/json/json_key_table.h"
#include "core/json/json_path.h"

namespace osmia::engine {

/// Finds the values of any number of paths without wildcards in one walk over a document.
class JsonPathTrie {
 public:
  /// Returns the path's place among the results of find(). Equal paths share one.
  size_t add(const JsonPath& path);
  size_t size() const { return resultCount_; }

  /// Sets each of size() results to its path's value, or to null.
  void find(const JsonNode& root, const JsonNode** results) const;

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Branch {
    uint32_t firstMatchResult = kNone;
    uint32_t lastMatchResult = kNone;
    JsonKeyTable keys;
    std::vector<uint32_t> branchOfKey;
    std::map<size_t, uint32_t> branchOfIndex;
  };

  uint32_t branchFor(uint32_t parent, const JsonStep& step);
  void visit(const Branch& branch, const JsonNode& node, const JsonNode** results, std::string& scratch) const;
  void descend(const Branch& branch, const JsonNode& node, const JsonNode** results, std::string& scratch) const;

  std::vector<Branch> branches_{1};
  uint32_t resultCount_ = 0;
};

}  // namespace osmia::engine
