#include "storage/formats/orc/orc_writer.h"

#include "core/io/write_queue.h"
#include "storage/formats/orc/stripe_encoder.h"

namespace osmia::engine::orc {
namespace {

/// Adds the statistics of a column and of all below it.
void addStatistics(const FileColumn& column, const std::vector<Summary>& summaries, uint32_t field,
                   MessageWriter& out) {
  out.message(field, summaries[column.id].toMessage(column.kind));
  for (const FileColumn& child : column.children) addStatistics(child, summaries, field, out);
}

class OrcWriter final : public RowWriter {
 public:
  OrcWriter(File& file, const Schema& schema, const WriteOptions& options)
      : file_(file), options_(options), schema_(FileSchema::describe(schema)), summaries_(schema_.columnCount) {
    file_.append(std::string(kMagic));
  }

  Append encode(const Batch& rows) override {
    if (rows.rowCount == 0) return [] {};
    return [this, stripe = std::make_shared<EncodedStripe>(encodeStripe(schema_.root, rows, options_))] {
      file_.append(stripe->bytes, stripe);
      addToFooter(*stripe);
    };
  }

  void catchUp() override { file_.catchUp(); }

  void finish() override {
    const CompressedStream statistics(stripeStatistics_.bytes(), options_.compression);
    const CompressedStream footer(completeFooter(), options_.compression);
    const uint64_t minorVersion = options_.runVersion == RunVersion::V1 ? 11 : 12;
    MessageWriter postscript;
    postscript.number(postscript_field::kFooterSize, footer.bytes().size())
        .number(postscript_field::kCodec, options_.codecNumber)
        .number(postscript_field::kBlockSize, options_.compression.blockSize)
        .numbers(postscript_field::kVersion, std::array<uint64_t, 2>{0, minorVersion})
        .number(postscript_field::kStripeStatisticsSize, statistics.bytes().size())
        .number(postscript_field::kWriterVersion, static_cast<uint64_t>(WriterVersion::Latest))
        .text(postscript_field::kMagic, kMagic);
    file_.append(statistics.bytes() + footer.bytes() + postscript.bytes() +
                 static_cast<char>(postscript.bytes().size()));
    file_.finish();
  }

 private:
  void addToFooter(const EncodedStripe& stripe) {
    footer_.message(footer_field::kStripes, MessageWriter()
                                                .number(stripe_field::kOffset, size_)
                                                .number(stripe_field::kIndexSize, stripe.extent.indexSize)
                                                .number(stripe_field::kDataSize, stripe.extent.dataSize)
                                                .number(stripe_field::kFooterSize, stripe.extent.footerSize)
                                                .number(stripe_field::kRowCount, stripe.extent.rowCount));
    MessageWriter statistics;
    addStatistics(schema_.root, stripe.summaries, stripe_statistics_field::kColumnsOfStripe, statistics);
    stripeStatistics_.message(stripe_statistics_field::kStripes, statistics);
    for (size_t id = 0; id < summaries_.size(); ++id) summaries_[id].add(stripe.summaries[id]);
    size_ += stripe.bytes.size();
    rowCount_ += stripe.extent.rowCount;
  }

  /// It names no library, which stands for the Java one, whose conventions the file follows.
  const std::string& completeFooter() {
    schema_.write(footer_);
    addStatistics(schema_.root, summaries_, footer_field::kStatistics, footer_);
    return footer_.number(footer_field::kHeaderSize, kMagic.size())
        .number(footer_field::kContentSize, size_)
        .number(footer_field::kRowCount, rowCount_)
        .number(footer_field::kRowsPerGroup, options_.rowsPerGroup)
        .number(footer_field::kCalendar,
                static_cast<uint64_t>(options_.isHybrid ? CalendarKind::Hybrid : CalendarKind::Gregorian))
        .text(footer_field::kSoftware, "osmia")
        .bytes();
  }

  WriteQueue file_;
  WriteOptions options_;
  FileSchema schema_;
  // These are about the stripes so far.
  MessageWriter footer_;
  MessageWriter stripeStatistics_;
  std::vector<Summary> summaries_;
  uint64_t size_ = kMagic.size();
  uint64_t rowCount_ = 0;
};

}  // namespace

std::unique_ptr<RowWriter> makeWriter(File& file, const Schema& schema, const WriteOptions& options) {
  return std::make_unique<OrcWriter>(file, schema, options);
}

}  // namespace osmia::engine::orc
