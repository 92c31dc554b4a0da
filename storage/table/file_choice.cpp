#include "storage/table/file_choice.h"

#include <algorithm>

#include "core/io/path_text.h"
#include "core/text/parse_value.h"
#include "storage/folder/data_files.h"
#include "storage/formats/text/format_options.h"

namespace osmia::engine {
namespace {

std::optional<int64_t> instantOf(const FormatOptions& options, std::string_view name, const StatementContext& context) {
  const std::optional<std::string> text = options.text(name);
  if (!text) return std::nullopt;
  const std::optional<std::string> zoneName = options.text("timeZone");
  const std::optional<TimeZone> zone = zoneName ? TimeZone::find(*zoneName) : context.timeZone();
  if (!zone) throw SqlError("`{}` is not a time zone", *zoneName);
  const std::optional<int64_t> instant = parseTimestamp(*text, *zone);
  if (!instant) throw SqlError("the option `{}` must be a time such as 2024-01-31T12:00:00, not `{}`", name, *text);
  return instant;
}

}  // namespace

FileChoice::FileChoice(const FormatSpec& format, const StatementContext& context) {
  if (!format.isSparkSource) {
    readsSubfolders_ = context.isOn("mapreduce.input.fileinputformat.input.dir.recursive") &&
                       context.isOn("mapred.input.dir.recursive");
    return;
  }
  const FormatOptions options(format);
  allowsPartitions_ = !options.flag("recursiveFileLookup", false);
  readsSubfolders_ = options.flag("recursiveFileLookup", true);
  nameGlob_ = options.text("pathGlobFilter");
  modifiedAfter_ = instantOf(options, "modifiedAfter", context);
  modifiedBefore_ = instantOf(options, "modifiedBefore", context);
}

bool FileChoice::takes(const FileInfo& file) const {
  const int64_t modified = file.modified / 1000;
  return (!nameGlob_ || matchesGlob(*nameGlob_, std::string(lastNameOf(file.path)))) &&
         (!modifiedAfter_ || modified > *modifiedAfter_) && (!modifiedBefore_ || modified < *modifiedBefore_);
}

std::vector<FileInfo> FileChoice::filesAt(const std::vector<FileInfo>& entries, FolderSnapshot& folders) const {
  std::vector<FileInfo> files = dataFilesAt(folders, entries, readsSubfolders_);
  std::erase_if(files, [&](const FileInfo& file) { return !takes(file); });
  return files;
}

}  // namespace osmia::engine
