#include "api/statements/loaded_files.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"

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
  Rereader(const Table& before, const Table& after, bool redeclares, const Address& address, StatementScope& scope)
      : before_(before),
        after_(after),
        redeclares_(redeclares),
        address_(address),
        scope_(scope),
        transaction_(scope.transaction(address.isTemporary)) {}

  /// The pieces that take its place.
  std::vector<Piece> update(const Piece& piece) {
    const auto canBeRead = [](const LoadedFiles& load) { return !load.columns.empty() && load.pieceCount == 1; };
    if (piece.loads.empty() || !std::ranges::all_of(piece.loads, canBeRead)) return {piece};
    std::vector<LoadedFiles> loads;
    for (const LoadedFiles& load : piece.loads) loads.push_back(adapted(load));
    const auto readsAlike = [](const LoadedFiles& left, const LoadedFiles& right) {
      return left.columns == right.columns && isSameFormat(left.format, right.format);
    };
    if (std::ranges::equal(loads, piece.loads, readsAlike)) return {piece};
    std::vector<Piece> pieces;
    for (const LoadedFiles& load : loads) pieces.push_back(read(load));
    return pieces;
  }

 private:
  static bool isSameFormat(const FormatSpec& left, const FormatSpec& right) {
    return left.name == right.name && left.options == right.options;
  }

  /// Text can be read as any other text. Otherwise a new format is meant for the files that are yet to be loaded.
  bool canBeReadInNewFormat(const LoadedFiles& load) const {
    if (load.format.name == after_.format.name) return true;
    return isFormatReadable(after_.format) && !makeFileFormat(load.format, scope_.context())->hasOwnTypes() &&
           !makeFileFormat(after_.format, scope_.context())->hasOwnTypes();
  }

  LoadedFiles adapted(LoadedFiles load) const {
    if (!isSameFormat(before_.format, after_.format) && canBeReadInNewFormat(load)) load.format = after_.format;
    const std::unique_ptr<FileFormat> format = makeFileFormat(load.format, scope_.context());
    if (redeclares_ && !format->matchesColumnsByName()) load.columns = fileColumnsOf(after_);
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
  const Table& after_;
  bool redeclares_;
  const Address& address_;
  StatementScope& scope_;
  Transaction& transaction_;
};

}  // namespace

LoadedFiles keepLoadedFiles(const std::vector<FileInfo>& files, bool mayShareBytes, Transaction& transaction,
                            const StatementContext& context) {
  const LoadedFiles load{.folder = transaction.nameNewFile(".loaded"), .timeZone = context.timeZone().name()};
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string folder = fmt::format("{}/{:07}", transaction.warehouse().pathOf(load.folder.name), i);
    context.files().createDirectories(folder);
    (mayShareBytes ? linkOrCopyFile : copyFile)(files[i], pathUnder(folder, lastNameOf(files[i].path)), context);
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

void readLoadedFilesAgain(const Table& before, Table& after, bool redeclares, const Address& address,
                          StatementScope& scope) {
  Rereader rereader(before, after, redeclares, address, scope);
  for (auto& [name, partition] : before.partitions.all()) {
    std::vector<Piece> pieces;
    for (const Piece& piece : partition.pieces) std::ranges::move(rereader.update(piece), std::back_inserter(pieces));
    if (std::ranges::equal(pieces, partition.pieces, {}, &Piece::file, &Piece::file)) continue;
    partition.pieces = std::move(pieces);
    after.partitions.replace(name, std::move(partition));
  }
}

bool anyFileHasColumn(const std::vector<FileInfo>& files, const FileFormat& format, const std::string& name,
                      const StatementContext& context) {
  return std::ranges::any_of(files, [&](const FileInfo& file) {
    return file.size > 0 && findField(format.inferSchema({file}, context), name).has_value();
  });
}

}  // namespace osmia::engine
