#include "core/regex/java_syntax.h"

#include <charconv>
#include <utility>

#include "core/base/ascii.h"
#include "core/base/error.h"
#include "core/text/utf8.h"

namespace osmia::engine {
namespace {

constexpr size_t kMaxDepth = 200;
constexpr size_t kMaxLookBehindForms = 1000;
constexpr size_t kUnbounded = SIZE_MAX;

/// Up to version 18, Java's `\b` takes any letter for part of a word, though its `\w` does not.
constexpr std::string_view kWordBoundary = R"((?(?<=[\p{L}\p{Nd}_])(?![\p{L}\p{Nd}_])|(?=[\p{L}\p{Nd}_])))";

std::string spell(char32_t character) {
  const auto byte = static_cast<char>(character);
  if (character < 0x80 && (isLetter(byte) || isDigit(byte))) return {byte};
  return fmt::format("\\x{{{:x}}}", static_cast<uint32_t>(character));
}

/// Rewrites each `\Q...\E` as escaped characters, as Java does before anything else.
std::string removeQuoting(std::string_view pattern) {
  std::string plain;
  bool isQuoted = false;
  for (size_t at = 0; at < pattern.size();) {
    if (pattern.substr(at, 2) == (isQuoted ? "\\E" : "\\Q")) {
      isQuoted = !isQuoted;
      at += 2;
    } else if (isQuoted) {
      plain += fmt::format("\\x{{{:x}}}", static_cast<uint32_t>(readCodePoint(pattern, at)));
    } else {
      const size_t size = pattern[at] == '\\' ? 2 : 1;
      plain += pattern.substr(at, size);
      at += size;
    }
  }
  return plain;
}

/// Something that a quantifier may follow.
struct Atom {
  std::string text;
  std::optional<char32_t> character;  ///< If it is one plain character.

  static Atom of(char32_t character) { return {spell(character), character}; }
};

struct Quantifier {
  std::string text;
  size_t least = 1;
  size_t most = 1;
};

/// The union of the members of a character class. PCRE2 has neither nested classes nor intersections, so those
/// become groups that match one character.
struct CharacterSet {
  std::string members;
  std::vector<std::string> groups;

  bool empty() const { return members.empty() && groups.empty(); }
  std::string text() const {
    std::vector<std::string> choices = groups;
    if (!members.empty()) choices.push_back("[" + members + "]");
    return choices.size() == 1 ? choices[0] : "(?>" + joinText(choices, "|") + ")";
  }
};

class Translator {
 public:
  Translator(std::string_view pattern, bool dotAll, LineEnds lineEnds)
      : original_(pattern), pattern_(removeQuoting(pattern)), lineEnds_(lineEnds), flags_{.dotAll = dotAll} {}

  TranslatedPattern run() {
    result_.text = readAlternatives(false);
    if (!atEnd()) fail("a `)` closes no group");
    if (result_.hasUnicodeClasses && hasAsciiClasses_) fail("`(?U)` is supported only for all of its classes at once");
    if (hasAlternatives_) result_.requiredText.clear();
    if (isPlain_ && !hasAlternatives_) result_.literal = plainRun_;
    return result_;
  }

 private:
  struct Flags {
    bool hasComments = false;
    bool ignoresCase = false;
    bool hasUnicodeCase = false;
    bool hasUnicodeClasses = false;
    bool dotAll = false;
    bool isMultiline = false;
    bool hasUnixLines = false;
  };

  [[noreturn]] void fail(std::string_view reason) const { failOnPattern(original_, reason); }

  bool atEnd() const { return at_ >= pattern_.size(); }
  char peek(size_t ahead = 0) const { return at_ + ahead < pattern_.size() ? pattern_[at_ + ahead] : '\0'; }

  bool accept(std::string_view text) {
    if (std::string_view(pattern_).substr(at_, text.size()) != text) return false;
    at_ += text.size();
    return true;
  }

  void skipComments() {
    while (flags_.hasComments && (isSpace(peek()) || peek() == '#')) {
      at_ = peek() == '#' ? std::min(pattern_.find('\n', at_), pattern_.size()) : at_ + 1;
    }
  }

  std::string readUpTo(char closer) {
    const size_t end = pattern_.find(closer, at_);
    if (end == std::string::npos) fail(fmt::format("a `{}` is missing", closer));
    const size_t begin = std::exchange(at_, end + 1);
    return pattern_.substr(begin, end - begin);
  }

  uint32_t readNumber(int base, size_t leastDigits, size_t mostDigits) {
    const char* begin = pattern_.data() + at_;
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(begin, begin + std::min(mostDigits, pattern_.size() - at_), number, base);
    if (error != std::errc() || end < begin + leastDigits) fail("an escape or a repetition lacks its digits");
    at_ += end - begin;
    return number;
  }

