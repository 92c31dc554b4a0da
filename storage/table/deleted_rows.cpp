#include "storage/table/deleted_rows.h"

#include "core/base/check.h"
#include "core/base/hash.h"

namespace osmia::engine {

RowBitmap readDeletedRows(const Deletions& deletions, Warehouse& warehouse) {
  const std::string path = warehouse.pathOf(deletions.file.name);
  const Buffer stored = warehouse.files().open(path)->read(deletions.offset, deletions.size);
  ByteReader in(stored.view());
  if (in.read<uint64_t>() != hashBytes(stored.view().substr(sizeof(uint64_t))))
    throw SqlError(ErrorClass::WarehouseDamaged, "`{}` is damaged: a checksum is wrong", path);
  return RowBitmap(in.rest());
}

int64_t RowIds::firstIdOf(const PieceAddress& piece) {
  const auto [entry, isNew] = numbers_.try_emplace(piece, addresses_.size());
  if (isNew) addresses_.push_back(piece);
  return int64_t{entry->second} << 32;
}

void deleteRows(RowsByPiece rows, const RowIds& ids, Table& table, Transaction& transaction) {
  Warehouse& warehouse = transaction.warehouse();
  Partitions changed;
  std::unique_ptr<File> file;
  Deletions written;
  for (auto& [number, bitmap] : rows) {
    const RowIds::PieceAddress& address = ids.addressOf(number);
    if (!changed.contains(address.partition))
      changed.emplace(address.partition, table.partitions.find(address.partition).value());
    Piece& piece = changed.at(address.partition).pieces.at(address.index);
    if (piece.deletions) bitmap.add(readDeletedRows(*piece.deletions, warehouse));
    OSMIA_CHECK(bitmap.size() <= piece.rowCount);
    piece.deletions = Deletions{.rowCount = bitmap.size()};
    if (piece.liveRowCount() == 0) continue;

    if (!file) {
      written.file = transaction.nameNewFile(".deleted");
      file = warehouse.files().create(warehouse.pathOf(written.file.name));
    }
    const std::string bytes = bitmap.serialize();
    std::string stored;
    ByteWriter(stored).write(hashBytes(bytes));
    file->append(stored + bytes);
    *piece.deletions = {written.file, 0, written.fileSize, stored.size() + bytes.size(), bitmap.size()};
    written.fileSize += piece.deletions->size;
  }
  if (file && warehouse.isDurable()) file->sync();

  for (auto& [name, partition] : changed) {
    std::erase_if(partition.pieces, [](const Piece& piece) { return piece.liveRowCount() == 0; });
    for (Piece& piece : partition.pieces) {
      if (piece.deletions && piece.deletions->file.name == written.file.name)
        piece.deletions->fileSize = written.fileSize;
    }
    table.partitions.replace(name, std::move(partition));
  }
}

}  // namespace osmia::engine
