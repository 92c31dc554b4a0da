// LOAD DATA. It takes its files, as Hive does, or with LOCAL copies them, and it keeps all that they hold.

#include <algorithm>

#include "api/statements/loaded_files.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"
#include "storage/folder/data_files.h"
#include "storage/folder/taken_files.h"
#include "storage/formats/containers.h"
#include "storage/formats/file_signature.h"
#include "storage/table/paths.h"

namespace osmia::engine {
namespace {

class Loader {
 public:
  Loader(const ast::LoadData& load, StatementScope& scope)
      : load_(load),
        scope_(scope),
        context_(scope.context()),
        writes_(scope),
        write_(writes_.into(load.table)),
        table_(write_.table()),
        partition_(bindPartition(load.partition, table_, scope)) {}

  void run() {
    locatingErrorsAt(load_.path.span, [&] { findFiles(); });
    if (files_.empty()) {
      // A job that is run again finds its files gone, and must not replace their rows with nothing.
      if (load_.overwrite)
        throw SqlError(ErrorClass::PathNotFound, load_.path.span, "`{}` has no files to load", path_);
      return context_.warn(fmt::format("`{}` has no files to load", path_));
    }
    scope_.finishLookups();
    if (table_.is(TableKind::Stored)) return convertAndKeep();
    const std::optional<std::vector<Value>> values = wholePartition(partition_);
    if (values) {
      place(*values);
    } else {
      convertAndSetAside();
    }
    writes_.finish();
  }

 private:
  bool takesFiles() const { return !load_.isLocal; }

  void findFiles() {
    if (table_.is(TableKind::Mysql))
      throw SqlError(ErrorClass::UnsupportedFeature, "LOAD DATA cannot write to a jdbc table").withHint("Use INSERT.");
    format_ = makeFileFormat(table_.format, context_);
    path_ = resolvePath(load_.path.text, load_.isLocal, context_);
    const std::optional<FileInfo> entry = context_.files().info(path_);
    home_ = entry && entry->isDirectory ? path_ : !entry && isGlob(path_) ? folderAboveGlob(path_) : parentOf(path_);
    if (takesFiles()) {
      Transaction& permanent = scope_.transaction(false);
      TakenFiles::settleLeftOvers(context_.files(), home_,
                                  [&](const std::string& name) { return permanent.hasCommitted(name); });
    }
    files_ = listDataFiles(scope_.folders(), path_);
    if (takesFiles() && !files_.empty()) refuseToTakeFromWarehouse(files_, context_);
  }

  /// A file of another format, or one that is cut short, would make the whole table unreadable.
  void checkHasTablesFormat(const FileInfo& file) const {
    if (format_->hasOwnTypes()) {
      const std::unique_ptr<MorselSource> source = format_->read({file}, table_.dataSchema(), {}, context_);
      while (const std::unique_ptr<Morsel> morsel = source->next()) {
        while (morsel->nextBatch() > 0) context_.checkCancelled();
      }
      return;
    }
    const std::unique_ptr<File> opened = context_.files().openListed(file);
    const Buffer start = opened->read(0, std::min<uint64_t>(file.size, kSignatureSize));
    const std::optional<BinaryContainer> found = recognizeContainer(start.view(), *opened);
    const bool wantsSequenceFile = containerOf(table_.format) == "sequencefile";
    if (wantsSequenceFile ? found && found->storedAs == "SEQUENCEFILE" : !found) return;
    throw SqlError(load_.path.span, "`{}` is {}, but `{}` holds {}", file.path, found ? found->description : "text",
                   write_.address().name, wantsSequenceFile ? "SequenceFiles" : "text");
  }

  /// Into a table with a location, byte for byte.
  void place(const std::vector<Value>& values) {
    FolderTableChange& change = write_.folderChange();
    if (load_.overwrite) change.removeRows(values);
    const std::string folder = change.openPartition(values);
    for (const FileInfo& file : files_) {
      if (takesFiles() && isUnder(realPathOf(file.path), realPathOf(folder)))
        throw SqlError(load_.path.span, "`{}` is a file of `{}` already", file.path, write_.address().name);
      if (file.size > 0) checkHasTablesFormat(file);
      const std::string_view name = lastNameOf(file.path);
      if (isHiddenName(name)) throw SqlError(load_.path.span, "`{}` has a name that tables pass over", file.path);
      const std::string path = pathUnder(folder, name);
      change.checkReadsFile(path);
      if (takesFiles()) {
        change.write().move(file, path);
      } else {
        change.write().copy(file, path);
      }
    }
  }

