#include "core/base/ascii.h"
#include "core/regex/regex.h"
#include "storage/formats/text/cell_source.h"
#include "storage/formats/text/format_options.h"
#include "storage/formats/text/text_formats.h"

namespace osmia::engine {
namespace {

/// A row for each line, with a cell for each group of a pattern.
class MatchedRows final : public SplitRows {
 public:
  MatchedRows(const TextChunk& chunk, const Regex& regex, ProblemLog& problems) : groupCount_(regex.groupCount()) {
    RegexMatcher matcher(regex);
    LineFeeds lineFeeds(chunk);
    std::vector<std::string_view> unmatched;
    for (std::string_view text = chunk.text.view(); !text.empty();) {
      const std::string_view line = lineFeeds.nextLine(text);
      text.remove_prefix(line.size() + 1);
      if (groupCount_ > 1 && trimSpaces(line).empty()) continue;
      const bool isMatch = matcher.find(line);
      if (!isMatch) unmatched.push_back(line);
      lines_.push_back(line);
      for (size_t group = 1; group <= groupCount_; ++group)
        groups_.push_back(isMatch ? matcher.group(group) : std::nullopt);
    }
    if (unmatched.empty()) return;
    problems.noteLines("unmatched", chunk, unmatched.front().data(), unmatched.size(), [&] {
      return Problem{.what = fmt::format("{} does not match `input.regex`", excerptOf(unmatched.front())),
                     .outcome = "it is read as a row of NULLs"};
    });
  }

  size_t size() const override { return lines_.size(); }
  std::string_view line(size_t row) const override { return lines_[row]; }

  void readCells(size_t column, size_t firstRow, std::span<Cell> cells, Arena&) const override {
    for (size_t i = 0; i < cells.size(); ++i) {
      const Cell null{lines_[firstRow + i].data(), 0, static_cast<uint16_t>(i), true};
      const std::optional<std::string_view>& group = groups_[(firstRow + i) * groupCount_ + column];
      cells[i] = group ? null.with(*group) : null;
    }
  }

 private:
  size_t groupCount_;
  std::vector<std::string_view> lines_;
  std::vector<std::optional<std::string_view>> groups_;
};

Regex compilePattern(const FormatOptions& options) {
  const std::optional<std::string> pattern = options.text("input.regex");
  if (!pattern) throw SqlError(ErrorClass::InvalidOptions, "RegexSerDe needs the property `input.regex`");
  const bool ignoreCase = options.flag("input.regex.case.insensitive", false);
  return Regex(*pattern, {.ignoreCase = ignoreCase, .dotAll = true, .wholeText = true});
}

class RegexFormat final : public FileFormat {
 public:
  explicit RegexFormat(const FormatOptions& options) : regex_(compilePattern(options)), lines_(options.serDeLines()) {}

  Schema inferSchema(const std::vector<FileInfo>&, const StatementContext&) const override { demandDeclaredColumns(); }

  std::unique_ptr<MorselSource> read(std::vector<FileInfo> files, const Schema& schema, const ScanRequest& request,
                                     const StatementContext& context) const override {
    refuseNestedColumns(schema, "RegexSerDe");
    if (regex_.groupCount() != schema.size()) {
      throw SqlError(ErrorClass::InvalidOptions, "`input.regex` has {} groups, but the table has {} columns",
                     regex_.groupCount(), schema.size())
          .withHint("Write a group that is no column as (?:...).");
    }
    const auto split = [regex = regex_](const TextChunk& chunk, ProblemLog& problems) {
      return std::make_unique<MatchedRows>(chunk, regex, problems);
    };
    return readCells(std::move(files),
                     {.schema = schema,
                      .columns = request.columns,
                      .lines = lines_,
                      .rules = {.family = TextFamily::OtherSerDe, .zone = context.timeZone()},
                      .split = split},
                     context);
  }

  std::unique_ptr<RowWriter> write(File&, const Schema&, const StatementContext&) const override {
    throw SqlError(ErrorClass::UnsupportedFeature, "RegexSerDe can only read files, not write them");
  }

  std::string extension() const override { return ""; }

 private:
  Regex regex_;
  LineOptions lines_;
};

}  // namespace

std::unique_ptr<FileFormat> makeRegexFormat(const FormatSpec& spec, const StatementContext& /*context*/) {
  return std::make_unique<RegexFormat>(FormatOptions(spec));
}

}  // namespace osmia::engine
