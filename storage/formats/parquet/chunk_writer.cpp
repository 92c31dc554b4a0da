#include "storage/formats/parquet/chunk_writer.h"

#include <algorithm>
#include <bit>

#include "core/base/check.h"
#include "core/base/error.h"
#include "core/io/block_framing.h"
#include "core/text/encoding.h"
#include "core/time/calendar.h"
#include "core/vector/string_set.h"
#include "storage/formats/parquet/bit_packing.h"
#include "storage/formats/parquet/page_reader.h"
#include "storage/native/segment_bounds.h"

namespace osmia::engine::parquet {
namespace {

/// A page ends with the first row that brings it past either of these.
constexpr size_t kPageEntries = 16 * kBatchSize;
constexpr size_t kPageBytes = size_t{1} << 20;

constexpr size_t kLargestDictionary = size_t{4} << 20;
constexpr size_t kLeastValuesPerEntry = 3;

/// The bytes of each value of a flat vector as Parquet has them.
class PlainValues {
 public:
  PlainValues(const VectorPtr& values, const SchemaElement& leaf)
      : values_(values), type_(*leaf.type), bytes_(values->valueBuffer()), width_(values->type().width()) {
    if (type_ == StoredType::Int32 && width_ != sizeof(int32_t)) {
      resizeTo32Bits();
    } else if (type_ == StoredType::FixedByteArray) {
      convertToBigEndian(leaf.fixedLength);
    } else if (type_ == StoredType::Int96) {
      convertToInt96();
    } else if (leaf.annotation.unit == Annotation::Unit::Millis) {
      convertToMillis();
    }
  }

  size_t size() const { return values_->size(); }
  bool areStrings() const { return type_ == StoredType::ByteArray; }

  std::string_view operator[](size_t index) const {
    return areStrings() ? bytes_.data<StringRef>()[index].view()
                        : std::string_view(bytes_.data() + index * width_, width_);
  }

  void write(ByteWriter& out, size_t begin, size_t end) const {
    if (areStrings()) {
      for (size_t index = begin; index < end; ++index) writeOne(out, (*this)[index]);
    } else if (type_ == StoredType::Boolean) {
      std::string bits((end - begin + 7) / 8, '\0');
      for (size_t i = 0; i < end - begin; ++i) bits[i / 8] |= static_cast<char>(bytes_.data()[begin + i] << i % 8);
      out.writeBytes(bits.data(), bits.size());
    } else {
      out.writeBytes(bytes_.data() + begin * width_, (end - begin) * width_);
    }
  }

  void writeOne(ByteWriter& out, std::string_view value) const {
    if (areStrings()) out.write(static_cast<uint32_t>(value.size()));
    out.writeBytes(value.data(), value.size());
  }

 private:
  void allocate(size_t width) {
    width_ = width;
    bytes_ = Buffer(size() * width);
  }

  void resizeTo32Bits() {
    allocate(sizeof(int32_t));
    dispatchInteger(values_->type(),
                    [&]<typename T>() { std::copy_n(values_->values<T>(), size(), bytes_.data<int32_t>()); });
  }

  /// Keeps the low bytes of each DECIMAL, which hold all of its digits and its sign.
  void convertToBigEndian(size_t length) {
    const size_t stride = width_;
    OSMIA_CHECK(length <= stride);
    allocate(length);
    for (size_t index = 0; index < size(); ++index) {
      const char* number = values_->values<char>() + index * stride;
      std::reverse_copy(number, number + length, bytes_.data() + index * length);
    }
  }

  void convertToInt96() {
    allocate(kInt96Size);
    for (size_t index = 0; index < size(); ++index) {
      const int64_t instant = values_->values<int64_t>()[index];
      const int64_t nanos = timeOfDay(instant) * 1000;
      const auto day = static_cast<int32_t>(dayOf(instant) + kJulianDayOf1970);
      char* out = bytes_.data() + index * kInt96Size;
      std::memcpy(out, &nanos, sizeof(nanos));
      std::memcpy(out + sizeof(nanos), &day, sizeof(day));
    }
  }

  void convertToMillis() {
    allocate(sizeof(int64_t));
    std::transform(values_->values<int64_t>(), values_->values<int64_t>() + size(), bytes_.data<int64_t>(),
                   [](int64_t micros) { return floorDivide(micros, kMicrosPerMilli); });
  }

