#include "storage/formats/text/format_options.h"

#include <charconv>

#include "core/base/ascii.h"
#include "core/text/encoding.h"
#include "storage/formats/containers.h"
#include "storage/formats/text/problem_log.h"

namespace osmia::engine {
namespace {

/// Hadoop 2 renamed its settings, and still takes the old names. Where both are set, the new one counts.
std::string_view spellingInUse(std::string_view newName, std::string_view oldName, const StatementContext& context) {
  return context.setting(newName) ? newName : oldName;
}

}  // namespace

std::optional<std::string> FormatOptions::text(std::string_view name) const {
  const auto found = spec_.options.find(toLowerAscii(name));
  return found == spec_.options.end() ? std::nullopt : std::optional(found->second);
}

bool FormatOptions::flag(std::string_view name, bool otherwise) const {
  const std::optional<std::string> value = text(name);
  if (!value) return otherwise;
  if (equalsIgnoreCase(trimSpaces(*value), "true")) return true;
  if (!equalsIgnoreCase(trimSpaces(*value), "false")) reject(name, "true or false");
  return false;
}

size_t FormatOptions::count(std::string_view name) const {
  const std::string value(trimSpaces(text(name).value_or("0")));
  size_t number = 0;
  const auto parsed = std::from_chars(value.data(), value.data() + value.size(), number);
  if (parsed.ec != std::errc() || parsed.ptr != value.data() + value.size()) reject(name, "a whole number from 0 up");
  return number;
}

std::optional<char> FormatOptions::character(std::string_view name, std::optional<char> otherwise) const {
  const std::optional<std::string> value = text(name);
  if (!value) return otherwise;
  if (value->size() > 1 || *value == "\n" || *value == "\r") reject(name, "one ASCII character that ends no line");
  return (*value)[0] == 0 ? std::nullopt : std::optional((*value)[0]);
}

std::string FormatOptions::separator(std::string_view name, std::string_view otherwise) const {
  constexpr std::string_view kLetters = "tbf\"'\\";
  constexpr std::string_view kMeanings = "\t\b\f\"'\\";
  const std::string written = text(name).value_or(std::string(otherwise));
  std::string separator;
  for (size_t i = 0; i < written.size(); ++i) {
    const size_t escape = written[i] == '\\' && i + 1 < written.size() ? kLetters.find(written[++i]) : kLetters.size();
    if (escape == std::string_view::npos) reject(name, "text in which a backslash comes before one of tbf\"'\\");
    separator += escape < kMeanings.size() ? kMeanings[escape] : written[i];
  }
  if (separator.empty() || separator.find_first_of("\r\n") != std::string::npos) {
    reject(name, "one or more characters that end no line");
  }
  return separator;
}

LineOptions FormatOptions::sourceLines() const {
  const std::optional<std::string> encoding = text("encoding") ? text("encoding") : text("charset");
  return {.encoding = encoding ? resolveEncodingName(*encoding) : "",
          .replacesInvalidBytes = flag("replaceInvalidBytes", false),
          .headerLines = count("skipRows"),
          .lineEnd = text("lineSep").value_or("\n"),
          .lineEndOption = text("lineSep") ? "lineSep" : ""};
}

LineOptions FormatOptions::serDeLines() const {
  constexpr std::string_view kRecordDelimiter = "textinputformat.record.delimiter";
  const std::optional<std::string> encoding = text("serialization.encoding");
  const bool isSequenceFile = containerOf(spec_) == "sequencefile";
  for (const char* option : {"skip.header.line.count", "skip.footer.line.count"}) {
    if (isSequenceFile && count(option) > 0) reject(option, "0 for a SequenceFile");
  }
  // Hive heeds `line.delim` only when it writes.
  const std::string lineEnd = text("line.delim").value_or("\n");
  return {.encoding = encoding ? resolveEncodingName(*encoding) : "",
          .encodingHint = "Declare the file's encoding, such as TBLPROPERTIES ('serialization.encoding' = 'GBK').",
          .replacesInvalidBytes = flag("replaceInvalidBytes", false),
          .replacementHint = "To read stray bytes as U+FFFD, add the table property 'replaceInvalidBytes' = 'true'.",
          .isSequenceFile = isSequenceFile,
          .headerLines = count("skip.header.line.count"),
          .footerLines = count("skip.footer.line.count"),
          .headerHasText = true,
          .lineEnd = lineEnd == "10" || text(kRecordDelimiter) ? "\n" : lineEnd,
          .lineEndOption = text(kRecordDelimiter) ? kRecordDelimiter : ""};
}

std::string FormatOptions::codecName(const StatementContext& context) const {
  for (const char* option : {"compression", "codec"}) {
    if (const std::optional<std::string> name = text(option)) return *name;
  }
  const bool isCompressed =
      spec_.isSparkSource
          ? context.isOn(spellingInUse("mapreduce.output.fileoutputformat.compress", "mapred.output.compress", context))
          : context.isOn("hive.exec.compress.output");
  if (!isCompressed) return "none";
  return std::string(context.settingOrDefault(
      spellingInUse("mapreduce.output.fileoutputformat.compress.codec", "mapred.output.compression.codec", context)));
}

void FormatOptions::reject(std::string_view name, std::string_view expected) const {
  throw SqlError(ErrorClass::InvalidOptions, "the option `{}` must be {}, not {}", name, expected,
                 excerptOf(text(name).value_or("")));
}

}  // namespace osmia::engine
