#include "storage/formats/parquet/parquet_file.h"

#include "storage/formats/parquet/calendar_keys.h"
#include "storage/formats/parquet/spark_schema.h"

namespace osmia::engine::parquet {
namespace {

/// The footer's size, and the magic.
constexpr size_t kTrailerSize = 8;

[[noreturn]] void explainMissingMagic(const File& file) {
  const Buffer start = file.read(0, std::min<uint64_t>(file.size(), kMagic.size()));
  if (start.view() == "PARE") throw SqlError(ErrorClass::UnsupportedFeature, "it is encrypted, which is not supported");
  if (start.view() == kMagic) throw SqlError("it is cut short, or still being written");
  if (start.view().starts_with("ORC")) throw SqlError("it is an ORC file");
  throw SqlError("it is not in Parquet format");
}

Buffer readFooter(const File& file) {
  const uint64_t size = file.size();
  if (size < kMagic.size() + kTrailerSize) explainMissingMagic(file);
  const Buffer trailer = file.read(size - kTrailerSize, kTrailerSize);
  if (!trailer.view().ends_with(kMagic)) explainMissingMagic(file);
  const size_t footerSize = loadUnaligned<uint32_t>(trailer.data());
  if (footerSize > size - kMagic.size() - kTrailerSize) throw SqlError("its footer is larger than the file");
  return file.read(size - kTrailerSize - footerSize, footerSize);
}

/// Has a leaf annotated as the type that the settings read it as.
void reannotate(SchemaElement& leaf, const ReadOptions& options) {
  using Kind = Annotation::Kind;
  Annotation& annotation = leaf.annotation;
  if (annotation.kind == Kind::Timestamp) {
    if (options.readsWallClockAsUtc) annotation.isUtc = true;
    if (options.readsNanosAsIntegers && annotation.unit == Annotation::Unit::Nanos) annotation = {};
  } else if (annotation.kind == Kind::Null) {
    if (options.readsNullTypeAsStored) annotation = {};
  } else if (annotation.kind == Kind::None && leaf.type == StoredType::ByteArray) {
    if (options.readsBinaryAsString) annotation.kind = Kind::String;
  }
}

}  // namespace

std::shared_ptr<const ParquetFile> ParquetFile::open(FileSystem& files, const FileInfo& listed, ReadOptions options) {
  std::unique_ptr<File> file = files.openListed(listed);
  return namingFile(kFormatName, listed.path, [&] {
    const Buffer footer = readFooter(*file);
    const uint64_t dataEnd = file->size() - kTrailerSize - footer.size();
    FileMetadata metadata = parseFileMetadata(footer.view());
    if (!hasSparkSchema(metadata)) {
      for (SchemaElement& element : metadata.schema) reannotate(element, options);
    }
    FileSchema schema(metadata.schema);
    applySparkSchema(metadata, schema.root);
    options.times = timeRulesOfFile(metadata, options);
    for (const RowGroup& group : metadata.rowGroups) {
      if (group.chunks.size() != schema.leafCount) throw SqlError("a row group does not match its schema");
    }
    metadata.hasKnownOrder.resize(schema.leafCount);
    return std::make_shared<const ParquetFile>(
        ParquetFile{std::move(file), dataEnd, std::move(metadata), std::move(schema), std::move(options)});
  });
}

}  // namespace osmia::engine::parquet
