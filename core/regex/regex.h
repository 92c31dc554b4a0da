#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace osmia::engine {

struct RegexOptions {
  bool ignoreCase = false;
  /// Whether `.` matches a line break too.
  bool dotAll = false;
  /// Whether a match must cover all of the text, as for Java's Matcher.matches().
  bool wholeText = false;
};

/// A compiled regular expression in Java's syntax. Cheap to copy, and safe to share between threads.
class Regex {
 public:
  /// Throws a SqlError that says what is wrong with the pattern.
  explicit Regex(std::string_view pattern, RegexOptions options = {});

  const std::string& pattern() const;
  /// Without group 0, which is the whole match.
  size_t groupCount() const;
  std::optional<size_t> findGroup(std::string_view name) const;
  /// The one text that it matches, if it is as plain as `,` or `\|`.
  const std::optional<std::string>& literal() const;
  /// A text that every match contains, and so a quick way to rule texts out. It may be empty.
  const std::string& requiredText() const;

 private:
  friend class RegexMatcher;
  struct Program;
  std::shared_ptr<const Program> program_;
};

/// Searches with a Regex on one thread. A copy has state of its own.
/// Bytes of a text that are not valid UTF-8 match nothing.
class RegexMatcher {
 public:
  explicit RegexMatcher(Regex regex);
  RegexMatcher(const RegexMatcher& other) : RegexMatcher(other.regex_) {}
  RegexMatcher& operator=(const RegexMatcher&) = delete;
  ~RegexMatcher();

  const Regex& regex() const { return regex_; }

  /// Finds the first match that starts at byte `from` or later. Throws if that takes an absurd amount of work.
  bool find(std::string_view text, size_t from = 0);
  /// Finds the match after the last one, which lies a character further on if the last one was empty.
  bool findNext();

  // These describe the last match.

  size_t begin() const { return offsets_[0]; }
  size_t end() const { return offsets_[1]; }
  /// A part of the text; nothing for a group that took no part in the match.
  std::optional<std::string_view> group(size_t index) const {
    if (index >= groupsSet_ || offsets_[2 * index] == std::string_view::npos) return std::nullopt;
    return std::string_view(text_.data() + offsets_[2 * index], offsets_[2 * index + 1] - offsets_[2 * index]);
  }

 private:
  struct Workspace;

  bool findLiteral(std::string_view literal, size_t from);
  bool recover(int failure, size_t from);

  Regex regex_;
  std::unique_ptr<Workspace> workspace_;
  size_t* offsets_;
  size_t groupsSet_ = 0;
  std::string_view text_;
};

}  // namespace osmia::engine
