#include "storage/table/transaction_folders.h"

#include <algorithm>
#include <charconv>

#include "core/base/ascii.h"
#include "core/io/path_text.h"
#include "storage/folder/data_files.h"
#include "storage/formats/text/format_options.h"

namespace osmia::engine {
namespace {

struct TransactionFolder {
  enum class Kind : uint8_t { Base, Delta, DeleteDelta };
  static constexpr int64_t kNone = -1;

  FileInfo entry;
  Kind kind;
  int64_t firstWriteId = 0;
  int64_t lastWriteId = 0;
  /// A compacted delta has none.
  int64_t statementId = kNone;
  /// Of the compaction that made it.
  int64_t transactionId = kNone;
};
using FolderKind = TransactionFolder::Kind;

TransactionFolder parseIds(const FileInfo& entry, FolderKind kind, std::string_view ids) {
  const auto misnamed = [&] {
    return SqlError("`{}` is not named as the folders of a transactional table are", entry.path);
  };
  const auto parse = [&](std::string_view digits) {
    int64_t id = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), id);
    if (error != std::errc() || end != digits.end()) throw misnamed();
    return id;
  };
  TransactionFolder folder{entry, kind};
  std::vector<std::string_view> parts = splitText(ids, '_');
  if (!parts.empty() && parts.back().starts_with('v')) {
    folder.transactionId = parse(parts.back().substr(1));
    parts.pop_back();
  }
  if (kind == FolderKind::Base ? parts.size() != 1 : parts.size() != 2 && parts.size() != 3) throw misnamed();
  folder.firstWriteId = parse(parts[0]);
  folder.lastWriteId = kind == FolderKind::Base ? folder.firstWriteId : parse(parts[1]);
  if (parts.size() == 3) folder.statementId = parse(parts[2]);
  if (kind != FolderKind::Base && (folder.firstWriteId < 0 || folder.firstWriteId > folder.lastWriteId))
    throw misnamed();
  return folder;
}

std::optional<TransactionFolder> parseTransactionFolder(const FileInfo& entry) {
  constexpr std::pair<std::string_view, FolderKind> kPrefixes[] = {
      {"base_", FolderKind::Base}, {"delta_", FolderKind::Delta}, {"delete_delta_", FolderKind::DeleteDelta}};
  const std::string_view name = lastNameOf(entry.path);
  for (const auto& [prefix, kind] : kPrefixes) {
    if (entry.isDirectory && name.starts_with(prefix)) return parseIds(entry, kind, name.substr(prefix.size()));
  }
  return std::nullopt;
}

class TransactionFolderChoice {
 public:
  TransactionFolderChoice(const FileInfo& partition, const ValidWriteIds& validIds, FolderSnapshot& folders)
      : validIds_(validIds), folders_(folders) {
    if (!partition.isDirectory) {
      originals_.push_back(partition);
      return;
    }
    for (const FileInfo& entry : folders.list(partition.path)) {
      if (isHiddenName(lastNameOf(entry.path))) continue;
      std::optional<TransactionFolder> folder = parseTransactionFolder(entry);
      if (!folder) {
        originals_.push_back(entry);
      } else if (folder->transactionId <= validIds.transactionHighWaterMark &&
                 !validIds.openOrAbortedTransactions.contains(folder->transactionId)) {
        (folder->kind == FolderKind::Base ? bases_ : deltas_).push_back(std::move(*folder));
      }
    }
  }

  TransactionalFiles choose() {
    TransactionalFiles chosen;
    const TransactionFolder* base = chooseBase();
    chosen.inserts.push_back(base != nullptr ? filesIn(*base)
                                             : WrittenFiles{.files = dataFilesAt(folders_, originals_, true)});
    for (const TransactionFolder* delta : chooseDeltas(base != nullptr ? base->lastWriteId : 0))
      (delta->kind == FolderKind::Delta ? chosen.inserts : chosen.deletes).push_back(filesIn(*delta));
    return chosen;
  }

 private:
  bool isCompacted(const TransactionFolder& base) const {
    if (base.transactionId > 0) return true;
    const std::unique_ptr<File> metadata = folders_.files().tryOpen(pathUnder(base.entry.path, "_metadata_acid"));
    return metadata && metadata->readAll().view().find("\"compacted\"") != std::string_view::npos;
  }

  /// A compacted base has lost the history of its rows, so it serves only if no write in it is still open. Aborted
  /// ones were left out of it.
  const TransactionFolder* chooseBase() {
    std::ranges::sort(bases_, std::greater(),
                      [](const TransactionFolder& base) { return std::pair(base.lastWriteId, base.transactionId); });
    if (validIds_.containsAll()) return bases_.empty() ? nullptr : &bases_.front();
    const int64_t lastSettledId = validIds_.open.empty()
                                      ? validIds_.highWaterMark
                                      : std::min(*validIds_.open.begin() - 1, validIds_.highWaterMark);
    for (const TransactionFolder& base : bases_) {
      if (isCompacted(base) ? base.lastWriteId <= lastSettledId : validIds_.contains(base.lastWriteId)) return &base;
    }
    if (!bases_.empty() && isCompacted(bases_.back())) {
      throw SqlError("`{}` was compacted from writes that this statement may not see", bases_.back().entry.path)
          .withHint("Run the statement again.");
    }
    return nullptr;
  }