  void descend() {
    if (++depth_ > kMaxDepth) fail(fmt::format("it nests more than {} deep", kMaxDepth));
  }

  std::string readAlternatives(bool isLookBehind) {
    std::string text = readSequence(isLookBehind);
    while (accept("|")) {
      hasAlternatives_ |= depth_ == 0;
      text += "|" + readSequence(isLookBehind);
    }
    return text;
  }

  /// Each alternative of a look-behind must have one length in PCRE2, so there `ab?` becomes `ab{0}|ab{1}`.
  std::string readSequence(bool isLookBehind) {
    std::vector<std::string> forms(1);
    for (skipComments(); !atEnd() && peek() != '|' && peek() != ')'; skipComments()) {
      const Atom atom = readAtom();
      const Quantifier quantifier = readQuantifier();
      if (depth_ == 0) notePlainRun(quantifier.text.empty() && !flags_.ignoresCase ? atom.character : std::nullopt);
      if (!isLookBehind || quantifier.least == quantifier.most) {
        for (std::string& form : forms) form += atom.text + quantifier.text;
        continue;
      }
      if (quantifier.most - quantifier.least >= kMaxLookBehindForms / forms.size()) {
        fail(fmt::format("a look-behind may have at most {} different lengths", kMaxLookBehindForms));
      }
      for (const std::string& form : std::exchange(forms, {})) {
        for (size_t count = quantifier.least; count <= quantifier.most; ++count) {
          forms.push_back(fmt::format("{}{}{{{}}}", form, atom.text, count));
        }
      }
    }
    return joinText(forms, "|");
  }

  /// Takes each atom outside all groups: its character, if it matches exactly that once.
  void notePlainRun(std::optional<char32_t> character) {
    isPlain_ &= character.has_value();
    if (character) {
      appendCodePoint(plainRun_, *character);
    } else {
      plainRun_.clear();
    }
    if (plainRun_.size() > result_.requiredText.size()) result_.requiredText = plainRun_;
  }

  Quantifier readQuantifier() {
    skipComments();
    const size_t begin = at_;
    Quantifier quantifier;
    if (accept("?")) {
      quantifier = {.least = 0};
    } else if (accept("*") || accept("+")) {
      quantifier = {.least = pattern_[begin] == '+' ? 1U : 0U, .most = kUnbounded};
    } else if (peek() == '{' && isDigit(peek(1))) {
      ++at_;
      quantifier.least = quantifier.most = readNumber(10, 1, kUnbounded);
      if (accept(",")) quantifier.most = peek() == '}' ? kUnbounded : readNumber(10, 1, kUnbounded);
      if (!accept("}") || quantifier.most < quantifier.least) fail("a repetition is not of the form `{least,most}`");
    }
    if (at_ > begin && !accept("?")) accept("+");
    quantifier.text = pattern_.substr(begin, at_ - begin);
    return quantifier;
  }

  Atom readAtom() {
    const char32_t next = readCodePoint(pattern_, at_);
    switch (next) {
      case '(': return {readGroup()};
      case '[': return readClass();
      case '\\': return readEscape();
      case '.': return {flags_.dotAll ? "." : anyButLineEnd()};
      case '^': return {flags_.isMultiline ? startOfLine() : "(?:^)"};
      case '$': return {flags_.isMultiline ? endOfLine() : endOfLastLine()};
      case '*':
      case '+':
      case '?':
      case '{': fail(fmt::format("`{0}` repeats nothing; `\\{0}` is the character itself", static_cast<char>(next)));
      default: return plainCharacter(next);
    }
  }

  /// Chooses among the ways to write something that depends on where lines end.
  std::string forLineEnds(std::string_view native, std::string_view unixLines, std::string_view speltOut) {
    if (flags_.hasUnixLines) return std::string(unixLines);
    result_.hasNativeLineEnds |= lineEnds_ == LineEnds::Native;
    return std::string(lineEnds_ == LineEnds::Native ? native : speltOut);
  }

  std::string anyButLineEnd() { return forLineEnds(".", R"([^\n])", R"([^\n\r\x{85}\x{2028}\x{2029}])"); }

  std::string startOfLine() {
    return forLineEnds("(?:^)", R"((?:(?<![^\n])(?!\z)))",
                       R"((?:(?:\A|(?<=[\n\x{85}\x{2028}\x{2029}])|(?<=\r)(?!\n))(?!\z)))");
  }

  std::string endOfLine() {
    return forLineEnds("(?:$)", R"((?=\n|\z))", R"((?=(?<!\r)\n|[\r\x{85}\x{2028}\x{2029}]|\z))");
  }

  std::string endOfLastLine() {
    return forLineEnds(R"((?:\Z))", R"((?=\n?\z))", R"((?=(?:\r\n|(?<!\r)\n|[\r\x{85}\x{2028}\x{2029}])?\z))");
  }

