#include "storage/formats/orc/orc_file.h"

#include "storage/formats/columnar_files.h"

namespace osmia::engine::orc {
namespace {

[[noreturn]] void explainMissingPostscript(const File& file) {
  const Buffer start = file.read(0, std::min<uint64_t>(file.size(), 4));
  if (start.view().starts_with(kMagic)) throw SqlError("it is cut short, or still being written");
  if (start.view() == "PAR1") throw SqlError("it is a Parquet file");
  throw SqlError("it is not in ORC format");
}

std::string_view findPostscript(const File& file, std::string_view tail) {
  const size_t size = tail.empty() ? 0 : static_cast<uint8_t>(tail.back());
  if (size == 0 || size >= tail.size()) explainMissingPostscript(file);
  const std::string_view postscript = tail.substr(tail.size() - 1 - size, size);
  if (postscript.ends_with(kMagic)) return postscript;
  // Hive 0.11 has the magic only at the start of the file.
  try {
    const Message message(postscript);
    if (message.number(postscript_field::kFooterSize) && message.number(postscript_field::kCodec) &&
        file.read(0, kMagic.size()).view() == kMagic)
      return postscript;
  } catch (const SqlError&) {
    explainMissingPostscript(file);
  }
  explainMissingPostscript(file);
}

void parsePostscript(const Message& postscript, OrcFile& file) {
  const std::vector<uint64_t> version = postscript.numbers(postscript_field::kVersion);
  if (version.size() >= 2 && (version[0] > 0 || version[1] > 12))
    throw SqlError(ErrorClass::UnsupportedFeature, "it has version {}.{} of the format, which is not supported",
                   version[0], version[1]);
  file.compression.codec = codecNumbered(postscript.number(postscript_field::kCodec).value_or(0)).codec;
  if (file.compression.hasChunks()) {
    file.compression.blockSize = postscript.number(postscript_field::kBlockSize).value_or(file.compression.blockSize);
    if (file.compression.blockSize == 0 || file.compression.blockSize > Compression::kLargestBlock + 1)
      throw SqlError("its blocks are said to have {} bytes", file.compression.blockSize);
  }
  const uint64_t writerVersion = postscript.number(postscript_field::kWriterVersion).value_or(0);
  file.writerVersion =
      static_cast<WriterVersion>(std::min(writerVersion, static_cast<uint64_t>(WriterVersion::Latest)));
}

/// Only the Java library has the hybrid calendar, and it long did not say so.
Calendar calendarOf(const Message& footer, const OrcFile& file) {
  const uint64_t named = footer.number(footer_field::kCalendar).value_or(0);
  const bool isHybrid = named == static_cast<uint64_t>(CalendarKind::Unknown)
                            ? !file.options.assumesGregorian.value_or(!file.isFromJava)
                            : named == static_cast<uint64_t>(CalendarKind::Hybrid);
  return {.isHybrid = isHybrid, .hasOldZoneRules = file.isFromJava};
}

void parseStripes(const Message& footer, uint64_t contentEnd, OrcFile& file) {
  constexpr uint64_t kMostRowsPerStripe = INT32_MAX;
  uint64_t lastEnd = 0;
  for (const Message& message : footer.messages(footer_field::kStripes)) {
    const auto bytes = [&](uint32_t field) { return std::min(message.number(field).value_or(0), contentEnd + 1); };
    const StripeExtent stripe{.offset = bytes(stripe_field::kOffset),
                              .indexSize = bytes(stripe_field::kIndexSize),
                              .dataSize = bytes(stripe_field::kDataSize),
                              .footerSize = bytes(stripe_field::kFooterSize),
                              .rowCount = message.number(stripe_field::kRowCount).value_or(0),
                              .firstRow = file.rowCount};
    if (stripe.offset < lastEnd || stripe.footer().end() > contentEnd) throw SqlError("a stripe is out of place");
    if (stripe.rowCount > kMostRowsPerStripe) throw SqlError("a stripe has more than {} rows", kMostRowsPerStripe);
    lastEnd = stripe.footer().end();
    file.rowCount += stripe.rowCount;
    if (stripe.rowCount > 0) {
      file.stripes.push_back(stripe);
    } else {
      file.stripeStatistics = {};
    }
  }
  if (footer.number(footer_field::kRowCount).value_or(file.rowCount) != file.rowCount)
    throw SqlError("its stripes do not have the rows that its footer counts");
}

void readTail(OrcFile& file, uint64_t size) {
  if (size > file.file->size()) throw SqlError("it is shorter than when it was last flushed");
  // One read mostly gets all of the footer.
  constexpr uint64_t kTailSize = 32 << 10;
  const uint64_t tailOffset = size - std::min(size, kTailSize);
  const Buffer tail = file.file->read(tailOffset, size - tailOffset);
  // Hive leaves just the magic for a bucket without rows.
  if (size == 0 || tail.view() == kMagic) return;
  const std::string_view postscriptBytes = findPostscript(*file.file, tail.view());
  const Message postscript(postscriptBytes);
  parsePostscript(postscript, file);

  const uint64_t footerEnd = size - 1 - postscriptBytes.size();
  const uint64_t footerSize = postscript.number(postscript_field::kFooterSize).value_or(0);
  const uint64_t statisticsSize = postscript.number(postscript_field::kStripeStatisticsSize).value_or(0);
  if (footerSize > footerEnd || statisticsSize > footerEnd - footerSize)
    throw SqlError("its footer is larger than the file");
  file.stripeStatistics = {footerEnd - footerSize - statisticsSize, statisticsSize};

  const uint64_t footerOffset = footerEnd - footerSize;
  const std::string footerBytes =
      footerOffset < tailOffset
          ? file.readMetadata({footerOffset, footerSize})
          : decompressMetadata(tail.view().substr(footerOffset - tailOffset, footerSize), file.compression);
  const Message footer(footerBytes);
  file.isFromJava = footer.number(footer_field::kLibrary).value_or(0) == 0;
  file.calendar = calendarOf(footer, file);
  file.schema = FileSchema::parse(footer);
  file.rowsPerGroup = std::min<uint64_t>(footer.number(footer_field::kRowsPerGroup).value_or(0), UINT32_MAX);
  parseStripes(footer, file.stripeStatistics.offset, file);
  const std::vector<std::string_view> statistics = footer.texts(footer_field::kStatistics);
  if (statistics.size() == file.schema.columnCount) file.statistics.assign(statistics.begin(), statistics.end());
}

}  // namespace

std::string OrcFile::readMetadata(ByteRange range) const {
  if (range.size == 0) return "";
  checkMetadataSize(range.size);
  return decompressMetadata(file->read(range.offset, range.size).view(), compression);
}

std::shared_ptr<const OrcFile> OrcFile::open(FileSystem& files, const FileInfo& listed, ReadOptions options,
                                             std::optional<uint64_t> flushedSize) {
  auto opened = std::make_shared<OrcFile>(OrcFile{files.openListed(listed), std::move(options)});
  namingFile(kFormatName, listed.path, [&] { readTail(*opened, flushedSize.value_or(opened->file->size())); });
  return opened;
}

}  // namespace osmia::engine::orc
