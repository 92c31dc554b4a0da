#include "storage/formats/orc/column_encoder.h"

#include <algorithm>

#include "core/base/check.h"
#include "core/text/format_value.h"
#include "core/vector/reshape.h"
#include "core/vector/string_set.h"
#include "storage/formats/hybrid_calendar.h"
#include "storage/formats/orc/run_encoder.h"
#include "storage/formats/value_conversion.h"

namespace osmia::engine::orc {
namespace {

using enum StreamKind;

template <typename Unsigned>
void appendVarint(std::string& out, Unsigned number) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

void appendStrings(std::string& out, std::span<const StringRef> strings) {
  for (const StringRef& string : strings) out += string.view();
}

VectorPtr lengthsOf(const Vector& strings) {
  return convertEach<StringRef, int64_t>(strings, TypeKind::BigInt,
                                         [](const StringRef& string) { return string.size(); });
}

/// The streams are added in the order in which the row index lists their positions. Each row group begins a new run.
class ColumnEncoder {
 public:
  ColumnEncoder(const ColumnValues& input, const TimestampCoding& timestamps, const WriteOptions& options)
      : input_(input),
        kind_(input.column->kind),
        starts_(input.valueStarts),
        timestamps_(timestamps),
        options_(options),
        positions_(starts_.size() - 1) {}

  EncodedColumn encode() {
    if (!input_.isPresent.empty()) addBits(Present, input_.isPresent.data(), input_.rowStarts);
    VectorPtr summarized;
    if (input_.column->isLeaf()) {
      summarized = addLeaf();
    } else if (kind_ != ColumnKind::Struct) {
      addIntegers(Length, input_.values->values<int64_t>(), false);
    }
    describeEncoding();
    indexRowGroups(summarized.get());
    return std::move(encoded_);
  }

 private:
  /// Returns the values that the statistics are about.
  VectorPtr addLeaf() {
    VectorPtr values = flatten(input_.values);
    switch (kind_) {
      case ColumnKind::Boolean: addBits(Data, values->values<uint8_t>(), starts_); break;
      case ColumnKind::Byte: addBytes(*values); break;
      case ColumnKind::Float:
      case ColumnKind::Double: addFloating(*values); break;
      case ColumnKind::Decimal: addDecimals(*values); break;
      case ColumnKind::String:
        if (!tryAddDictionary()) addStrings(*values);
        break;
      case ColumnKind::Binary: addStrings(*values); break;
      case ColumnKind::Timestamp: return addTimestamps(*values);
      default:
        if (kind_ == ColumnKind::Date && options_.isHybrid) values = toHybridDates(*values);
        addIntegers(Data, resizeIntegers(TypeKind::BigInt)(values)->values<int64_t>(), true);
    }
    return values;
  }

  /// `append(bytes, begin, end)` encodes the values of a row group.
  template <typename Append>
  void addStream(StreamKind kind, const GroupStarts& starts, bool hasRuns, const Append& append) {
    std::string plain;
    std::vector<size_t> offsets;
    for (size_t group = 0; group < positions_.size(); ++group) {
      offsets.push_back(plain.size());
      append(plain, starts[group], starts[group + 1]);
    }
    const CompressedStream& stream = addUnindexed(kind, std::move(plain));
    for (size_t group = 0; group < positions_.size(); ++group) {
      stream.addPosition(offsets[group], positions_[group]);
      if (hasRuns) positions_[group].push_back(0);
    }
  }

  const CompressedStream& addUnindexed(StreamKind kind, std::string plain) {
    return encoded_.streams.emplace_back(kind, CompressedStream(std::move(plain), options_.compression)).second;
  }

  void addIntegers(StreamKind kind, const int64_t* values, bool isSigned) {
    addStream(kind, starts_, true, [&](std::string& out, size_t begin, size_t end) {
      encodeIntegers(out, {values + begin, values + end}, options_.runVersion, isSigned);
    });
  }

  void addBytes(const Vector& values) {
    addStream(Data, starts_, true, [&](std::string& out, size_t begin, size_t end) {
      encodeBytes(out, {values.values<uint8_t>() + begin, end - begin});
    });
  }

  /// A row group may begin within a byte, and then that byte begins its run.
  void addBits(StreamKind kind, const uint8_t* bits, const GroupStarts& starts) {
    std::vector<uint8_t> bytes((starts.back() + 7) / 8);
    for (size_t i = 0; i < starts.back(); ++i) bytes[i / 8] |= bits[i] << (7 - i % 8);
    GroupStarts byteStarts;
    for (const size_t start : starts) byteStarts.push_back(start / 8);
    byteStarts.back() = bytes.size();
    addStream(kind, byteStarts, true, [&](std::string& out, size_t begin, size_t end) {
      encodeBytes(out, std::span(bytes).subspan(begin, end - begin));
    });
    for (size_t group = 0; group < positions_.size(); ++group) positions_[group].push_back(starts[group] % 8);
  }

  void addFloating(const Vector& values) {
    const size_t width = values.type().width();
    addStream(Data, starts_, false, [&](std::string& out, size_t begin, size_t end) {
      ByteWriter(out).writeBytes(values.values<char>() + begin * width, (end - begin) * width);
    });
  }

  void addDecimals(const Vector& values) {
    const bool isShort = values.type().isHeldAsInteger();
    addStream(Data, starts_, false, [&](std::string& out, size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) {
        if (isShort) {
          appendVarint(out, toZigzag(values.values<uint64_t>()[row]));
        } else {
          appendVarint(out, toZigzag(values.values<UInt128>()[row]));
        }
      }
    });
    addIntegers(Secondary, PodArray<int64_t>(values.size(), values.type().scale()).data(), true);
  }

