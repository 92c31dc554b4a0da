#pragma once

#include <set>

#include "storage/folder/folder_snapshot.h"
#include "storage/formats/file_format.h"

// Hive's transactional tables. Each write has an id, which counts up from 1 for each table, and leaves a folder in each
// partition that it changes:
//
//   delta_FIRST_LAST[_STATEMENT]          the rows that those writes inserted
//   delete_delta_FIRST_LAST[_STATEMENT]   the ids of the rows that they deleted
//   base_LAST                             all rows as of that write, from INSERT OVERWRITE or a major compaction
//
// Compaction writes a folder for a wider range, and those that it covers are removed only later. Hive 4 adds
// `_vTRANSACTION` to the name of such a folder. Any other files are from before the table became transactional.

namespace osmia::engine {

enum class Transactional : uint8_t {
  No,
  InsertOnly,  ///< Its files have any format, and nothing is ever deleted from them.
  Full,        ///< Its files are ORC, and each row has an id.
};

/// Throws if the properties contradict the format.
Transactional transactionalKindOf(const FormatSpec& format);

/// Which writes to a table a statement sees. Only the Metastore knows; without it, all that have left a folder count.
struct ValidWriteIds {
  int64_t highWaterMark = INT64_MAX;
  std::set<int64_t> open = {};
  std::set<int64_t> aborted = {};
  /// The same for the ids of transactions, by which Hive 4 hides a compaction until it commits.
  int64_t transactionHighWaterMark = INT64_MAX;
  std::set<int64_t> openOrAbortedTransactions = {};

  bool contains(int64_t writeId) const {
    return writeId <= highWaterMark && !open.contains(writeId) && !aborted.contains(writeId);
  }
  bool containsAll() const { return highWaterMark == INT64_MAX && open.empty() && aborted.empty(); }
};

/// The files of one base or delta, or those from before the table became transactional, whose write id is 0.
struct WrittenFiles {
  bool isDelta = false;
  int64_t writeId = 0;
  int32_t statementId = 0;
  /// Sorted by path.
  std::vector<FileInfo> files = {};
  /// The paths of those that are still being streamed to. The size of each is that of its last flush.
  std::set<std::string> unfinished = {};
};

/// What holds the rows of one partition.
struct TransactionalFiles {
  std::vector<WrittenFiles> inserts;
  std::vector<WrittenFiles> deletes;

  std::vector<FileInfo> insertedFiles() const;
};

/// Chooses the newest base that the statement may see, and the fewest deltas that cover the valid writes after it.
/// `places` are the folders of one partition, of which there may be none.
TransactionalFiles chooseTransactionalFiles(const std::vector<FileInfo>& places, Transactional kind,
                                            const ValidWriteIds& validIds, FolderSnapshot& folders);

}  // namespace osmia::engine
