#include "api/statements/loaded_files.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"
#include "storage/table/deleted_rows.h"
#include "storage/warehouse/paged_partitions.h"

namespace osmia::engine {
namespace {

const TableColumn* findColumn(const Table& table, uint32_t id) {
  const auto found = std::ranges::find(table.columns, id, &TableColumn::id);
  return found == table.columns.end() ? nullptr : &*found;
}

/// Each file has a numbered folder, which keeps their order and lets two have one name.
std::vector<FileInfo> filesOf(const LoadedFiles& load, Transaction& transaction) {
  FileSystem& files = transaction.warehouse().files();
  std::vector<FileInfo> found;
  for (const FileInfo& folder : files.list(transaction.warehouse().pathOf(load.folder.name)))
    std::ranges::move(files.list(folder.path), std::back_inserter(found));
  if (found.empty())
    throw SqlError("the loaded files in `{}` are missing", transaction.warehouse().pathOf(load.folder.name));
  return found;
}

/// Carries one ALTER TABLE over to the loads of a table.
class Rereader {
 public:
  Rereader(const Table& before, Table& after, const Rereading& how, const Address& address, StatementScope& scope)
      : before_(before),
        after_(after),
        how_(how),
        address_(address),
        scope_(scope),
        transaction_(scope.transaction(address.isTemporary)) {}

  void run() {
    for (auto& [name, partition] : PagedPartitions::of(before_).withLoadedFiles()) {
      if (how_.partition.value_or(name) != name) continue;
      std::vector<Piece> pieces;
      for (const Piece& piece : partition.pieces) update(name, piece, pieces);
      if (std::ranges::equal(pieces, partition.pieces, {}, &Piece::file, &Piece::file)) continue;
      partition.pieces = std::move(pieces);
      after_.partitions.replace(name, std::move(partition));
    }
    deleteRows(std::move(deletedRows_), rowIds_, after_, transaction_);
  }

 private:
  /// Adds the pieces that take its place.
  void update(const std::string& partition, const Piece& piece, std::vector<Piece>& pieces) {
    const auto canBeRead = [](const LoadedFiles& load) { return !load.columns.empty() && load.pieceCount == 1; };
    if (!std::ranges::all_of(piece.loads, canBeRead)) return pieces.push_back(piece);
    std::vector<LoadedFiles> loads;
    for (const LoadedFiles& load : piece.loads) loads.push_back(adapted(load));
    const auto readsAlike = [](const LoadedFiles& left, const LoadedFiles& right) {
      return left.columns == right.columns && left.format.name == right.format.name &&
             left.format.options == right.format.options;
    };
    if (std::ranges::equal(loads, piece.loads, readsAlike)) return pieces.push_back(piece);
    const size_t first = pieces.size();
    for (const LoadedFiles& load : loads) pieces.push_back(read(load));
    if (piece.deletions) carryDeletionsOver(piece, {partition, first}, std::span(pieces).subspan(first));
  }

  /// The rows of the files keep their numbers, unless the new format finds more or fewer of them.
  void carryDeletionsOver(const Piece& old, RowIds::PieceAddress address, std::span<const Piece> pieces) {
    const RowBitmap deleted = readDeletedRows(*old.deletions, transaction_.warehouse());
    uint64_t firstRow = 0;
    for (const Piece& piece : pieces) {
      const uint32_t number = RowIds::pieceOf(rowIds_.firstIdOf(address));
      for (const uint32_t row : deleted.rowsWithin(firstRow, piece.rowCount)) deletedRows_[number].add(row);
      firstRow += piece.rowCount;
      ++address.index;
    }
    if (firstRow == old.rowCount) return;
    throw SqlError("the files that were loaded into `{}` would give other rows, and some of those have been changed",
                   address_.name)
        .withHint("To keep the rows as they are, run ALTER TABLE ... COMPACT 'major' first.");
  }

  /// Text can be read as any other text. Otherwise a new format is meant for the files that are yet to be loaded.
  bool canBeReadAs(const FormatSpec& format, const LoadedFiles& load) const {
    if (load.format.name == format.name) return true;
    return isFormatReadable(format) && !makeFileFormat(load.format, scope_.context())->hasOwnTypes() &&
           !makeFileFormat(format, scope_.context())->hasOwnTypes();
  }