  /// Without the `u` flag Java ignores case only in ASCII.
  Atom plainCharacter(char32_t character) const {
    if (character < 0x80 || !flags_.ignoresCase || flags_.hasUnicodeCase) return Atom::of(character);
    return {"(?-i:" + spell(character) + ")"};
  }

  std::string readGroup() {
    const Flags outerFlags = flags_;
    const size_t begin = at_ - 1;
    const bool isLookBehind = accept("?<=") || accept("?<!");
    std::string opening;
    if (isLookBehind || accept("?=") || accept("?!") || accept("?>")) {
      opening = pattern_.substr(begin, at_ - begin);
    } else if (peek() == '?' && peek(1) != '<') {
      ++at_;
      opening = "(?" + readFlags();
      if (accept(")")) return opening + ")";  // Holds to the end of the enclosing group.
      if (!accept(":")) fail("`(?` starts no known kind of group");
      opening += ":";
    } else {
      opening = accept("?<") ? "(?<" + readUpTo('>') + ">" : "(";
      ++groupCount_;
    }
    descend();
    const std::string body = readAlternatives(isLookBehind);
    if (!accept(")")) fail("a group is not closed");
    --depth_;
    flags_ = outerFlags;
    return opening + body + ")";
  }

  /// Returns the flags that are left to PCRE2.
  std::string readFlags() {
    std::string passedOn;
    for (bool isOn = true; std::string_view("imsxudU-").find(peek()) != std::string_view::npos; ++at_) {
      const char flag = peek();
      if (flag == '-') isOn = false;
      if (flag == 'x') flags_.hasComments = isOn;
      if (flag == 'i') flags_.ignoresCase = isOn;
      if (flag == 'u' || flag == 'U') flags_.hasUnicodeCase = isOn;
      if (flag == 'U') flags_.hasUnicodeClasses = isOn;
      if (flag == 's') flags_.dotAll = isOn;
      if (flag == 'm') flags_.isMultiline = isOn;
      if (flag == 'd') flags_.hasUnixLines = isOn;
      if (flag == 'i' || flag == 'm' || flag == 's' || flag == '-') passedOn += flag;
    }
    return passedOn;
  }

  /// After the backslash, outside a class.
  Atom readEscape() {
    if (accept("b")) return {std::string(kWordBoundary)};
    if (accept("B")) return {fmt::format("(?!{})", kWordBoundary)};
    if (accept("k<")) return {"\\k<" + readUpTo('>') + ">"};
    if (accept("Z")) return {endOfLastLine()};
    if (std::string_view("AGzRX").find(peek()) != std::string_view::npos) {
      return {fmt::format("(?:\\{})", pattern_[at_++])};
    }
    if (peek() >= '1' && peek() <= '9') {
      size_t group = pattern_[at_++] - '0';
      while (isDigit(peek()) && group * 10 + (peek() - '0') <= groupCount_)
        group = group * 10 + (pattern_[at_++] - '0');
      return {fmt::format("\\g{{{}}}", group)};
    }
    const Atom member = readMemberEscape();
    return member.character ? plainCharacter(*member.character) : Atom{"[" + member.text + "]"};
  }

  /// After the backslash: one character, or a set of them as it is written inside a class.
  Atom readMemberEscape() {
    if (atEnd()) fail("it ends with a lone backslash");
    const char32_t next = readCodePoint(pattern_, at_);
    const auto letter = static_cast<char>(next);
    if (next >= 0x80 || (!isLetter(letter) && !isDigit(letter))) return Atom::of(next);
    if (std::string_view("dDsSwW").find(letter) != std::string_view::npos) noteClassOfEitherRange();
    if (std::string_view("dDsSwWhHvV").find(letter) != std::string_view::npos) return {{'\\', letter}};
    if (const size_t index = std::string_view("tnrfae").find(letter); index != std::string_view::npos) {
      return Atom::of("\t\n\r\f\a\x1B"[index]);
    }
    if (atEnd()) fail(fmt::format("`\\{}` is not a complete escape", letter));
    switch (letter) {
      case 'p':
      case 'P': return readProperty(letter == 'P');
      case '0': return Atom::of(readNumber(8, 1, peek() <= '3' ? 3 : 2));
      case 'c': return Atom::of(readCodePoint(pattern_, at_) ^ 0x40);
      case 'u': return Atom::of(readUtf16Escape());
      case 'x': return Atom::of(readHexEscape());
      default: fail(fmt::format("`\\{}` is not a known escape", letter));
    }
  }

  Atom readProperty(bool isNegated) {
    std::string members = translateJavaProperty(accept("{") ? readUpTo('}') : pattern_.substr(at_++, 1), isNegated);
    if (members.starts_with("[:")) noteClassOfEitherRange();
    return {std::move(members)};
  }

