#pragma once

#include <map>

#include "core/regex/regex.h"
#include "core/simd/kernels.h"
#include "functions/registry/call_site.h"

namespace osmia::engine {

/// The matcher for a function's pattern argument, on one thread. A constant is compiled as the call is bound, and
/// other patterns as they come.
class PatternArgument {
 public:
  PatternArgument(const CallSite& site, size_t index) {
    const Value* pattern = site.constant(index);
    if (pattern != nullptr && !pattern->isNull()) constant_.emplace(Regex(pattern->asString()));
  }

  /// Valid until the next call.
  RegexMatcher& matcherFor(std::string_view pattern) {
    constexpr size_t kMostPatterns = 1024;
    if (constant_) return *constant_;
    if (const auto known = recent_.find(pattern); known != recent_.end()) return known->second;
    if (recent_.size() == kMostPatterns) recent_.clear();
    return recent_.emplace(pattern, Regex(pattern)).first->second;
  }

 private:
  std::optional<RegexMatcher> constant_;
  std::map<std::string, RegexMatcher, std::less<>> recent_;
};

/// The usual case of forEachPart, in which all delimiters are found at once.
template <typename Consume>
void forEachPartAtByte(char delimiter, std::string_view text, const Consume& consume) {
  constexpr size_t kPiece = 1024;
  const char wanted[] = {delimiter, delimiter, delimiter, delimiter};
  uint32_t positions[kPiece + Buffer::kPadding];
  size_t begin = 0;
  for (size_t piece = 0; piece < text.size(); piece += kPiece) {
    const size_t count =
        simd::kernels().findBytes(text.data() + piece, std::min(kPiece, text.size() - piece), wanted, positions);
    for (const uint32_t position : std::span(positions, count)) {
      consume(text.substr(begin, piece + position - begin));
      begin = piece + position + 1;
    }
  }
  consume(text.substr(begin));
}

/// Calls `consume` with each part of a padded text between matches, as Java's String.split() does while it keeps empty
/// parts at the end. With a positive limit there are at most so many parts.
template <typename Consume>
void forEachPart(RegexMatcher& delimiter, std::string_view text, int32_t limit, const Consume& consume) {
  if (const std::optional<std::string>& literal = delimiter.regex().literal();
      limit <= 0 && literal && literal->size() == 1) {
    return forEachPartAtByte(literal->front(), text, consume);
  }
  // Spark leaves out the empty part that Java finds after the last character for an empty pattern.
  const size_t lastBegin = delimiter.regex().pattern().empty() ? text.size() - 1 : text.size();
  size_t begin = 0;
  int32_t cutsLeft = limit > 0 ? limit - 1 : INT32_MAX;
  for (bool found = cutsLeft > 0 && delimiter.find(text); found && delimiter.begin() <= lastBegin;
       found = cutsLeft > 0 && delimiter.findNext()) {
    if (delimiter.end() == 0) continue;
    consume(text.substr(begin, delimiter.begin() - begin));
    begin = delimiter.end();
    --cutsLeft;
  }
  consume(text.substr(begin));
}

}  // namespace osmia::engine
