#include "storage/native/row_bitmap.h"

#include <roaring/roaring.h>

#include "core/base/error.h"

namespace osmia::engine {

void RowBitmap::Free::operator()(roaring_bitmap_s* bitmap) const { roaring_bitmap_free(bitmap); }

RowBitmap::RowBitmap() : bitmap_(roaring_bitmap_create()) {
  if (!bitmap_) throw std::bad_alloc();
}

RowBitmap::RowBitmap(std::string_view bytes)
    : bitmap_(roaring_bitmap_portable_deserialize_safe(bytes.data(), bytes.size())) {
  if (!bitmap_) throw SqlError("a bitmap of rows is damaged");
}

bool RowBitmap::add(uint32_t row) { return roaring_bitmap_add_checked(bitmap_.get(), row); }

void RowBitmap::add(const RowBitmap& other) { roaring_bitmap_or_inplace(bitmap_.get(), other.bitmap_.get()); }

bool RowBitmap::intersects(const RowBitmap& other) const {
  return roaring_bitmap_intersect(bitmap_.get(), other.bitmap_.get());
}

uint64_t RowBitmap::size() const { return roaring_bitmap_get_cardinality(bitmap_.get()); }

std::string RowBitmap::serialize() {
  roaring_bitmap_run_optimize(bitmap_.get());
  std::string bytes(roaring_bitmap_portable_size_in_bytes(bitmap_.get()), '\0');
  roaring_bitmap_portable_serialize(bitmap_.get(), bytes.data());
  return bytes;
}

Selection RowBitmap::rowsWithin(uint32_t begin, uint32_t count) const {
  Selection rows(roaring_bitmap_range_cardinality(bitmap_.get(), begin, uint64_t{begin} + count));
  if (rows.empty()) return rows;
  roaring_uint32_iterator_t iterator;
  roaring_init_iterator(bitmap_.get(), &iterator);
  roaring_move_uint32_iterator_equalorlarger(&iterator, begin);
  roaring_read_uint32_iterator(&iterator, rows.data(), rows.size());
  for (uint32_t& row : rows) row -= begin;
  return rows;
}

}  // namespace osmia::engine