  LoadedFiles adapted(LoadedFiles load) const {
    if (how_.formatOf && canBeReadAs(how_.formatOf(load.format), load)) load.format = how_.formatOf(load.format);
    const std::unique_ptr<FileFormat> format = makeFileFormat(load.format, scope_.context());
    if (how_.redeclaresColumns && !format->matchesColumnsByName()) load.columns = fileColumnsOf(after_);
    for (const FileColumn& column : fileColumnsOf(after_)) {
      const auto known = std::ranges::find(load.columns, column.id, &FileColumn::id);
      const auto namesake = std::ranges::find_if(
          load.columns, [&](const FileColumn& other) { return equalsIgnoreCase(other.name, column.name); });
      const bool isNameFree = !format->matchesColumnsByName() || namesake == load.columns.end();
      if (known == load.columns.end()) {
        // A new column gets the cells that no column has had so far.
        if (isNameFree) load.columns.push_back(column);
        continue;
      }
      if (!format->hasOwnTypes()) known->type = column.type;
      // A column keeps its values under a new name. If it had none, the new name is what the files call it.
      const TableColumn* old = findColumn(before_, column.id);
      if (format->matchesColumnsByName() && isNameFree && old != nullptr && old->name != column.name &&
          !anyFileHasColumn(filesOf(load, transaction_), *format, known->name, scope_.context())) {
        known->name = column.name;
      }
    }
    return load;
  }

  Piece read(const LoadedFiles& load) const {
    Schema schema;
    for (const FileColumn& column : load.columns) schema.push_back({column.name, column.type});
    // Times without a zone must mean what they meant when they were loaded.
    const std::shared_ptr<StatementContext> context = scope_.session().contextInZone(load.timeZone);
    const Plan scan = scanTable(readFiles(filesOf(load, transaction_), load.format, schema, *context), load.folder.name,
                                scope_.plans());

    Table rows;
    NamedValues values;
    for (size_t i = 0; i < load.columns.size(); ++i) {
      const TableColumn* column = findColumn(after_, load.columns[i].id);
      if (column == nullptr) continue;
      rows.columns.push_back({.id = column->id, .name = column->name, .type = load.columns[i].type});
      values.push_back({column->name, scan.columns()[i].ref()});
    }
    TableWrite write(std::move(rows), address_, scope_);
    if (write.write({scan, values}, {}) == 0) {
      throw SqlError("the files that were loaded into `{}` would give no rows any more", address_.name)
          .withHint("To give up those rows, TRUNCATE the table first.");
    }
    for (std::string& warning : context->warnings()) scope_.context().warn(std::move(warning));
    Piece piece = write.table().partitions.find("").value().pieces.front();
    piece.loads = {load};
    return piece;
  }

  const Table& before_;
  Table& after_;
  const Rereading& how_;
  const Address& address_;
  StatementScope& scope_;
  Transaction& transaction_;
  /// Of the new pieces.
  RowIds rowIds_;
  RowsByPiece deletedRows_;
};

}  // namespace

LoadedFiles keepLoadedFiles(const std::vector<FileInfo>& files, bool mayHardLink, Transaction& transaction,
                            const StatementContext& context) {
  const LoadedFiles load{.folder = transaction.nameNewFile(".loaded"), .timeZone = context.timeZone().name()};
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string folder = fmt::format("{}/{:07}", transaction.warehouse().pathOf(load.folder.name), i);
    context.files().createDirectories(folder);
    if (mayHardLink) {
      linkOrCopyFile(files[i], pathUnder(folder, lastNameOf(files[i].path)), context);
    } else {
      copyFile(files[i], pathUnder(folder, lastNameOf(files[i].path)), context);
    }
    context.files().syncDirectory(folder);
  }
  context.files().syncDirectory(transaction.warehouse().pathOf(load.folder.name));
  return load;
}

std::vector<FileColumn> fileColumnsOf(const Table& table) {
  std::vector<FileColumn> columns;
  for (const TableColumn& column : std::span(table.columns).first(table.dataColumnCount()))
    columns.push_back({column.id, column.name, column.type});
  return columns;
}

void readLoadedFilesAgain(const Table& before, Table& after, const Rereading& how, const Address& address,
                          StatementScope& scope) {
  Rereader(before, after, how, address, scope).run();
}

bool anyFileHasColumn(const std::vector<FileInfo>& files, const FileFormat& format, const std::string& name,
                      const StatementContext& context) {
  return std::ranges::any_of(files, [&](const FileInfo& file) {
    return file.size > 0 && findField(format.inferSchema({file}, context), name).has_value();
  });
}

}  // namespace osmia::engine