  VectorPtr values_;
  StoredType type_;
  Buffer bytes_;
  size_t width_;
};

std::optional<std::string> boundBytes(std::optional<Value> bound, const SchemaElement& leaf, double zero) {
  if (!bound) return std::nullopt;
  // The format wants the zero with the sign that covers both, and no string that a cut has left invalid.
  if (bound->type().isFloatingPoint() && bound->asDouble() == 0) bound = Value::floating(zero, bound->type());
  if (bound->type().is(TypeKind::String) && findInvalidUtf8(bound->asString())) return std::nullopt;
  return std::string(PlainValues(bound->vector(), leaf)[0]);
}

Statistics statisticsOf(const LeafEntries& entries, const SchemaElement& leaf) {
  const Vector& values = *entries.values;
  Statistics statistics{.nullCount = entries.definition.size() - values.size()};
  if (leaf.type == StoredType::Int96) return statistics;  // The format defines no order for it.
  const ColumnBounds bounds = findBounds(values);
  if (values.type().isFloatingPoint()) {
    if (bounds.greatest && std::isnan(bounds.greatest->asDouble())) return statistics;
    statistics.nanCount = 0;
  }
  statistics.least = boundBytes(bounds.least, leaf, -0.0);
  statistics.greatest = boundBytes(bounds.greatest, leaf, 0.0);
  if (!statistics.least || !statistics.greatest) statistics.least = statistics.greatest = std::nullopt;
  return statistics;
}

class ChunkWriter {
 public:
  ChunkWriter(std::string& out, const SchemaElement& leaf, const LeafEntries& entries, PageCodec codec)
      : out_(out),
        entries_(entries),
        values_(entries.values, leaf),
        chunk_{.codec = codec,
               .valueCount = entries.definition.size(),
               .statistics = statisticsOf(entries, leaf),
               .type = *leaf.type} {}

  ColumnChunk write() {
    const size_t start = out_.size();
    if (chunk_.type != StoredType::Boolean && tryWriteDictionary()) chunk_.dictionaryOffset = start;
    chunk_.dataOffset = out_.size();
    while (nextEntry_ < entries_.definition.size()) writeDataPage();
    chunk_.compressedSize = out_.size() - start;
    return std::move(chunk_);
  }

 private:
  bool tryWriteDictionary() {
    if (values_.size() == 0) return false;
    StringSet dictionary;
    Selection codes(values_.size());
    ByteWriter page(page_);
    for (size_t index = 0; index < codes.size(); ++index) {
      const size_t known = dictionary.size();
      codes[index] = dictionary.insert(values_[index]);
      if (codes[index] < known) continue;
      values_.writeOne(page, values_[index]);
      if (known >= codes.size() / kLeastValuesPerEntry || page_.size() > kLargestDictionary) {
        page_.clear();
        return false;
      }
    }
    codes_ = std::move(codes);
    codeBits_ = std::max<uint8_t>(std::bit_width(dictionary.size() - 1), 1);
    flushPage({.type = PageType::Dictionary, .valueCount = dictionary.size()});
    return true;
  }

  void writeDataPage() {
    const size_t firstEntry = nextEntry_;
    const size_t firstValue = nextValue_;
    const bool countsBytes = values_.areStrings() && codes_.empty();
    for (size_t bytes = 0; nextEntry_ < entries_.definition.size(); ++nextEntry_) {
      const bool isFull = nextEntry_ - firstEntry >= kPageEntries || bytes >= kPageBytes;
      if (isFull && entries_.repetition[nextEntry_] == 0) break;
      if (entries_.definition[nextEntry_] != entries_.valueLevel) continue;
      if (countsBytes) bytes += values_[nextValue_].size();
      ++nextValue_;
    }
    const size_t count = nextEntry_ - firstEntry;
    writeLevels(entries_.repetition.subspan(firstEntry, count), entries_.listDepth);
    writeLevels(entries_.definition.subspan(firstEntry, count), entries_.valueLevel);
    ByteWriter page(page_);
    if (codes_.empty()) {
      values_.write(page, firstValue, nextValue_);
    } else {
      page.write(codeBits_);
      writeHybrid(page, Rows(codes_).subspan(firstValue, nextValue_ - firstValue), codeBits_);
    }
    flushPage({.valueCount = count, .encoding = codes_.empty() ? PageEncoding::Plain : PageEncoding::Dictionary});
  }

  void writeLevels(Rows levels, uint8_t highest) {
    if (highest == 0) return;
    std::string bytes;
    ByteWriter hybrid(bytes);
    writeHybrid(hybrid, levels, std::bit_width(highest));
    ByteWriter(page_).write(static_cast<uint32_t>(bytes.size()));
    page_ += bytes;
  }

  void flushPage(PageHeader header) {
    const Codec codec = blockCodecOf(chunk_.codec);
    const Buffer compressed = codec == Codec::Lzo ? compressHadoopBlocks(codec, page_) : compressBlock(codec, page_);
    if (compressed.size() > INT32_MAX)
      throw SqlError(ErrorClass::IncompatibleDataForTable, "a row is too large for a page of Parquet");
    header.uncompressedSize = page_.size();
    header.compressedSize = compressed.size();
    header.checksum = pageChecksum(compressed.view());
    const size_t start = out_.size();
    writePageHeader(out_, header);
    chunk_.uncompressedSize += out_.size() - start + page_.size();
    out_ += compressed.view();
    page_.clear();
  }

  std::string& out_;
  const LeafEntries& entries_;
  PlainValues values_;
  ColumnChunk chunk_;
  Selection codes_;  // Empty without a dictionary.
  uint8_t codeBits_ = 0;
  std::string page_;
  size_t nextEntry_ = 0;
  size_t nextValue_ = 0;
};

}  // namespace

ColumnChunk writeChunk(std::string& out, const SchemaElement& leaf, const LeafEntries& entries, PageCodec codec) {
  return ChunkWriter(out, leaf, entries, codec).write();
}

}  // namespace osmia::engine::parquet
