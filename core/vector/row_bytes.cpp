#include "core/vector/row_bytes.h"

namespace osmia::engine {

void writeRow(ByteWriter& out, const Vector& vector, size_t row) {
  const bool isNull = vector.isNull(row);
  out.write<uint8_t>(isNull ? 0 : 1);
  if (isNull) return;
  switch (vector.type().physical()) {
    case PhysicalType::String: return out.writeString(vector.at<StringRef>(row).view());
    case PhysicalType::List: {
      const ListEntry list = vector.at<ListEntry>(row);
      out.writeVarint(list.length);
      for (uint32_t element = list.offset; element < list.end(); ++element) {
        for (const VectorPtr& child : vector.children()) writeRow(out, *child, element);
      }
      return;
    }
    case PhysicalType::Struct:
      for (const VectorPtr& child : vector.children()) writeRow(out, *child, vector.storedRow(row));
      return;
    default:
      return dispatchNumber(vector.type(), [&]<typename T>() {
        T value = vector.at<T>(row);
        if constexpr (std::is_floating_point_v<T>) value = static_cast<T>(fromOrderedBits(orderedBits(value)));
        out.write(value);
      });
  }
}

void readRow(ByteReader& in, VectorBuilder& builder) {
  if (in.read<uint8_t>() == 0) return builder.appendNull();
  const size_t childCount = builder.type().fields().size();
  switch (builder.type().physical()) {
    case PhysicalType::String: return builder.appendString(in.readString());
    case PhysicalType::List:
      for (uint64_t length = in.readVarint(); length > 0; --length) {
        for (size_t i = 0; i < childCount; ++i) readRow(in, builder.child(i));
      }
      return builder.closeList();
    case PhysicalType::Struct:
      for (size_t i = 0; i < childCount; ++i) readRow(in, builder.child(i));
      return builder.closeStruct();
    default: return dispatchNumber(builder.type(), [&]<typename T>() { builder.append(in.read<T>()); });
  }
}

}  // namespace osmia::engine
