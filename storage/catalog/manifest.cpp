#include "storage/catalog/manifest.h"

#include <algorithm>

#include "core/base/hash.h"
#include "core/types/type_bytes.h"
#include "core/vector/row_bytes.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kMagic = "OSMIAMAN";
constexpr uint32_t kFormatVersion = 2;

// Each record's layout is written once, as a list of fields that both the Encoder and the Decoder run through.

void layout(auto& io, std::same_as<Field> auto& field) { io(field.name, field.type); }
void layout(auto& io, std::same_as<ColumnSummary> auto& summary) {
  io(summary.bounds.least, summary.bounds.greatest, summary.distinct);
}
void layout(auto& io, std::same_as<TableColumn> auto& column) {
  io(column.id, column.name, column.type, column.comment, column.defaultSql, column.charLength, column.varcharLength,
     column.summary);
}
void layout(auto& io, std::same_as<FormatSpec> auto& format) {
  io(format.name, format.options);
  if (io.version >= 2) io(format.isSparkSource);
}
void layout(auto& io, std::same_as<FileColumn> auto& column) { io(column.id, column.name, column.type); }
void layout(auto& io, std::same_as<LoadedFiles> auto& load) {
  io(load.folder, load.format, load.columns, load.timeZone);
}
void layout(auto& io, std::same_as<Piece> auto& piece) {
  io(piece.file, piece.firstRowGroup, piece.rowGroupCount, piece.rowCount);
  if (io.version >= 2) io(piece.loads);
}
void layout(auto& io, std::same_as<Partition> auto& partition) {
  io(partition.values, partition.location, partition.pieces);
}
void layout(auto& io, std::same_as<Table> auto& table) {
  io(table.columns, table.partitionColumnCount, table.nextColumnId, table.comment, table.format, table.location,
     table.findsPartitions, table.partitions);
  if (io.version >= 2) io(table.droppedPartitions, table.isHiveTable, table.isManaged, table.shownOrder);
}
void layout(auto& io, std::same_as<View> auto& view) {
  io(view.sql, view.database, view.columns, view.queryColumns, view.columnComments, view.comment);
  if (io.version >= 2) io(view.properties);
}
void layout(auto& io, std::same_as<DeclaredFunction> auto& function) {
  io(function.className, function.library, function.parameters, function.resultType, function.bodySql);
}
void layout(auto& io, std::same_as<DatabaseEntry> auto& database) {
  io(database.comment, database.tables, database.views, database.functions);
  if (io.version >= 2) io(database.location);
}

/// Fills in what format 1 left to be inferred.
void upgradeFromFormat1(Table& table) {
  const std::string& format = table.format.name;
  table.format.isSparkSource =
      table.findsPartitions || table.isRemote() || format == "csv" || format == "json" || format == "text";
  table.isHiveTable = !table.format.isSparkSource;
  // Its TIMESTAMP folders were named in UTC, as the partitions still are.
  const auto isTimestamp = [](const Field& column) { return column.type.is(TypeKind::Timestamp); };
  if (table.location.empty() || std::ranges::none_of(table.partitionSchema(), isTimestamp)) return;
  for (auto& [name, partition] : table.partitions) {
    if (partition.location.empty()) partition.location = table.location + "/" + name;
  }
}

class Encoder {
 public:
  explicit Encoder(std::string& bytes) : out_(bytes) {}

  void operator()(const auto&... fields) { (write(fields), ...); }

  const uint32_t version = kFormatVersion;

 private:
  template <typename Record>
  void write(const Record& record) {
    if constexpr (std::is_integral_v<Record>) {
      out_.writeVarint(record);
    } else {
      layout(*this, const_cast<Record&>(record));  // Only read.
    }
  }
  void write(const std::string& text) { out_.writeString(text); }
  void write(const Type& type) { writeType(out_, type); }
  void write(const DistinctSketch& sketch) { out_.write(sketch); }
  void write(const std::shared_ptr<const Table>& table) { write(*table); }
  void write(const Value& value) {
    write(value.type());
    writeRow(out_, *value.vector(), 0);
  }
  void write(const std::shared_ptr<const SegmentFile>& file) {
    const auto [entry, isNew] = numberOfFile_.emplace(file->name(), numberOfFile_.size());
    write(entry->second);
    if (isNew) (*this)(file->name(), file->rowCount(), file->bytes());
  }
  template <typename T>
  void write(const std::optional<T>& maybe) {
    write(maybe.has_value());
    if (maybe) write(*maybe);
  }
  template <typename T>
  void write(const std::vector<T>& list) {
    write(list.size());
    for (const T& element : list) write(element);
  }
  void write(const std::set<std::string>& set) { write(std::vector(set.begin(), set.end())); }
  template <typename T>
  void write(const std::map<std::string, T>& map) {
    write(map.size());
    for (const auto& [key, value] : map) (*this)(key, value);
  }