  /// For a class such as `\w`, which covers ASCII or all of Unicode. PCRE2 makes that choice once for a whole pattern.
  void noteClassOfEitherRange() {
    result_.hasUnicodeClasses |= flags_.hasUnicodeClasses;
    hasAsciiClasses_ |= !flags_.hasUnicodeClasses;
  }

  char32_t readHexEscape() {
    if (!accept("{")) return readNumber(16, 2, 2);
    const char32_t character = readNumber(16, 1, kUnbounded);
    if (!accept("}") || character > 0x10FFFF) fail("a `\\x{...}` names no character");
    return character;
  }

  /// Joins a surrogate pair.
  char32_t readUtf16Escape() {
    const char32_t high = readNumber(16, 4, 4);
    const size_t end = at_;
    if ((high & 0xFC00) == 0xD800 && accept("\\u")) {
      const char32_t low = readNumber(16, 4, 4);
      if ((low & 0xFC00) == 0xDC00) return 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
    }
    at_ = end;
    return high;
  }

  /// After the `[`.
  Atom readClass() {
    descend();
    const bool isNegated = accept("^");
    std::vector<CharacterSet> operands(1);
    std::optional<char32_t> onlyCharacter;
    for (bool isFirst = true; skipComments(), isFirst || !accept("]"); isFirst = false) {
      std::optional<char32_t> character;
      if (accept("&&")) {
        operands.emplace_back();
      } else if (accept("[")) {
        operands.back().groups.push_back(readClass().text);
      } else {
        character = readClassMember(operands.back());
      }
      onlyCharacter = isFirst ? character : std::nullopt;
    }
    --depth_;
    if (onlyCharacter && !isNegated) return plainCharacter(*onlyCharacter);
    std::erase_if(operands, [](const CharacterSet& operand) { return operand.empty(); });
    if (operands.empty()) fail("a character class is empty");
    return {intersect(operands, isNegated)};
  }

  static std::string intersect(const std::vector<CharacterSet>& operands, bool isNegated) {
    if (operands.size() == 1 && operands[0].groups.empty()) return (isNegated ? "[^" : "[") + operands[0].members + "]";
    std::string tests;
    for (const CharacterSet& operand : operands) tests += "(?=" + operand.text() + ")";
    return "(?:" + (isNegated ? "(?!" + tests + ")" : tests) + "(?s:.))";
  }

  /// Adds the next member to the set, and returns it if it is one character.
  std::optional<char32_t> readClassMember(CharacterSet& set) {
    const auto readOne = [&] {
      if (atEnd()) fail("a character class is not closed");
      return accept("\\") ? readMemberEscape() : Atom::of(readCodePoint(pattern_, at_));
    };
    const Atom first = readOne();
    if (!first.character) {
      set.members += first.text;
      return std::nullopt;
    }
    if (peek() != '-' || peek(1) == ']' || peek(1) == '[') {
      addRange(set, *first.character, *first.character);
      return first.character;
    }
    ++at_;
    const Atom last = readOne();
    if (!last.character || *last.character < *first.character) fail("a range of characters runs backwards");
    addRange(set, *first.character, *last.character);
    return std::nullopt;
  }

  /// As in plainCharacter(), what lies beyond ASCII may have to keep its case.
  void addRange(CharacterSet& set, char32_t first, char32_t last) const {
    constexpr char32_t kLastAscii = 0x7F;
    const auto range = [](char32_t from, char32_t to) {
      return from == to ? spell(from) : spell(from) + "-" + spell(to);
    };
    if (last <= kLastAscii || !flags_.ignoresCase || flags_.hasUnicodeCase) {
      set.members += range(first, last);
      return;
    }
    if (first <= kLastAscii) set.members += range(first, kLastAscii);
    set.groups.push_back("(?-i:[" + range(std::max<char32_t>(first, kLastAscii + 1), last) + "])");
  }

  std::string_view original_;
  std::string pattern_;
  LineEnds lineEnds_;
  size_t at_ = 0;
  size_t depth_ = 0;
  size_t groupCount_ = 0;
  Flags flags_;
  std::string plainRun_;
  bool isPlain_ = true;
  bool hasAlternatives_ = false;  ///< Outside all groups.
  bool hasAsciiClasses_ = false;
  TranslatedPattern result_;
};

}  // namespace

void failOnPattern(std::string_view pattern, std::string_view reason) {
  constexpr size_t kShownCharacters = 100;
  const std::string_view shown = pattern.substr(0, skipCharacters(pattern, kShownCharacters));
  throw SqlError("`{}{}` is not a valid regex pattern: {}", shown, shown == pattern ? "" : "...", reason);
}

TranslatedPattern translateJavaPattern(std::string_view pattern, bool dotAll, LineEnds lineEnds) {
  return Translator(pattern, dotAll, lineEnds).run();
}

}  // namespace osmia::engine
