#include "core/regex/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "core/base/error.h"
#include "core/regex/java_syntax.h"
#include "core/text/utf8.h"

namespace osmia::engine {
namespace {

/// Backtracking steps from one starting point: a fraction of a second.
constexpr uint32_t kMatchLimit = 50'000'000;
constexpr size_t kFirstStackBytes = size_t{32} << 10;
constexpr size_t kMostStackBytes = size_t{128} << 20;

template <typename T, void (*kFree)(T*)>
struct Freeing {
  void operator()(T* object) const { kFree(object); }
};

template <typename T, void (*kFree)(T*)>
using Owned = std::unique_ptr<T, Freeing<T, kFree>>;

PCRE2_SPTR bytesOf(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()); }

std::string describeError(int code) {
  PCRE2_UCHAR message[256];
  pcre2_get_error_message(code, message, sizeof(message));
  return reinterpret_cast<const char*>(message);
}

/// A pattern as PCRE2 runs it.
struct Code {
  Owned<pcre2_code, pcre2_code_free> code;
  bool isMachineCode = false;  ///< False where the system forbids writing code.
};

Code compile(std::string_view pattern, const TranslatedPattern& translated, RegexOptions options) {
  const Owned<pcre2_compile_context, pcre2_compile_context_free> context(pcre2_compile_context_create(nullptr));
  pcre2_set_newline(context.get(), PCRE2_NEWLINE_ANYCRLF);
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
  const uint32_t flags = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | (options.ignoreCase ? PCRE2_CASELESS : 0) |
                         (options.dotAll ? PCRE2_DOTALL : 0) | (translated.hasUnicodeClasses ? PCRE2_UCP : 0);
  const std::string text = options.wholeText ? "\\A(?:" + translated.text + ")\\z" : translated.text;
  int error = 0;
  size_t offset = 0;
  pcre2_code* code = pcre2_compile(bytesOf(text), text.size(), flags, &error, &offset, context.get());
  if (code == nullptr) failOnPattern(pattern, describeError(error));
  return {Owned<pcre2_code, pcre2_code_free>(code), pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0};
}

bool hasUnicodeLineEnd(std::string_view text) {
  if (isAscii(text)) return false;
  const auto holds = [&](std::string_view lineEnd) { return text.find(lineEnd) != std::string_view::npos; };
  return holds("\u0085") || holds("\u2028") || holds("\u2029");
}

}  // namespace

struct Regex::Program {
  std::string pattern;
  std::optional<std::string> literal;
  std::string requiredText;
  RegexOptions options;
  Code usual;  ///< Null for a literal.
  uint32_t groupCount = 0;
  bool hasNativeLineEnds = false;
};

Regex::Regex(std::string_view pattern, RegexOptions options) {
  TranslatedPattern translated = translateJavaPattern(pattern, options.dotAll, LineEnds::Native);
  auto program = std::make_shared<Program>();
  program->pattern = pattern;
  program->options = options;
  program->hasNativeLineEnds = translated.hasNativeLineEnds;
  if (!options.ignoreCase && !options.wholeText) program->literal = std::move(translated.literal);
  if (!options.ignoreCase) program->requiredText = std::move(translated.requiredText);
  if (!program->literal) {
    program->usual = compile(pattern, translated, options);
    pcre2_pattern_info(program->usual.code.get(), PCRE2_INFO_CAPTURECOUNT, &program->groupCount);
  }
  program_ = std::move(program);
}

const std::string& Regex::pattern() const { return program_->pattern; }

size_t Regex::groupCount() const { return program_->groupCount; }

const std::optional<std::string>& Regex::literal() const { return program_->literal; }

const std::string& Regex::requiredText() const { return program_->requiredText; }

std::optional<size_t> Regex::findGroup(std::string_view name) const {
  if (!program_->usual.code) return std::nullopt;
  const int group = pcre2_substring_number_from_name(program_->usual.code.get(), bytesOf(std::string(name)));
  return group > 0 ? std::optional<size_t>(group) : std::nullopt;
}

