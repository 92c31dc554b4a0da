#include "core/base/error.h"

#include <algorithm>

#include "core/base/ascii.h"

namespace osmia::engine {
namespace {

/// The number of insertions, deletions, replacements and swaps of neighbours that turn one word into the other.
size_t typingDistance(std::string_view from, std::string_view to) {
  std::vector<std::vector<size_t>> cost(from.size() + 1, std::vector<size_t>(to.size() + 1));
  for (size_t i = 0; i <= from.size(); ++i) {
    for (size_t j = 0; j <= to.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const size_t replacement = cost[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      cost[i][j] = std::min({replacement, cost[i - 1][j] + 1, cost[i][j - 1] + 1});
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      if (swapped) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

}  // namespace

ErrorClass SqlError::errorClass() const { return namedClass_ ? *namedClass_ : errorClassOfArea(sourceFile_); }

SqlError SqlError::causedBy(const SqlError& cause) const {
  SqlError error = *this;
  if (cause.namedClass_) error.namedClass_ = cause.namedClass_;
  return error;
}

SqlError SqlError::withHint(std::string hint) const {
  SqlError error = *this;
  error.hint_ = std::move(hint);
  return error;
}

SqlError SqlError::suggestClosest(std::string_view name, const std::vector<std::string>& candidates) const {
  constexpr size_t kLongestName = 128;
  if (name.size() > kLongestName) return *this;
  const std::string wanted = toLowerAscii(name);
  const std::string* closest = nullptr;
  size_t distanceToBeat = std::min(name.size(), 2 + name.size() / 4);
  for (const std::string& candidate : candidates) {
    if (candidate.size() > kLongestName) continue;
    const size_t distance = typingDistance(wanted, toLowerAscii(candidate));
    if (distance > 0 && distance < distanceToBeat) {
      distanceToBeat = distance;
      closest = &candidate;
    }
  }
  return closest == nullptr ? *this : withHint(fmt::format("Did you mean `{}`?", *closest));
}

}  // namespace osmia::engine