  /// Ends within as many steps as there are invalid ids.
  bool isAnyValid(int64_t first, int64_t last) const {
    for (int64_t id = first; id <= std::min(last, validIds_.highWaterMark); ++id) {
      if (validIds_.contains(id)) return true;
      if (id == INT64_MAX) break;
    }
    return false;
  }

  std::vector<const TransactionFolder*> chooseDeltas(int64_t lastCoveredId) {
    // Each comes before those that it covers, and a later attempt at a compaction before an earlier one.
    std::ranges::sort(deltas_, {}, [](const TransactionFolder& delta) {
      return std::tuple(delta.firstWriteId, -delta.lastWriteId, delta.statementId, delta.kind, -delta.transactionId);
    });
    std::vector<const TransactionFolder*> chosen;
    for (const TransactionFolder& delta : deltas_) {
      if (delta.lastWriteId > lastCoveredId) {
        if (!isAnyValid(std::max(delta.firstWriteId, lastCoveredId + 1), delta.lastWriteId)) continue;
        lastCoveredId = delta.lastWriteId;
      } else if (chosen.empty() || !complements(delta, *chosen.back())) {
        continue;
      }
      chosen.push_back(&delta);
    }
    return chosen;
  }

  /// Whether it is of the same writes as the one before it, but has their deletes or another of their statements.
  static bool complements(const TransactionFolder& delta, const TransactionFolder& before) {
    if (delta.firstWriteId != before.firstWriteId || delta.lastWriteId != before.lastWriteId) return false;
    return delta.statementId == before.statementId ? delta.kind != before.kind
                                                   : before.statementId != TransactionFolder::kNone;
  }

  /// While a file is streamed to, a side file lists the sizes at which it had a footer, in eight bytes each, high byte
  /// first. Nothing if that is gone by now, and so the file is complete.
  std::optional<uint64_t> lastFlushedSize(const std::string& sideFile) const {
    const std::unique_ptr<File> sizes = folders_.files().tryOpen(sideFile);
    if (!sizes) return std::nullopt;
    const uint64_t count = sizes->size() / sizeof(uint64_t);
    if (count == 0) return 0;
    return __builtin_bswap64(*sizes->read((count - 1) * sizeof(uint64_t), sizeof(uint64_t)).data<uint64_t>());
  }

  WrittenFiles filesIn(const TransactionFolder& folder) const {
    static constexpr std::string_view kSideFileEnding = "_flush_length";
    WrittenFiles written{.isDelta = folder.kind != FolderKind::Base,
                         .writeId = folder.firstWriteId,
                         .statementId = static_cast<int32_t>(std::max<int64_t>(folder.statementId, 0))};
    const std::vector<FileInfo> all = dataFilesAt(folders_, {folder.entry}, true);
    for (FileInfo file : all) {
      if (file.path.ends_with(kSideFileEnding)) continue;
      const std::string sideFile = file.path + std::string(kSideFileEnding);
      const bool hasSideFile = std::ranges::binary_search(all, sideFile, {}, &FileInfo::path);
      if (const auto size = hasSideFile ? lastFlushedSize(sideFile) : std::nullopt) {
        file.size = *size;
        written.unfinished.insert(file.path);
      }
      written.files.push_back(std::move(file));
    }
    return written;
  }

  const ValidWriteIds& validIds_;
  FolderSnapshot& folders_;
  std::vector<FileInfo> originals_;
  std::vector<TransactionFolder> bases_;
  std::vector<TransactionFolder> deltas_;
};

}  // namespace

Transactional transactionalKindOf(const FormatSpec& format) {
  const FormatOptions options(format);
  if (!options.flag("transactional", false)) return Transactional::No;
  if (equalsIgnoreCase(options.text("transactional_properties").value_or(""), "insert_only"))
    return Transactional::InsertOnly;
  if (format.name == "orc" || format.name == "orcfile" || format.name.ends_with("orcserde")) return Transactional::Full;
  throw SqlError("a `transactional` table must be stored as ORC, unless it is insert-only")
      .withHint("Set its property 'transactional_properties' to 'insert_only'.");
}

std::vector<FileInfo> TransactionalFiles::insertedFiles() const {
  std::vector<FileInfo> all;
  for (const WrittenFiles& written : inserts) all.insert(all.end(), written.files.begin(), written.files.end());
  return all;
}

TransactionalFiles chooseTransactionalFiles(const std::vector<FileInfo>& places, Transactional kind,
                                            const ValidWriteIds& validIds, FolderSnapshot& folders) {
  if (places.empty()) return {};
  // The ids of rows are unique only within one folder.
  if (places.size() > 1)
    throw SqlError("a partition of a transactional table must be one folder, not both `{}` and `{}`", places[0].path,
                   places[1].path);
  TransactionalFiles chosen = TransactionFolderChoice(places[0], validIds, folders).choose();
  if (kind == Transactional::InsertOnly && !chosen.deletes.empty()) {
    throw SqlError("`{}` has deleted rows, but its table is declared insert-only", places[0].path)
        .withHint("Remove the property 'transactional_properties'.");
  }
  return chosen;
}

}  // namespace osmia::engine
