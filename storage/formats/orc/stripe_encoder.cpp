#include "storage/formats/orc/stripe_encoder.h"

#include <algorithm>

#include "core/vector/reshape.h"
#include "storage/formats/orc/column_encoder.h"

namespace osmia::engine::orc {
namespace {

/// Takes the NULLs out of `rows`, and returns the others.
VectorPtr separateNulls(const VectorPtr& rows, ColumnValues& column) {
  column.valueStarts = column.rowStarts;
  if (!rows->mayHaveNulls()) return rows;
  const Reader<char> nulls(*rows);
  PodArray<uint8_t> isPresent(rows->size());
  Selection presentRows(rows->size());
  size_t valueCount = 0;
  for (size_t group = 0; group + 1 < column.rowStarts.size(); ++group) {
    for (size_t row = column.rowStarts[group]; row < column.rowStarts[group + 1]; ++row) {
      isPresent[row] = nulls.isNull(row) ? 0 : 1;
      presentRows[valueCount] = static_cast<uint32_t>(row);
      valueCount += isPresent[row];
    }
    column.valueStarts[group + 1] = valueCount;
  }
  if (valueCount == rows->size()) return rows;
  column.isPresent = std::move(isPresent);
  presentRows.resize(valueCount);
  return take(rows, presentRows);
}

/// Adds the values of a column and then those of its children, which is the order of their ids.
void shred(const FileColumn& column, const VectorPtr& rows, GroupStarts rowStarts, std::vector<ColumnValues>& all) {
  ColumnValues& own = all.emplace_back(ColumnValues{.column = &column, .rowStarts = std::move(rowStarts)});
  const VectorPtr values = separateNulls(rows, own);
  if (column.isLeaf()) {
    own.values = values;
    return;
  }
  GroupStarts childStarts = own.valueStarts;
  if (column.kind == ColumnKind::Struct) {
    for (size_t i = 0; i < column.children.size(); ++i)
      shred(column.children[i], structField(values, i), childStarts, all);
    return;
  }
  PodArray<int64_t> lengths(values->size());
  Selection elements;
  for (size_t group = 0; group + 1 < own.valueStarts.size(); ++group) {
    for (size_t row = own.valueStarts[group]; row < own.valueStarts[group + 1]; ++row) {
      const ListEntry list = values->at<ListEntry>(row);
      lengths[row] = list.length;
      for (uint32_t element = list.offset; element < list.end(); ++element) elements.push_back(element);
    }
    childStarts[group + 1] = elements.size();
  }
  own.values = Vector::flat(TypeKind::BigInt, values->size(), lengths.release());
  for (size_t i = 0; i < column.children.size(); ++i)
    shred(column.children[i], take(values->child(i), elements), childStarts, all);
}

struct WriterZone {
  /// Empty if the machine's zone has no name that Java knows. Readers then assume their own.
  std::string name;
  TimestampCoding coding;
};

struct TimestampInColumn {
  const FileColumn* column;
  int64_t timestamp;
};

std::optional<TimestampInColumn> findUnwritable(const std::vector<ColumnValues>& columns,
                                                const TimestampCoding& coding) {
  for (const ColumnValues& column : columns) {
    if (column.column->kind != ColumnKind::Timestamp) continue;
    const Reader<int64_t> timestamps(*column.values);
    for (size_t row = 0; row < column.values->size(); ++row) {
      if (!coding.encode(timestamps[row])) return TimestampInColumn{column.column, timestamps[row]};
    }
  }
  return std::nullopt;
}

/// The machine's zone, unless some timestamp cannot be stored in it, as the last second of 1969 in UTC cannot. Only the
/// wall clock counts, so the stripe may then claim another zone, where that reading is at another time.
WriterZone chooseWriterZone(const std::vector<ColumnValues>& columns, const WriteOptions& options) {
  const TimeZone local = TimeZone::local();
  const Calendar calendar{.isHybrid = options.isHybrid, .hasOldZoneRules = true};
  const TimestampCoding usual(local, local, calendar);
  const std::optional<TimestampInColumn> unwritable = findUnwritable(columns, usual);
  if (!unwritable) return {TimeZone::find(local.name()) ? local.name() : "", usual};
  for (const char* name : {"UTC", "Etc/GMT-1", "Etc/GMT+1", "Etc/GMT-2", "Etc/GMT+2"}) {
    const std::optional<TimeZone> zone = TimeZone::find(name);
    if (!zone) continue;
    const TimestampCoding coding(*zone, local, calendar);
    if (!findUnwritable(columns, coding)) return {name, coding};
  }
  failAsUnwritable(*unwritable->column, Value::integer(unwritable->timestamp, TypeKind::Timestamp), options);
}

}  // namespace

EncodedStripe encodeStripe(const FileColumn& root, const Batch& rows, const WriteOptions& options) {
  const bool hasRowIndex = options.rowsPerGroup > 0;
  GroupStarts rowStarts;
  for (size_t row = 0; row < rows.rowCount; row += hasRowIndex ? options.rowsPerGroup : rows.rowCount)
    rowStarts.push_back(row);
  rowStarts.push_back(rows.rowCount);

  std::vector<ColumnValues> columns;
  columns.push_back({.column = &root, .rowStarts = rowStarts, .valueStarts = rowStarts});
  for (size_t i = 0; i < rows.columns.size(); ++i) shred(root.children[i], rows.columns[i], rowStarts, columns);
  const WriterZone zone = chooseWriterZone(columns, options);
  std::vector<EncodedColumn> encoded;
  for (const ColumnValues& column : columns) encoded.push_back(encodeColumn(column, zone.coding, options));

  EncodedStripe stripe{.extent = {.rowCount = rows.rowCount}};
  MessageWriter footer;
  const auto append = [&](size_t id, StreamKind kind, const CompressedStream& stream) {
    stripe.bytes += stream.bytes();
    footer.message(stripe_footer_field::kStreams, MessageWriter()
                                                      .number(stream_field::kKind, static_cast<uint64_t>(kind))
                                                      .number(stream_field::kColumn, id)
                                                      .number(stream_field::kSize, stream.bytes().size()));
  };
  for (size_t id = 0; hasRowIndex && id < encoded.size(); ++id)
    append(id, StreamKind::RowIndex, CompressedStream(encoded[id].rowIndex.bytes(), options.compression));
  stripe.extent.indexSize = stripe.bytes.size();
  for (size_t id = 0; id < encoded.size(); ++id) {
    for (const auto& [kind, stream] : encoded[id].streams) append(id, kind, stream);
  }
  stripe.extent.dataSize = stripe.bytes.size() - stripe.extent.indexSize;

  for (const EncodedColumn& column : encoded) {
    footer.message(stripe_footer_field::kEncodings, column.encoding);
    stripe.summaries.push_back(column.summary);
  }
  if (!zone.name.empty()) footer.text(stripe_footer_field::kTimeZone, zone.name);
  const CompressedStream compressedFooter(footer.bytes(), options.compression);
  stripe.bytes += compressedFooter.bytes();
  stripe.extent.footerSize = compressedFooter.bytes().size();
  return stripe;
}

}  // namespace osmia::engine::orc
