#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/vector/vector.h"

namespace osmia::engine {

/// A pattern of LIKE, held as the segments between its `%`s. The first must start the text, the last must end it, and
/// each of the others is found as early as it can be, so matching never backtracks.
class LikePattern {
 public:
  /// Throws for an escape character that escapes nothing.
  LikePattern(std::string_view pattern, std::string_view escape);

  /// The text is padded, as an argument is.
  bool matches(std::string_view text) const;
  /// The rows of a vector without NULLs that match.
  Selection select(const Vector& texts) const;

 private:
  /// Plain pieces with one `_` between each two.
  struct Segment {
    std::vector<std::string> pieces{""};

    bool isPlain() const { return pieces.size() == 1; }
    bool isEmpty() const { return isPlain() && pieces[0].empty(); }
    // These two return where the match ends, or npos.
    size_t matchAt(std::string_view text, size_t at) const;
    size_t findFrom(std::string_view text, size_t from) const;
    bool matchesEnd(std::string_view text) const;
  };

  std::vector<Segment> segments_{1};
};

}  // namespace osmia::engine
