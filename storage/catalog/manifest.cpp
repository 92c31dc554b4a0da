#include "storage/catalog/manifest.h"

#include "core/base/hash.h"
#include "core/types/type_bytes.h"
#include "core/vector/row_bytes.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kMagic = "OSMIAMAN";
constexpr uint32_t kFormatVersion = 1;

// Each record's layout is written once, as a list of fields that both the Encoder and the Decoder run through.

void layout(auto& io, std::same_as<Field> auto& field) { io(field.name, field.type); }
void layout(auto& io, std::same_as<ColumnSummary> auto& summary) {
  io(summary.bounds.least, summary.bounds.greatest, summary.distinct);
}
void layout(auto& io, std::same_as<TableColumn> auto& column) {
  io(column.id, column.name, column.type, column.comment, column.defaultSql, column.charLength, column.varcharLength,
     column.summary);
}
void layout(auto& io, std::same_as<Piece> auto& piece) {
  io(piece.file, piece.firstRowGroup, piece.rowGroupCount, piece.rowCount);
}
void layout(auto& io, std::same_as<Partition> auto& partition) {
  io(partition.values, partition.location, partition.pieces);
}
void layout(auto& io, std::same_as<Table> auto& table) {
  io(table.columns, table.partitionColumnCount, table.nextColumnId, table.comment, table.format.name,
     table.format.options, table.location, table.findsPartitions, table.partitions);
}
void layout(auto& io, std::same_as<View> auto& view) {
  io(view.sql, view.database, view.columns, view.queryColumns, view.columnComments, view.comment);
}
void layout(auto& io, std::same_as<DeclaredFunction> auto& function) {
  io(function.className, function.library, function.parameters, function.resultType, function.bodySql);
}
void layout(auto& io, std::same_as<DatabaseEntry> auto& database) {
  io(database.comment, database.tables, database.views, database.functions);
}

class Encoder {
 public:
  explicit Encoder(std::string& bytes) : out_(bytes) {}

  void operator()(const auto&... fields) { (write(fields), ...); }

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
  Decoder(std::string_view bytes, std::string segmentFolder) : in_(bytes), segmentFolder_(std::move(segmentFolder)) {}

  void operator()(auto&... fields) { (read(fields), ...); }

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
  void read(std::shared_ptr<const Table>& table) { table = std::make_shared<Table>(next<Table>()); }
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
    Decoder decode(in.rest(), segmentFolder);
    decode(catalog.databases);
    return catalog;
  } catch (const SqlError& error) {
    throw SqlError("`{}` is damaged: {}", path, error.what());
  }
}

}  // namespace osmia::engine
