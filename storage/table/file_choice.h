#pragma once

#include "storage/folder/folder_snapshot.h"
#include "storage/formats/file_format.h"

namespace osmia::engine {

/// Which of the files in a folder a table reads, as its options and the session's settings say.
class FileChoice {
 public:
  FileChoice(const FormatSpec& format, const StatementContext& context);

  /// Whether `key=value` folders may be columns. With `recursiveFileLookup` they are not.
  bool allowsPartitions() const { return allowsPartitions_; }
  bool readsSubfolders() const { return readsSubfolders_; }

  /// The chosen ones among these files and those under these folders, sorted.
  std::vector<FileInfo> filesAt(const std::vector<FileInfo>& entries, FolderSnapshot& folders) const;
  bool takes(const FileInfo& file) const;

 private:
  bool allowsPartitions_ = true;
  bool readsSubfolders_ = true;
  std::optional<std::string> nameGlob_;
  /// As TIMESTAMPs.
  std::optional<int64_t> modifiedAfter_;
  std::optional<int64_t> modifiedBefore_;
};

}  // namespace osmia::engine
