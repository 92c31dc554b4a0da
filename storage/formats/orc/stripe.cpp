#include "storage/formats/orc/stripe.h"

#include <algorithm>

#include "core/io/path_text.h"

namespace osmia::engine::orc {
namespace {

/// A stream that the row index points into, and how many of its positions follow those of a byte: one for the values to
/// skip in a run, and another for the bits to skip in a byte.
struct IndexedStream {
  StreamKind kind;
  size_t positionsWithinRun;
};

/// In the order of the row index, in which the column readers seek too.
std::vector<IndexedStream> indexedStreamsOf(ColumnKind kind, bool hasDictionary) {
  using enum StreamKind;
  constexpr IndexedStream kPresent = {Present, 2};
  switch (kind) {
    case ColumnKind::Struct: return {kPresent};
    case ColumnKind::List:
    case ColumnKind::Map: return {kPresent, {Length, 1}};
    case ColumnKind::Boolean: return {kPresent, {Data, 2}};
    case ColumnKind::Byte:
    case ColumnKind::Short:
    case ColumnKind::Int:
    case ColumnKind::Long:
    case ColumnKind::Date: return {kPresent, {Data, 1}};
    case ColumnKind::Float:
    case ColumnKind::Double: return {kPresent, {Data, 0}};
    case ColumnKind::Decimal: return {kPresent, {Data, 0}, {Secondary, 1}};
    case ColumnKind::Timestamp:
    case ColumnKind::TimestampInstant: return {kPresent, {Data, 1}, {Secondary, 1}};
    default:
      if (hasDictionary) return {kPresent, {Data, 1}};
      return {kPresent, {Data, 0}, {Length, 1}};
  }
}

ColumnEncoding parseEncoding(const Message& message) {
  const uint64_t number = message.number(encoding_field::kKind).value_or(0);
  if (number > static_cast<uint64_t>(EncodingKind::DictionaryV2))
    throw SqlError(ErrorClass::UnsupportedFeature, "a column has the encoding number {}, which is not supported",
                   number);
  const auto kind = static_cast<EncodingKind>(number);
  return {.hasDictionary = kind == EncodingKind::Dictionary || kind == EncodingKind::DictionaryV2,
          .runVersion =
              kind == EncodingKind::DirectV2 || kind == EncodingKind::DictionaryV2 ? RunVersion::V2 : RunVersion::V1,
          .dictionarySize = message.number(encoding_field::kDictionarySize).value_or(0)};
}

}  // namespace

Stripe::Stripe(const OrcFile& file, const StripeExtent& extent, const std::vector<ColumnPlan>& plans,
               const StatementContext& context)
    : file_(file), extent_(extent), context_(context) {
  for (const ColumnPlan& plan : plans) addColumns(plan);
  if (columns_.empty()) return;
  const std::string footer = file.readMetadata(extent.footer());
  parseFooter(Message(footer));
  hasRowIndex_ = file.rowsPerGroup > 0 && std::ranges::all_of(columns_, [](const auto& idAndColumn) {
                   const Column& column = idAndColumn.second;
                   return column.streams.contains(StreamKind::RowIndex) ||
                          (column.kind == ColumnKind::Struct && column.streams.empty());
                 });
}

void Stripe::addColumns(const ColumnPlan& plan) {
  if (plan.source == nullptr) return;
  for (const uint32_t id : plan.enclosingStructs) columns_.emplace(id, Column{ColumnKind::Struct});
  columns_.emplace(plan.source->id, Column{plan.source->kind});
  for (const ColumnPlan& child : plan.children) addColumns(child);
}

void Stripe::parseFooter(const Message& footer) {
  const std::vector<Message> encodings = footer.messages(stripe_footer_field::kEncodings);
  for (auto& [id, column] : columns_) {
    if (id >= encodings.size()) throw SqlError("a stripe does not match its schema");
    column.encoding = parseEncoding(encodings[id]);
  }
  // The streams lie one after another, in the order of this list.
  uint64_t offset = extent_.offset;
  for (const Message& stream : footer.messages(stripe_footer_field::kStreams)) {
    const uint64_t size = stream.number(stream_field::kSize).value_or(0);
    const uint64_t kind = stream.number(stream_field::kKind).value_or(0);
    if (size > extent_.footer().offset - offset) throw SqlError("a stream does not lie within its stripe");
    const auto column = columns_.find(std::min<uint64_t>(stream.number(stream_field::kColumn).value_or(0), UINT32_MAX));
    if (column != columns_.end() && size > 0 && kind <= static_cast<uint64_t>(StreamKind::RowIndex))
      column->second.streams[static_cast<StreamKind>(kind)] = {offset, size};
    offset += size;
  }
  writerZone_ = footer.text(stripe_footer_field::kTimeZone).value_or("");
}

std::optional<ByteRange> Stripe::findStream(uint32_t column, StreamKind kind) const {
  const auto& streams = columns_.at(column).streams;
  const auto found = streams.find(kind);
  return found == streams.end() ? std::nullopt : std::optional(found->second);
}

TimeZone Stripe::writerZone() const {
  // Before version 1.2, Hive expected files to stay in its own zone.
  if (writerZone_.empty()) return TimeZone::local();
  if (writerZone_ == "GMT" || writerZone_ == "Etc/UTC") return {};
  if (const std::optional<TimeZone> zone = TimeZone::find(writerZone_)) return *zone;
  throw SqlError("it was written in the time zone `{}`, which this machine does not know", writerZone_);
}

std::unique_ptr<File> Stripe::fetchIfRemote(const File& bytes, std::vector<ByteRange> ranges) const {
  return isRemotePath(bytes.path()) ? fetchRanges(bytes, std::move(ranges), context_) : nullptr;
}

Stripe::RowIndex Stripe::readRowIndex() const {
  std::vector<ByteRange> ranges;
  for (const auto& [id, column] : columns_) {
    if (const auto range = findStream(id, StreamKind::RowIndex)) ranges.push_back(*range);
  }
  const auto fetched = fetchIfRemote(*file_.file, std::move(ranges));
  RowIndex index;
  for (const auto& [id, column] : columns_) {
    const ByteRange range = findStream(id, StreamKind::RowIndex).value_or(ByteRange());
    checkMetadataSize(range.size);
    const Buffer stored =
        range.size == 0 ? Buffer() : (fetched ? *fetched : *file_.file).read(range.offset, range.size);
    const std::string bytes = decompressMetadata(stored.view(), file_.compression);
    const std::vector<std::string_view> entries = Message(bytes).texts(index_field::kEntries);
    index[id].assign(entries.begin(), entries.end());
  }
  return index;
}

Message Stripe::indexEntry(uint32_t column, size_t group) const {
  const std::vector<std::string>& entries = rowIndex_.get([&] { return readRowIndex(); }).at(column);
  return group < entries.size() ? Message(entries[group]) : Message();
}

Positions Stripe::positionsOf(uint32_t column, size_t group) const {
  return Positions(indexEntry(column, group).numbers(index_field::kPositionsOfEntry));
}

Message Stripe::statisticsOf(uint32_t column, size_t group) const {
  return indexEntry(column, group).message(index_field::kStatisticsOfEntry);
}

/// Of the chunks in which the row group of a row begins.
std::map<StreamKind, uint64_t> Stripe::streamOffsetsAt(uint32_t column, uint64_t row) const {
  std::map<StreamKind, uint64_t> offsets;
  if (!hasRowIndex_ || row == 0 || row == extent_.rowCount) return offsets;
  Positions positions = positionsOf(column, row / file_.rowsPerGroup);
  for (const IndexedStream& stream : indexedStreamsOf(columns_.at(column).kind, encodingOf(column).hasDictionary)) {
    if (stream.kind == StreamKind::Present && !findStream(column, stream.kind)) continue;
    offsets[stream.kind] = positions.next();
    for (size_t i = file_.compression.hasChunks() ? 0 : 1; i <= stream.positionsWithinRun; ++i) positions.next();
  }
  return offsets;
}

std::vector<ByteRange> Stripe::rangesOf(uint64_t beginRow, uint64_t endRow) const {
  // The last run may begin in the chunk of the next row group, and end in the one after that.
  const uint64_t overlap = 2 * (file_.compression.blockSize + Compression::kChunkHeaderSize);
  std::vector<ByteRange> ranges;
  for (const auto& [id, column] : columns_) {
    const std::map<StreamKind, uint64_t> begins = streamOffsetsAt(id, beginRow);
    const std::map<StreamKind, uint64_t> ends = streamOffsetsAt(id, endRow);
    for (const auto& [kind, range] : column.streams) {
      const bool isOfDictionary =
          column.encoding.hasDictionary && (kind == StreamKind::Length || kind == StreamKind::DictionaryData);
      if (kind == StreamKind::RowIndex || (isOfDictionary && beginRow > 0)) continue;
      const uint64_t begin = begins.contains(kind) ? begins.at(kind) : 0;
      const uint64_t end = ends.contains(kind) ? std::min(ends.at(kind) + overlap, range.size) : range.size;
      if (begin < end) ranges.push_back({range.offset + begin, end - begin});
    }
  }
  return ranges;
}

}  // namespace osmia::engine::orc