struct RegexMatcher::Workspace {
  Owned<pcre2_match_data, pcre2_match_data_free> match;
  Owned<pcre2_match_context, pcre2_match_context_free> context;
  Owned<pcre2_jit_stack, pcre2_jit_stack_free> largeStack;  ///< Only once the thread's own stack has been too small.
  Code withSpeltOutLineEnds;                                ///< Only once a text has needed it.
  bool textHasUnicodeLineEnd = false;
};

RegexMatcher::RegexMatcher(Regex regex) : regex_(std::move(regex)), workspace_(std::make_unique<Workspace>()) {
  workspace_->match.reset(pcre2_match_data_create(regex_.program_->groupCount + 1, nullptr));
  workspace_->context.reset(pcre2_match_context_create(nullptr));
  if (!workspace_->match || !workspace_->context) throw std::bad_alloc();
  pcre2_set_match_limit(workspace_->context.get(), kMatchLimit);
  offsets_ = pcre2_get_ovector_pointer(workspace_->match.get());
}

RegexMatcher::~RegexMatcher() = default;

bool RegexMatcher::find(std::string_view text, size_t from) {
  const Regex::Program& program = *regex_.program_;
  const bool goesOn = from > 0 && text.data() == text_.data() && text.size() == text_.size();
  text_ = text;
  if (program.literal) return findLiteral(*program.literal, from);

  if (program.hasNativeLineEnds && !goesOn) workspace_->textHasUnicodeLineEnd = hasUnicodeLineEnd(text);
  if (workspace_->textHasUnicodeLineEnd && !workspace_->withSpeltOutLineEnds.code) {
    const TranslatedPattern speltOut =
        translateJavaPattern(program.pattern, program.options.dotAll, LineEnds::SpeltOut);
    workspace_->withSpeltOutLineEnds = compile(program.pattern, speltOut, program.options);
  }
  const Code& chosen = workspace_->textHasUnicodeLineEnd ? workspace_->withSpeltOutLineEnds : program.usual;
  const int result = (chosen.isMachineCode ? pcre2_jit_match : pcre2_match)(
      chosen.code.get(), bytesOf(text), text.size(), from, 0, workspace_->match.get(), workspace_->context.get());
  if (result < 0) return result != PCRE2_ERROR_NOMATCH && recover(result, from);
  groupsSet_ = result;
  return true;
}

bool RegexMatcher::findNext() {
  if (begin() < end()) return find(text_, end());
  return end() < text_.size() && find(text_, end() + characterSize(text_, end()));
}

bool RegexMatcher::findLiteral(std::string_view literal, size_t from) {
  offsets_[0] = literal.size() == 1 ? text_.find(literal[0], from) : text_.find(literal, from);
  offsets_[1] = offsets_[0] + literal.size();
  groupsSet_ = 1;
  return offsets_[0] != std::string_view::npos;
}

bool RegexMatcher::recover(int failure, size_t from) {
  if (failure == PCRE2_ERROR_JIT_STACKLIMIT && !workspace_->largeStack) {
    workspace_->largeStack.reset(pcre2_jit_stack_create(kFirstStackBytes, kMostStackBytes, nullptr));
    if (!workspace_->largeStack) throw std::bad_alloc();
    pcre2_jit_stack_assign(workspace_->context.get(), nullptr, workspace_->largeStack.get());
    return find(text_, from);
  }
  throw SqlError(ErrorClass::LimitExceeded,
                 "the regex pattern `{}` needs too much backtracking on a text of {} bytes ({})", regex_.pattern(),
                 text_.size(), describeError(failure))
      .withHint("Avoid a repetition inside a repetition, such as `(a+)+`, or make it possessive: `(a++)+`.");
}

}  // namespace osmia::engine