  ByteWriter out_;
  std::map<std::string, size_t> numberOfFile_;
};

class Decoder {
 public:
  Decoder(std::string_view bytes, uint32_t version, std::string segmentFolder)
      : version(version), in_(bytes), segmentFolder_(std::move(segmentFolder)) {}

  void operator()(auto&... fields) { (read(fields), ...); }

  const uint32_t version;

 private:
  template <typename T>
  T next() {
    T value{};
    read(value);
    return value;
  }
  template <typename Record>
  void read(Record& record) {
    if constexpr (std::is_integral_v<Record>) {
      record = static_cast<Record>(in_.readVarint());
    } else {
      layout(*this, record);
    }
  }
  void read(std::string& text) { text = in_.readString(); }
  void read(Type& type) { type = readType(in_); }
  void read(DistinctSketch& sketch) { sketch = in_.read<DistinctSketch>(); }
  void read(std::shared_ptr<const Table>& table) {
    auto decoded = next<Table>();
    if (version == 1) upgradeFromFormat1(decoded);
    table = std::make_shared<Table>(std::move(decoded));
  }
  void read(std::set<std::string>& set) {
    for (std::string& element : next<std::vector<std::string>>()) set.insert(std::move(element));
  }
  void read(Value& value) {
    VectorBuilder builder(next<Type>());
    readRow(in_, builder);
    value = Value(*builder.finish(), 0);
  }
  void read(std::shared_ptr<const SegmentFile>& file) {
    const auto number = next<size_t>();
    if (number == files_.size()) {
      const auto name = next<std::string>();
      const auto rowCount = next<uint64_t>();
      files_.push_back(std::make_shared<SegmentFile>(segmentFolder_ + "/" + name, rowCount, next<uint64_t>()));
    }
    if (number >= files_.size()) throw SqlError("it refers to an unknown segment");
    file = files_[number];
  }
  template <typename T>
  void read(std::optional<T>& maybe) {
    if (next<bool>()) maybe = next<T>();
  }
  template <typename T>
  void read(std::vector<T>& list) {
    for (auto count = next<size_t>(); count > 0; --count) list.push_back(next<T>());
  }
  template <typename T>
  void read(std::map<std::string, T>& map) {
    for (auto count = next<size_t>(); count > 0; --count) read(map[next<std::string>()]);
  }

  ByteReader in_;
  std::string segmentFolder_;
  std::vector<std::shared_ptr<const SegmentFile>> files_;
};

}  // namespace

std::string encodeManifest(const Catalog& catalog) {
  std::string body;
  Encoder encode(body);
  encode(catalog.databases);
  std::string bytes(kMagic);
  ByteWriter header(bytes);
  header.write(kFormatVersion);
  header.write(hashBytes(body));
  return bytes + body;
}

Catalog decodeManifest(std::string_view bytes, const std::string& path, const std::string& segmentFolder) {
  if (bytes.size() < kManifestHeaderSize || !bytes.starts_with(kMagic))
    throw SqlError("`{}` is damaged, or is not a manifest", path);
  ByteReader in(bytes.substr(kMagic.size()));
  const auto version = in.read<uint32_t>();
  if (version > kFormatVersion) {
    throw SqlError("`{}` has format version {}, and this Osmia reads up to version {}", path, version, kFormatVersion)
        .withHint("Open it with a newer release.");
  }
  try {
    const auto checksum = in.read<uint64_t>();
    if (version == 0 || checksum != hashBytes(in.rest())) throw SqlError("its checksum is wrong");
    Catalog catalog;
    Decoder decode(in.rest(), version, segmentFolder);
    decode(catalog.databases);
    return catalog;
  } catch (const SqlError& error) {
    throw SqlError("`{}` is damaged: {}", path, error.what());
  }
}

}  // namespace osmia::engine
