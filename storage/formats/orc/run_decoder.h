#pragma once

#include "storage/formats/orc/runs.h"
#include "storage/formats/orc/stream.h"

namespace osmia::engine::orc {

/// Reads a stream of runs. T is uint8_t for bytes. For integers it is uint32_t or uint64_t, and they wrap to that
/// width.
template <typename T>
class RunDecoder {
 public:
  explicit RunDecoder(StreamReader in, RunVersion version = RunVersion::V1, bool isSigned = false)
      : in_(std::move(in)), version_(version), isSigned_(isSigned) {}

  void read(size_t count, T* out);
  PodArray<T> read(size_t count) {
    PodArray<T> values(count);
    read(count, values.data());
    return values;
  }
  void skip(uint64_t count);
  void seek(Positions& positions);

 private:
  /// Packed numbers are unpacked eight at a time.
  static constexpr size_t kRoomForRun = kLongestRun + 8;

  // Each of these decodes the next run into kRoomForRun values, and returns its length.
  size_t decodeRun(T* out);
  size_t decodeRunV1(T* out);
  size_t decodeShortRepeat(uint8_t header, T* out);
  size_t decodeDirect(unsigned widthCode, size_t length, T* out);
  size_t decodePatchedBase(unsigned widthCode, size_t length, T* out);
  size_t decodeDelta(unsigned widthCode, size_t length, T* out);

  T readLiteral();
  void decodeAhead();

  StreamReader in_;
  RunVersion version_;
  bool isSigned_;
  /// A run of which only a part was asked for.
  PodArray<T> ahead_;
  size_t nextAhead_ = 0;
};

/// Reads booleans, a byte for each.
class BitDecoder {
 public:
  explicit BitDecoder(StreamReader in) : bytes_(std::move(in)) {}

  PodArray<uint8_t> read(size_t count);
  void seek(Positions& positions);

 private:
  RunDecoder<uint8_t> bytes_;
  /// The low `bitsLeft_` bits of this byte are yet to be read.
  uint8_t lastByte_ = 0;
  unsigned bitsLeft_ = 0;
};

/// Reads varints of up to 64 bits that follow one another without runs, as those of a DECIMAL do.
void readVarints(StreamReader& in, size_t count, uint64_t* out);

}  // namespace osmia::engine::orc
