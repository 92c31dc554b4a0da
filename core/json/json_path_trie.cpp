#include "core/json/json_path_trie.h"

#include <algorithm>

#include "core/json/json_text.h"

namespace osmia::engine {

size_t JsonPathTrie::add(const JsonPath& path) {
  uint32_t at = 0;
  for (const JsonStep& step : path) at = branchFor(at, step);
  const bool wantsLast = !path.empty() && path.back().kind == JsonStep::Kind::LastKey;
  uint32_t& result = wantsLast ? branches_[at].lastMatchResult : branches_[at].firstMatchResult;
  if (result == kNone) result = resultCount_++;
  return result;
}

uint32_t JsonPathTrie::branchFor(uint32_t parent, const JsonStep& step) {
  const auto fresh = static_cast<uint32_t>(branches_.size());
  Branch& branch = branches_[parent];
  uint32_t child = fresh;
  if (step.kind == JsonStep::Kind::Index) {
    child = branch.branchOfIndex.try_emplace(step.index, fresh).first->second;
  } else if (const uint32_t key = branch.keys.insert(step.key); key < branch.branchOfKey.size()) {
    child = branch.branchOfKey[key];
  } else {
    branch.branchOfKey.push_back(fresh);
  }
  if (child == fresh) branches_.emplace_back();
  return child;
}

inline void JsonPathTrie::visit(const Branch& branch, const JsonNode& node, const JsonNode** results,
                                std::string& scratch) const {
  if (branch.lastMatchResult != kNone) results[branch.lastMatchResult] = &node;
  if (branch.firstMatchResult != kNone && results[branch.firstMatchResult] == nullptr) {
    results[branch.firstMatchResult] = &node;
  }
  if (node.isContainer()) descend(branch, node, results, scratch);
}

void JsonPathTrie::descend(const Branch& branch, const JsonNode& node, const JsonNode** results,
                           std::string& scratch) const {
  if (node.is(JsonKind::Array)) {
    auto wanted = branch.branchOfIndex.begin();
    size_t index = 0;
    for (const JsonNode& element : node.elements()) {
      if (wanted == branch.branchOfIndex.end()) return;
      if (index++ == wanted->first) visit(branches_[(wanted++)->second], element, results, scratch);
    }
  } else if (!branch.branchOfKey.empty()) {
    for (const JsonNode& key : node.keys()) {
      const uint32_t id = branch.keys.find(jsonStringValue(key, scratch));
      if (id == JsonKeyTable::kNone || key.value().is(JsonKind::Null)) continue;
      visit(branches_[branch.branchOfKey[id]], key.value(), results, scratch);
    }
  }
}

void JsonPathTrie::find(const JsonNode& root, const JsonNode** results) const {
  std::fill_n(results, resultCount_, nullptr);
  std::string scratch;
  visit(branches_[0], root, results, scratch);
}

}  // namespace osmia::engine
