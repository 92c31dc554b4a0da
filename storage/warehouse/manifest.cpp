#include "storage/warehouse/manifest.h"

#include "core/base/hash.h"
#include "storage/mysql/mysql_table.h"
#include "storage/warehouse/format1.h"
#include "storage/warehouse/paged_partitions.h"
#include "storage/warehouse/record_bytes.h"

namespace osmia::engine {

void layout(auto& io, std::same_as<WarehouseFile> auto& file) { io(file.name, file.born); }
void layout(auto& io, std::same_as<FileColumn> auto& column) { io(column.id, column.name, column.type); }
void layout(auto& io, std::same_as<LoadedFiles> auto& load) {
  io(load.folder, load.pieceCount, load.format, load.columns, load.timeZone);
}
void layout(auto& io, std::same_as<Deletions> auto& deletions) {
  io(deletions.file, deletions.fileSize, deletions.offset, deletions.size, deletions.rowCount);
}
void layout(auto& io, std::same_as<Piece> auto& piece) {
  io(piece.file, piece.firstRowGroup, piece.rowGroupCount, piece.rowCount, piece.loads, piece.deletions);
}
void layout(auto& io, std::same_as<Partition> auto& partition) {
  io(partition.values, partition.location, partition.isDropped, partition.format, partition.pieces, partition.version);
}
void layout(auto& io, std::same_as<Batch> auto& batch) { io(batch.rowCount, batch.columns); }
void layout(auto& io, std::same_as<ColumnBounds> auto& bounds) {
  io(bounds.least, bounds.greatest, bounds.mayHaveNulls, bounds.mayHaveValues);
}
/// Without its contents.
void layout(auto& io, std::same_as<PagedPartitions::Page> auto& page) {
  io(page.firstName, page.totals.count, page.totals.liveRows, page.hasOwnLocations, page.hasLoadedFiles, page.bounds);
}
/// Without its partitions.
void layout(auto& io, std::same_as<Table> auto& table) {
  io(table.kind, table.id, table.columns, table.partitionColumnCount, table.nextColumnId, table.comment, table.format,
     table.isHiveTable, table.location, table.findsPartitions, table.isManaged, table.shownOrder);
}
void layout(auto& io, std::same_as<View> auto& view) {
  io(view.sql, view.database, view.columns, view.queryColumns, view.columnComments, view.comment, view.properties);
}
void layout(auto& io, std::same_as<DatabaseEntry> auto& database) { io(database.comment, database.location); }
void layout(auto& io, std::same_as<RetiredFile> auto& retired) { io(retired.file, retired.relationId, retired.died); }

namespace {

constexpr std::string_view kMagic = "OSMIAMAN";
constexpr uint32_t kFormat = 2;

std::string withHeader(const std::function<void(RecordEncoder&)>& encodeBody) {
  std::string body;
  RecordEncoder out(body);
  encodeBody(out);
  std::string bytes(kMagic);
  ByteWriter header(bytes);
  header.write(kFormat);
  header.write(hashBytes(body));
  return bytes + body;
}

/// Checks the header, and calls `decodeBody` with the body and its format.
template <typename DecodeBody>
auto decodeChecked(std::string_view bytes, const std::string& path, const DecodeBody& decodeBody) {
  if (bytes.size() < kManifestHeaderSize || !bytes.starts_with(kMagic))
    throw SqlError(ErrorClass::WarehouseDamaged, "`{}` is damaged, or is not a manifest", path);
  ByteReader in(bytes.substr(kMagic.size()));
  const auto format = in.read<uint32_t>();
  if (format > kFormat) {
    throw SqlError("`{}` has format version {}, and this Osmia reads up to version {}", path, format, kFormat)
        .withHint("Open it with a newer release.");
  }
  try {
    const auto checksum = in.read<uint64_t>();
    if (format == 0 || checksum != hashBytes(in.rest())) throw SqlError("its checksum is wrong");
    return decodeBody(in.rest(), format);
  } catch (const SqlError& error) {
    throw SqlError(ErrorClass::WarehouseDamaged, "`{}` is damaged: {}", path, error.what());
  }
}

template <typename T>
using Decode = T (*)(RecordDecoder&, const ManifestPlace&);

template <typename T>
T readRecord(const std::string& name, const ManifestPlace& place, Decode<T> decode) {
  const std::string path = place.catalogFolder + "/" + name;
  return decodeChecked(place.files.open(path)->readAll().view(), path, [&](std::string_view body, uint32_t format) {
    if (format != kFormat) throw SqlError("its format is not the root's");
    RecordDecoder in(body, format, *place.segments);
    return decode(in, place);
  });
}

template <typename T>
LazyPtr<T> readLater(const WarehouseFile& file, const ManifestPlace& place, Decode<T> decode) {
  return std::make_shared<Lazy<T>>(
      file, [name = file.name, place, decode] { return std::make_shared<const T>(readRecord(name, place, decode)); });
}

template <typename T>
T decodePlain(RecordDecoder& in, const ManifestPlace& /*place*/) {
  return in.next<T>();
}

/// Its file begins with the values of its partitions, column by column.
std::string encodePage(const Partitions& partitions) {
  std::vector<const NamedPartition*> all;
  for (const NamedPartition& partition : partitions) all.push_back(&partition);
  return withHeader([&](RecordEncoder& out) { out(valuesOf(all), partitions); });
}

Partitions decodePage(RecordDecoder& in, const ManifestPlace& /*place*/) {
  in.next<Batch>();
  return in.next<Partitions>();
}

void readPageLater(PagedPartitions::Page& page, const WarehouseFile& file, const ManifestPlace& place) {
  page.contents = readLater(file, place, decodePage);
  page.readValues = [name = file.name, place] { return readRecord(name, place, decodePlain<Batch>); };
}

Table decodeTable(RecordDecoder& in, const ManifestPlace& place) {
  auto table = in.next<Table>();
  auto partlyUsed = in.next<PagedPartitions::PartlyUsed>();
  std::vector<PagedPartitions::Page> pages(in.next<size_t>());
  for (PagedPartitions::Page& page : pages) {
    WarehouseFile file;
    in(page, file);
    if (file.name.empty()) {
      page.contents = std::make_shared<Lazy<Partitions>>(in.next<Partitions>());
    } else {
      readPageLater(page, file, place);
    }
  }
  table.partitions =
      PartitionMap(std::make_shared<PagedPartitions>(table.partitionSchema(), std::move(pages), std::move(partlyUsed)));
  return table;
}

/// A table's only page lies in its manifest, which saves a file. Other pages are forgotten once they are written, so a
/// process holds only those that it reads.
LazyPtr<Table> writeTable(Table table, const ManifestPlace& place, const WriteManifest& write) {
  const PagedPartitions& old = PagedPartitions::of(table);
  std::vector<PagedPartitions::Page> pages = old.pages();
  for (PagedPartitions::Page& page : pages) {
    if (page.contents->hasFile() || pages.size() == 1) continue;
    readPageLater(page, write(".partitions", encodePage(*page.contents->get()), false), place);
  }
  const std::string bytes = withHeader([&](RecordEncoder& out) {
    out(table, old.partlyUsed(), pages.size());
    for (const PagedPartitions::Page& page : pages) {
      out(page, page.contents->file());
      if (!page.contents->hasFile()) out(*page.contents->get());
    }
  });
  const WarehouseFile file = write(".table", bytes, spellsOutPassword(table));
  table.partitions =
      PartitionMap(std::make_shared<PagedPartitions>(table.partitionSchema(), std::move(pages), old.partlyUsed()));
  return std::make_shared<Lazy<Table>>(std::move(table), file);
}

RelationEntry decodeRelation(RecordDecoder& in, const ManifestPlace& place, const RelationEntry* known) {
  RelationEntry relation;
  bool isView = false;
  WarehouseFile file;
  in(relation.id, relation.version, relation.hasFolders, isView, file);
  if (known != nullptr && (known->table ? known->table->file() : known->view->file()).name == file.name) return *known;
  if (isView) {
    relation.view = readLater(file, place, decodePlain<View>);
  } else {
    relation.table = readLater(file, place, decodeTable);
  }
  return relation;
}

}  // namespace

Root decodeRoot(std::string_view bytes, const std::string& path, const ManifestPlace& place, const Root* previous) {
  return decodeChecked(bytes, path, [&](std::string_view body, uint32_t format) {
    if (format == 1) return decodeFormat1(body, place.segmentFolder);
    RecordDecoder in(body, format, *place.segments);
    Root root{.version = in.next<uint64_t>()};
    for (auto databaseCount = in.next<size_t>(); databaseCount > 0; --databaseCount) {
      ObjectName name{in.next<std::string>()};
      DatabaseContents& database = root.databases[name.database];
      in(database.entry, database.functions);
      for (auto count = in.next<size_t>(); count > 0; --count) {
        in(name.name);
        const RelationEntry* known = previous != nullptr ? previous->findRelation(name) : nullptr;
        database.relations.emplace_hint(database.relations.end(), name.name, decodeRelation(in, place, known));
      }
    }
    in(root.retired);
    return root;
  });
}

std::string writeTree(Root& root, const ManifestPlace& place, const WriteManifest& write) {
  return withHeader([&](RecordEncoder& out) {
    out(root.version, root.databases.size());
    for (auto& [databaseName, database] : root.databases) {
      out(databaseName, database.entry, database.functions, database.relations.size());
      for (auto& [name, relation] : database.relations) {
        if (relation.table && !relation.table->hasFile())
          relation.table = writeTable(*relation.table->get(), place, write);
        if (relation.view && !relation.view->hasFile()) {
          const View& view = *relation.view->get();
          const std::string bytes = withHeader([&](RecordEncoder& ofView) { ofView(view); });
          relation.view = std::make_shared<Lazy<View>>(view, write(".view", bytes, false));
        }
        out(name, relation.id, relation.version, relation.hasFolders, relation.view != nullptr,
            relation.view ? relation.view->file() : relation.table->file());
      }
    }
    out(root.retired);
  });
}

bool haveSameDefinition(const Table& left, const Table& right) {
  const auto definitionOf = [](const Table& table) {
    Table bare = table;
    for (TableColumn& column : bare.columns) column.summary.reset();
    return withHeader([&](RecordEncoder& out) { out(bare); });
  };
  return definitionOf(left) == definitionOf(right);
}

}  // namespace osmia::engine