  /// Reads the files with the columns that the partition does not fix, and writes their rows.
  uint64_t convert(const std::shared_ptr<std::atomic<bool>>& hasLostData,
                   std::function<void(Partitions&)> beforeAdding) {
    Schema schema = table_.dataSchema();
    const Schema partitionColumns = table_.partitionSchema();
    for (size_t i = 0; i < partition_.size(); ++i) {
      if (!partition_[i]) schema.push_back(partitionColumns[i]);
    }
    const Plan scan = scanTable(readFiles(files_, table_.format, schema, context_, hasLostData), path_, scope_.plans());
    return write_.write({scan, namedValuesOf(scan.columns())}, {.overwrite = load_.overwrite,
                                                                .partition = partition_,
                                                                .checksLengths = false,
                                                                .beforeAdding = std::move(beforeAdding)});
  }

  /// The rows name their own partitions, so no folder can have the files as they are.
  void convertAndSetAside() {
    convert(nullptr, nullptr);
    if (!takesFiles()) return;
    std::string aside;
    for (const FileInfo& file : files_) aside = write_.folderChange().write().setAside(file, home_);
    context_.warn(fmt::format("the files are split into partitions, and the originals are moved to `{}`", aside));
  }

  /// A small file costs little to keep, and text that only fills STRING columns fits whatever its real format is.
  bool keepsFilesAnyway() const {
    constexpr uint64_t kSmall = 1 << 20;
    uint64_t bytes = 0;
    for (const FileInfo& file : files_) bytes += file.size;
    const auto isString = [](const Field& column) { return column.type.is(TypeKind::String); };
    return takesFiles() || bytes <= kSmall || std::ranges::all_of(table_.dataSchema(), isString);
  }

  void convertAndKeep() {
    Transaction& transaction = scope_.transaction(write_.address().isTemporary);
    const auto hasLostData = keepsFilesAnyway() ? nullptr : std::make_shared<std::atomic<bool>>(false);
    std::optional<LoadedFiles> kept;
    const auto keepFiles = [&](Partitions& written) {
      size_t pieceCount = 0;
      for (const auto& [name, partition] : written) pieceCount += partition.pieces.size();
      if (pieceCount == 0 || (hasLostData && !*hasLostData)) return;
      kept = keepLoadedFiles(files_, takesFiles(), transaction, context_);
      kept->pieceCount = pieceCount;
      kept->format = table_.format;
      if (wholePartition(partition_)) kept->columns = fileColumnsOf(table_);
      for (auto& [name, partition] : written) {
        for (Piece& piece : partition.pieces) piece.loads = {*kept};
      }
    };
    if (convert(hasLostData, keepFiles) == 0 && takesFiles())
      context_.warn(fmt::format("`{}` gives no rows, so its files stay where they are", path_));
    if (!kept || !takesFiles()) return writes_.finish();
    commitAndTakeFiles(kept->folder.name, transaction);
  }

  void commitAndTakeFiles(const std::string& loadName, Transaction& transaction) {
    // They may be held beyond the statement, so they reach their store through a context that goes with them.
    const std::shared_ptr<StatementContext> lasting = scope_.session().contextInZone("");
    const std::shared_ptr<TakenFiles> taken(new TakenFiles(lasting->files(), home_, loadName, files_),
                                            [lasting](TakenFiles* files) { delete files; });
    try {
      writes_.finish();
    } catch (const SqlError&) {
      if (transaction.mayHaveCommitted() && transaction.hasCommitted(loadName)) taken->leave();
      throw;
    }
    // If the rows end with the process, the user's only copy must not. So the files come back then.
    if (!transaction.warehouse().isDurable()) return transaction.warehouse().holdUntilClosed(taken);
    taken->deleteForGood();
  }

  const ast::LoadData& load_;
  StatementScope& scope_;
  const StatementContext& context_;
  TableWrites writes_;
  TableWrite& write_;
  Table& table_;
  FixedPartition partition_;
  std::unique_ptr<FileFormat> format_;
  std::string path_;
  /// The deepest folder that holds all that the path can match.
  std::string home_;
  std::vector<FileInfo> files_;
};

}  // namespace

void run(const ast::LoadData& load, StatementScope& scope) { Loader(load, scope).run(); }

}  // namespace osmia::engine