  void addStrings(const Vector& values) {
    addStream(Data, starts_, false, [&](std::string& out, size_t begin, size_t end) {
      appendStrings(out, {values.values<StringRef>() + begin, end - begin});
    });
    addIntegers(Length, lengthsOf(values)->values<int64_t>(), false);
  }

  /// Gives up early if the first strings already repeat too little.
  bool tryAddDictionary() {
    constexpr size_t kSampleSize = 10'000;
    const size_t count = input_.values->size();
    StringSet distinct;
    Selection ids(count);
    size_t done = 0;
    for (const size_t end : {std::min(count, kSampleSize), count}) {
      distinct.insert(slice(input_.values, done, end - done), ids.data() + done);
      done = end;
      if (done == 0 || static_cast<double>(distinct.size()) > options_.dictionaryThreshold * static_cast<double>(done))
        return false;
    }

    // The format wants the entries in order.
    Selection sortedIds = consecutiveRows(0, distinct.size());
    std::ranges::sort(sortedIds, {}, [&](uint32_t id) { return distinct[id]; });
    Selection codeOfId(distinct.size());
    for (uint32_t code = 0; code < sortedIds.size(); ++code) codeOfId[sortedIds[code]] = code;
    PodArray<int64_t> codes(count);
    for (size_t row = 0; row < count; ++row) codes[row] = codeOfId[ids[row]];
    addIntegers(Data, codes.data(), false);

    const VectorPtr entries = flatten(distinct.lookUp(TypeKind::String, sortedIds));
    std::string texts;
    std::string lengths;
    appendStrings(texts, {entries->values<StringRef>(), entries->size()});
    encodeIntegers(lengths, {lengthsOf(*entries)->values<int64_t>(), entries->size()}, options_.runVersion, false);
    addUnindexed(DictionaryData, std::move(texts));
    addUnindexed(Length, std::move(lengths));
    dictionarySize_ = entries->size();
    return true;
  }

  VectorPtr toHybridDates(const Vector& dates) const {
    return convertEach<int32_t, int32_t>(dates, dates.type(), [&](int32_t days) {
      if (const std::optional<int32_t> hybrid = dateToHybrid(days)) return *hybrid;
      failAsUnwritable(*input_.column, Value::integer(days, TypeKind::Date), options_);
    });
  }

  VectorPtr addTimestamps(const Vector& values) {
    const size_t count = values.size();
    PodArray<int64_t> seconds(count);
    PodArray<int64_t> nanos(count);
    PodArray<int64_t> wallClocks(count);
    for (size_t row = 0; row < count; ++row) {
      const std::optional<TimestampCoding::Stored> stored = timestamps_.encode(values.values<int64_t>()[row]);
      OSMIA_CHECK(stored.has_value());
      seconds[row] = stored->seconds;
      nanos[row] = stored->nanos;
      wallClocks[row] = stored->wallClock;
    }
    addIntegers(Data, seconds.data(), true);
    addIntegers(Secondary, nanos.data(), false);
    return Vector::flat(TypeKind::Timestamp, count, wallClocks.release());
  }

  void describeEncoding() {
    using enum ColumnKind;
    const bool hasIntegers = kind_ != Boolean && kind_ != Byte && kind_ != Float && kind_ != Double && kind_ != Struct;
    const bool isV2 = hasIntegers && options_.runVersion == RunVersion::V2;
    EncodingKind kind = isV2 ? EncodingKind::DirectV2 : EncodingKind::Direct;
    if (dictionarySize_) kind = isV2 ? EncodingKind::DictionaryV2 : EncodingKind::Dictionary;
    encoded_.encoding.number(encoding_field::kKind, static_cast<uint64_t>(kind));
    if (dictionarySize_) encoded_.encoding.number(encoding_field::kDictionarySize, *dictionarySize_);
  }

  /// `values` is null for a column that is not a leaf.
  void indexRowGroups(const Vector* values) {
    for (size_t group = 0; group < positions_.size(); ++group) {
      const size_t begin = starts_[group];
      const size_t end = starts_[group + 1];
      Summary summary = values != nullptr ? Summary::of(*values, begin, end) : Summary{.valueCount = end - begin};
      summary.hasNull = summary.valueCount < input_.rowStarts[group + 1] - input_.rowStarts[group];
      encoded_.rowIndex.message(index_field::kEntries,
                                MessageWriter()
                                    .numbers(index_field::kPositionsOfEntry, positions_[group])
                                    .message(index_field::kStatisticsOfEntry, summary.toMessage(kind_)));
      encoded_.summary.add(summary);
    }
  }

  const ColumnValues& input_;
  ColumnKind kind_;
  const GroupStarts& starts_;
  const TimestampCoding& timestamps_;
  const WriteOptions& options_;
  /// Of each row group.
  std::vector<std::vector<uint64_t>> positions_;
  std::optional<size_t> dictionarySize_;
  EncodedColumn encoded_;
};

}  // namespace

void failAsUnwritable(const FileColumn& column, const Value& time, const WriteOptions& options) {
  std::string text;
  formatValue(text, *time.vector(), 0, TextStyle::Hive, TimeZone::local());
  const SqlError error(ErrorClass::IncompatibleDataForTable,
                       "cannot write the column `{}` as ORC: {} would not read back", column.name, text);
  if (!options.isHybrid) throw SqlError(error);
  throw error.withHint(
      "Hive's calendar lacks 1582-10-05 to 1582-10-14. Set orc.proleptic.gregorian to true, if only Spark 3 and Hive 4 "
      "need read the file.");
}

EncodedColumn encodeColumn(const ColumnValues& column, const TimestampCoding& timestamps, const WriteOptions& options) {
  return ColumnEncoder(column, timestamps, options).encode();
}

}  // namespace osmia::engine::orc
