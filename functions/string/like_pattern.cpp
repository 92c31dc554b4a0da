#include "functions/string/like_pattern.h"

#include "core/text/utf8.h"
#include "core/vector/reshape.h"
#include "functions/string/substring_search.h"
#include "functions/string/text_functions.h"

namespace osmia::engine {
namespace {

/// Compares the first 8 bytes of a padded text at once, which settles most rows.
class Affix {
 public:
  explicit Affix(std::string_view bytes) : bytes_(bytes) {
    std::memset(&mask_, 0xFF, bytes.copy(reinterpret_cast<char*>(&head_), sizeof(head_)));
  }

  bool isAt(const char* text) const {
    return (loadUnaligned<uint64_t>(text) & mask_) == head_ &&
           (bytes_.size() <= sizeof(head_) || std::memcmp(text, bytes_.data(), bytes_.size()) == 0);
  }
  bool starts(std::string_view text) const { return text.size() >= bytes_.size() && isAt(text.data()); }
  bool ends(std::string_view text) const {
    return text.size() >= bytes_.size() && isAt(text.data() + text.size() - bytes_.size());
  }

 private:
  std::string_view bytes_;
  uint64_t head_ = 0;
  uint64_t mask_ = 0;
};

}  // namespace

LikePattern::LikePattern(std::string_view pattern, std::string_view escape) {
  for (size_t at = 0; at < pattern.size(); at += characterSize(pattern, at)) {
    const std::string_view character = characterAt(pattern, at);
    if (character == escape) {
      at += escape.size();
      const std::string_view escaped = at < pattern.size() ? characterAt(pattern, at) : "";
      if (escaped != "_" && escaped != "%" && escaped != escape) {
        throw SqlError("in the LIKE pattern `{}`, the escape character `{}` must stand before `_`, `%` or itself",
                       pattern, escape);
      }
      segments_.back().pieces.back() += escaped;
    } else if (character == "%") {
      segments_.emplace_back();
    } else if (character == "_") {
      segments_.back().pieces.emplace_back();
    } else {
      segments_.back().pieces.back() += character;
    }
  }
}

size_t LikePattern::Segment::matchAt(std::string_view text, size_t at) const {
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) {
      if (at == text.size()) return std::string_view::npos;
      at += characterSize(text, at);
    }
    if (!text.substr(at).starts_with(piece)) return std::string_view::npos;
    at += piece.size();
  }
  return at;
}

size_t LikePattern::Segment::findFrom(std::string_view text, size_t from) const {
  for (; (from = findText(text, pieces[0], from)) != std::string_view::npos; from += characterSize(text, from)) {
    const size_t end = isPlain() ? from + pieces[0].size() : matchAt(text, from);
    if (end != std::string_view::npos || from == text.size()) return end;
  }
  return std::string_view::npos;
}

bool LikePattern::Segment::matchesEnd(std::string_view text) const {
  for (size_t i = pieces.size() - 1; i > 0; --i) {
    if (!text.ends_with(pieces[i]) || text.size() == pieces[i].size()) return false;
    size_t last = text.size() - pieces[i].size() - 1;
    while (last > 0 && isContinuationByte(text[last])) --last;
    text = text.substr(0, last);
  }
  return text.ends_with(pieces[0]);
}

bool LikePattern::matches(std::string_view text) const {
  size_t at = segments_[0].matchAt(text, 0);
  if (segments_.size() == 1) return at == text.size();
  for (size_t i = 1; i + 1 < segments_.size() && at != std::string_view::npos; ++i)
    at = segments_[i].findFrom(text, at);
  return at != std::string_view::npos && segments_.back().matchesEnd(text.substr(at));
}

Selection LikePattern::select(const Vector& texts) const {
  const Segment& first = segments_.front();
  const Segment& last = segments_.back();
  const auto matchesText = [this](std::string_view text) { return matches(text); };

  // The cheapest necessary test goes first, and is often all that the pattern asks.
  if (!first.pieces.front().empty()) {
    const Affix prefix(first.pieces.front());
    Selection rows = keepRows(consecutiveRows(0, texts.size()), texts, [&](auto text) { return prefix.starts(text); });
    if (segments_.size() == 2 && first.isPlain() && last.isEmpty()) return rows;
    return keepRows(std::move(rows), texts, matchesText);
  }
  if (!last.pieces.back().empty()) {
    const Affix suffix(last.pieces.back());
    Selection rows = keepRows(consecutiveRows(0, texts.size()), texts, [&](auto text) { return suffix.ends(text); });
    if (segments_.size() == 2 && first.isEmpty() && last.isPlain()) return rows;
    return keepRows(std::move(rows), texts, matchesText);
  }
  std::string_view longest;
  for (const Segment& segment : segments_) {
    for (const std::string& piece : segment.pieces) longest = piece.size() > longest.size() ? piece : longest;
  }
  Selection rows = selectContaining(texts, longest);
  if (segments_.size() == 3 && first.isEmpty() && segments_[1].isPlain() && last.isEmpty()) return rows;
  return keepRows(std::move(rows), texts, matchesText);
}

}  // namespace osmia::engine
