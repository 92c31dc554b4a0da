#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace osmia::engine {

/// Shared, uninitialised memory, aligned to 16 bytes. Copies refer to the same bytes. At least kPadding bytes past
/// the end may be read, and written by whoever allocated it, so SIMD loops and simdjson need no tail case.
class Buffer {
 public:
  static constexpr size_t kPadding = 64;

  Buffer() = default;
  explicit Buffer(size_t size);
  static Buffer zeroed(size_t size);
  static Buffer copyOf(std::string_view bytes);

  template <typename T>
  static Buffer of(size_t count) {
    return Buffer(count * sizeof(T));
  }

  template <typename T = char>
  T* data() const {
    return reinterpret_cast<T*>(data_.get());
  }
  size_t size() const { return size_; }
  std::string_view view() const { return {data(), size_}; }
  explicit operator bool() const { return data_ != nullptr; }

  /// A part of this buffer that keeps all of it alive.
  Buffer slice(size_t offset, size_t size) const;

  /// Moves to a new allocation of `size` bytes that starts with the first `bytesToKeep` of this one.
  void reallocate(size_t size, size_t bytesToKeep);

  std::shared_ptr<const void> owner() const { return data_; }

 private:
  std::shared_ptr<char> data_;
  size_t size_ = 0;
};

/// A growable array of plain values for hot loops. Unlike std::vector it is padded as a Buffer is, and new elements
/// are left uninitialised unless a value is given.
template <typename T>
class PodArray {
 public:
  PodArray() = default;
  explicit PodArray(size_t size) { resize(size); }
  PodArray(size_t size, const T& value) { resize(size, value); }
  PodArray(PodArray&& other) noexcept { *this = std::move(other); }
  PodArray& operator=(PodArray&& other) noexcept {
    std::swap(buffer_, other.buffer_);
    std::swap(size_, other.size_);
    return *this;
  }

  void reserve(size_t count) {
    if (count * sizeof(T) <= buffer_.size()) return;
    buffer_.reallocate(std::max(count * sizeof(T), 2 * buffer_.size()), size_ * sizeof(T));
  }
  void resize(size_t size) {
    reserve(size);
    size_ = size;
  }
  void resize(size_t size, const T& value) {
    reserve(size);
    for (T *slot = end(), *last = data() + size; slot < last; ++slot) *slot = value;
    size_ = size;
  }
  void assign(size_t size, const T& value) {
    clear();
    resize(size, value);
  }
  void push_back(const T& value) {
    reserve(size_ + 1);
    data()[size_++] = value;
  }
  void clear() { size_ = 0; }

  T* data() const { return buffer_.data<T>(); }
  T& operator[](size_t index) const { return data()[index]; }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& back() const { return data()[size_ - 1]; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  size_t memoryBytes() const { return buffer_.size(); }

  /// Hands the memory over, and is empty afterwards.
  Buffer release() {
    Buffer used = buffer_ ? buffer_.slice(0, size_ * sizeof(T)) : Buffer(0);
    buffer_ = {};
    size_ = 0;
    return used;
  }

 private:
  Buffer buffer_;
  size_t size_ = 0;
};

}  // namespace osmia::engine
