#include "storage/native/row_bitmap.h"

#include <roaring/roaring.h>

#include "core/base/error.h"

namespace osmia::engine {
namespace {

roaring_bitmap_t* asRoaring(void* bitmap) { return static_cast<roaring_bitmap_t*>(bitmap); }

}  // namespace

void RowBitmap::Free::operator()(void* bitmap) const { roaring_bitmap_free(asRoaring(bitmap)); }

RowBitmap::RowBitmap() : bitmap_(roaring_bitmap_create()) {
  if (!bitmap_) throw std::bad_alloc();
}

RowBitmap::RowBitmap(std::string_view bytes)
    : bitmap_(roaring_bitmap_portable_deserialize_safe(bytes.data(), bytes.size())) {
  if (!bitmap_) throw SqlError("a bitmap of rows is damaged");
}

bool RowBitmap::add(uint32_t row) { return roaring_bitmap_add_checked(asRoaring(bitmap_.get()), row); }

void RowBitmap::add(const RowBitmap& other) {
  roaring_bitmap_or_inplace(asRoaring(bitmap_.get()), asRoaring(other.bitmap_.get()));
}

bool RowBitmap::intersects(const RowBitmap& other) const {
  return roaring_bitmap_intersect(asRoaring(bitmap_.get()), asRoaring(other.bitmap_.get()));
}

uint64_t RowBitmap::size() const { return roaring_bitmap_get_cardinality(asRoaring(bitmap_.get())); }

std::string RowBitmap::serialize() {
  roaring_bitmap_run_optimize(asRoaring(bitmap_.get()));
  std::string bytes(roaring_bitmap_portable_size_in_bytes(asRoaring(bitmap_.get())), '\0');
  roaring_bitmap_portable_serialize(asRoaring(bitmap_.get()), bytes.data());
  return bytes;
}

Selection RowBitmap::rowsWithin(uint32_t begin, uint32_t count) const {
  Selection rows(roaring_bitmap_range_cardinality(asRoaring(bitmap_.get()), begin, uint64_t{begin} + count));
  if (rows.empty()) return rows;
  roaring_uint32_iterator_t iterator;
// Later releases have new names for these three, which Debian's lacks.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  roaring_init_iterator(asRoaring(bitmap_.get()), &iterator);
  roaring_move_uint32_iterator_equalorlarger(&iterator, begin);
  roaring_read_uint32_iterator(&iterator, rows.data(), rows.size());
#pragma GCC diagnostic pop
  for (uint32_t& row : rows) row -= begin;
  return rows;
}

}  // namespace osmia::engine
