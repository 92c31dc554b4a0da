#include "storage/formats/text/line_ends.h"

#include <algorithm>
#include <cstring>

namespace osmia::engine {

std::vector<size_t> findQuotedReturns(std::string_view lines, const Dialect& dialect) {
  constexpr size_t kNone = std::string_view::npos;
  std::vector<size_t> returns;
  if (!dialect.quote || lines.find('\r') == kNone) return returns;
  // The first so many of `returns` are in rows whose end has been seen.
  size_t settled = 0;
  ShelterFinder finder(lines, dialect);
  for (Shelter shelter = finder.next(); shelter.begin != kNone;) {
    for (size_t at = shelter.begin; at < shelter.end; ++at) {
      if (lines[at] == '\r') returns.push_back(at);
    }
    const Shelter next = finder.next();
    if (returns.size() > settled) {
      const std::string_view unquoted = lines.substr(0, next.begin).substr(shelter.end);
      const size_t rowEnd = unquoted.find_first_of("\r\n");
      if (rowEnd != kNone && unquoted[rowEnd] == '\r') returns.resize(settled);
      if (rowEnd != kNone) settled = returns.size();
    }
    shelter = next;
  }
  returns.resize(settled);
  return returns;
}

std::optional<size_t> findUndeclaredLineEnd(std::string_view lines, std::string_view declared,
                                            std::span<const size_t> kept) {
  if (declared == "\r") {
    // The last LF may have been added to a line with no end.
    const size_t at = lines.find('\n');
    return at < lines.size() - 1 ? std::optional(at) : std::nullopt;
  }
  for (size_t at = lines.find('\r'); at < lines.size() - 1; at = lines.find('\r', at + 1)) {
    if (lines[at + 1] != '\n' && !std::ranges::binary_search(kept, at)) return at;
  }
  return std::nullopt;
}

void normalizeLineEnds(Buffer& text, std::span<const size_t> kept) {
  const std::string_view original = text.view();
  size_t from = original.find('\r');
  if (from == std::string_view::npos) return;
  size_t size = from;
  while (from < original.size()) {
    const size_t begin = from + 1;
    if (!kept.empty() && kept.front() == from) {
      text.data()[size++] = '\r';
      kept = kept.subspan(1);
    } else if (begin == original.size() || original[begin] != '\n') {
      text.data()[size++] = '\n';
    }
    from = std::min(original.find('\r', begin), original.size());
    std::memmove(text.data() + size, text.data() + begin, from - begin);
    size += from - begin;
  }
  text = text.slice(0, size);
}

}  // namespace osmia::engine
