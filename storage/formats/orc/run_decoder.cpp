#include "storage/formats/orc/run_decoder.h"

#include <algorithm>
#include <bit>

#include "storage/formats/orc/protobuf.h"

namespace osmia::engine::orc {
namespace {

constexpr uint64_t kLowBitOfEachByte = 0x0101010101010101;

uint64_t loadBigEndian(const char* bytes) { return __builtin_bswap64(loadUnaligned<uint64_t>(bytes)); }

uint64_t readBigEndian(StreamReader& in, unsigned size) { return loadBigEndian(in.read(size)) >> (64 - 8 * size); }

/// Rounds `count` up to a multiple of 8. So many numbers fill `kBits` whole bytes, which makes every shift a constant.
template <unsigned kBits, typename T>
void unpackWidth(const char* __restrict packed, size_t count, T* __restrict out) {
  if constexpr (kBits == 8) {
    for (size_t i = 0; i < count; ++i) out[i] = static_cast<uint8_t>(packed[i]);
  } else if constexpr (kBits == 16) {
    for (size_t i = 0; i < count; ++i) out[i] = std::rotl(loadUnaligned<uint16_t>(packed + 2 * i), 8);
  } else {
    for (const T* end = out + count; out < end; out += 8, packed += kBits) {
#pragma GCC unroll 8
      for (unsigned i = 0; i < 8; ++i)
        out[i] = static_cast<T>(loadBigEndian(packed + i * kBits / 8) << (i * kBits % 8) >> (64 - kBits));
    }
  }
}

template <typename T>
void unpack(StreamReader& in, unsigned widthCode, size_t count, T* out) {
  static constexpr auto kByCode = []<size_t... kCodes>(std::index_sequence<kCodes...>) {
    return std::array{&unpackWidth<kWidthOfCode[kCodes], T>...};
  }(std::make_index_sequence<kWidthOfCode.size()>());
  kByCode[widthCode](in.read(packedSize(count, widthCode)), count, out);
}

template <typename T>
void fillSequence(T first, T step, size_t count, T* out) {
  for (size_t i = 0; i < count; ++i, first += step) out[i] = first;
}

/// A bit for each of 64 bytes, which is set where a varint ends.
uint64_t findVarintEnds(const char* bytes) {
  // Moves the low bit of byte i to bit 56 + i.
  constexpr uint64_t kGather = 0x0102040810204080;
  uint64_t ends = 0;
  for (size_t word = 0; word < 8; ++word) {
    const uint64_t isLast = ~loadUnaligned<uint64_t>(bytes + 8 * word) >> 7 & kLowBitOfEachByte;
    ends |= (isLast * kGather >> 56) << (8 * word);
  }
  return ends;
}

/// Closes the gaps between the seven-bit groups of a varint of at most 8 bytes: first in pairs, then in fours.
uint64_t decodeShortVarint(const char* bytes, size_t size) {
  uint64_t bits = loadUnaligned<uint64_t>(bytes) & 0x7F7F7F7F7F7F7F7F >> (64 - 8 * size);
  bits = (bits & 0x007F007F007F007F) | (bits & 0x7F007F007F007F00) >> 1;
  bits = (bits & 0x00003FFF00003FFF) | (bits & 0x3FFF00003FFF0000) >> 2;
  return (bits & 0x000000000FFFFFFF) | (bits & 0x0FFFFFFF00000000) >> 4;
}

}  // namespace

template <typename T>
void RunDecoder<T>::read(size_t count, T* out) {
  while (count > 0) {
    size_t done = 0;
    if (nextAhead_ == ahead_.size() && count >= kRoomForRun) {
      done = decodeRun(out);
    } else {
      if (nextAhead_ == ahead_.size()) decodeAhead();
      done = std::min(count, ahead_.size() - nextAhead_);
      std::copy_n(ahead_.data() + nextAhead_, done, out);
      nextAhead_ += done;
    }
    out += done;
    count -= done;
  }
}

template <typename T>
void RunDecoder<T>::skip(uint64_t count) {
  while (count > ahead_.size() - nextAhead_) {
    count -= ahead_.size() - nextAhead_;
    decodeAhead();
  }
  nextAhead_ += count;
}

template <typename T>
void RunDecoder<T>::seek(Positions& positions) {
  in_.seek(positions);
  nextAhead_ = ahead_.size();
  skip(positions.next());
}

template <typename T>
void RunDecoder<T>::decodeAhead() {
  ahead_.reserve(kRoomForRun);
  ahead_.resize(decodeRun(ahead_.data()));
  nextAhead_ = 0;
}

template <typename T>
size_t RunDecoder<T>::decodeRun(T* out) {
  if constexpr (sizeof(T) > 1) {
    if (version_ == RunVersion::V2) {
      const uint8_t header = in_.readByte();
      const auto kind = static_cast<RunKind>(header >> 6);
      if (kind == RunKind::ShortRepeat) return decodeShortRepeat(header, out);
      const unsigned widthCode = header >> 1 & 31;
      const size_t length = ((header & 1) << 8 | in_.readByte()) + 1;
      if (kind == RunKind::Direct) return decodeDirect(widthCode, length, out);
      if (kind == RunKind::Delta) return decodeDelta(widthCode, length, out);
      return decodePatchedBase(widthCode, length, out);
    }
  }
  return decodeRunV1(out);
}

template <typename T>
T RunDecoder<T>::readLiteral() {
  if constexpr (sizeof(T) == 1) return in_.readByte();
  const uint64_t number = in_.readVarint();
  return static_cast<T>(isSigned_ ? fromZigzag(number) : number);
}

template <typename T>
size_t RunDecoder<T>::decodeRunV1(T* out) {
  constexpr bool kAreBytes = sizeof(T) == 1;
  const auto header = static_cast<int8_t>(in_.readByte());
  if (header >= 0) {
    const size_t length = header + kShortestRepeat;
    const auto step = static_cast<T>(kAreBytes ? 0 : static_cast<int8_t>(in_.readByte()));
    fillSequence(readLiteral(), step, length, out);
    return length;
  }
  const size_t length = -header;
  if constexpr (kAreBytes) {
    std::memcpy(out, in_.read(length), length);
  } else {
    for (size_t i = 0; i < length; ++i) out[i] = readLiteral();
  }
  return length;
}

template <typename T>
size_t RunDecoder<T>::decodeShortRepeat(uint8_t header, T* out) {
  const uint64_t number = readBigEndian(in_, (header >> 3 & 7) + 1);
  std::fill_n(out, kLongestShortRepeat, static_cast<T>(isSigned_ ? fromZigzag(number) : number));
  return (header & 7) + kShortestRepeat;
}

template <typename T>
size_t RunDecoder<T>::decodeDirect(unsigned widthCode, size_t length, T* out) {
  unpack(in_, widthCode, length, out);
  if (isSigned_) std::transform(out, out + length, out, [](T number) { return fromZigzag(number); });
  return length;
}

template <typename T>
size_t RunDecoder<T>::decodePatchedBase(unsigned widthCode, size_t length, T* out) {
  const uint8_t third = in_.readByte();
  const uint8_t fourth = in_.readByte();
  const unsigned baseSize = (third >> 5) + 1;
  const unsigned patchBits = kWidthOfCode[third & 31];
  const unsigned gapBits = (fourth >> 5) + 1;
  const size_t patchCount = fourth & 31;
  const unsigned bits = kWidthOfCode[widthCode];
  if (patchBits + gapBits > 64 || bits == 64) StreamReader::failAsDamaged();

  const uint64_t signAndMagnitude = readBigEndian(in_, baseSize);
  const uint64_t sign = uint64_t{1} << (8 * baseSize - 1);
  const auto base = static_cast<T>(signAndMagnitude >= sign ? sign - signAndMagnitude : signAndMagnitude);
  unpack(in_, widthCode, length, out);

  // A patch is its distance from the one before, and below that the high bits of a value.
  std::array<uint64_t, 32> patches{};
  unpack(in_, codeOfWidth(patchBits + gapBits), patchCount, patches.data());
  size_t position = 0;
  for (const uint64_t patch : std::span(patches).first(patchCount)) {
    position += patch >> patchBits;
    if (position >= length) StreamReader::failAsDamaged();
    out[position] |= static_cast<T>((patch & ((uint64_t{1} << patchBits) - 1)) << bits);
  }
  for (size_t i = 0; i < length; ++i) out[i] += base;
  return length;
}

template <typename T>
size_t RunDecoder<T>::decodeDelta(unsigned widthCode, size_t length, T* out) {
  T value = readLiteral();
  const auto firstStep = static_cast<int64_t>(fromZigzag(in_.readVarint()));
  if (widthCode == 0) {
    fillSequence(value, static_cast<T>(firstStep), length, out);
    return length;
  }
  if (length < 2) StreamReader::failAsDamaged();
  out[0] = value;
  out[1] = value += static_cast<T>(firstStep);
  unpack(in_, widthCode, length - 2, out + 2);
  if (firstStep < 0) {
    for (size_t i = 2; i < length; ++i) out[i] = value -= out[i];
  } else {
    for (size_t i = 2; i < length; ++i) out[i] = value += out[i];
  }
  return length;
}

template class RunDecoder<uint32_t>;
template class RunDecoder<uint64_t>;
template void RunDecoder<uint8_t>::read(size_t, uint8_t*);
template void RunDecoder<uint8_t>::skip(uint64_t);
template void RunDecoder<uint8_t>::seek(Positions&);

PodArray<uint8_t> BitDecoder::read(size_t count) {
  // Puts copies of a byte nine bits apart, so that each byte of the product has another of its bits on top.
  constexpr uint64_t kSpread = 0x8040201008040201;
  PodArray<uint8_t> bits(count);
  size_t done = 0;
  for (; done < count && bitsLeft_ > 0; ++done) bits[done] = lastByte_ >> --bitsLeft_ & 1;
  if (done == count) return bits;
  const PodArray<uint8_t> bytes = bytes_.read((count - done + 7) / 8);
  for (const uint8_t byte : bytes) {
    const uint64_t eight = byte * kSpread >> 7 & kLowBitOfEachByte;
    std::memcpy(bits.data() + done, &eight, sizeof(eight));
    done += 8;
  }
  lastByte_ = bytes.back();
  bitsLeft_ = done - count;
  return bits;
}

void BitDecoder::seek(Positions& positions) {
  bytes_.seek(positions);
  bitsLeft_ = 0;
  const uint64_t usedBits = positions.next();
  if (usedBits > 8) StreamReader::failAsDamaged();
  read(usedBits);
}

void readVarints(StreamReader& in, size_t count, uint64_t* out) {
  // With the ends of many varints known at once, decoding one need not wait for the one before.
  constexpr size_t kBlock = 64;
  for (const uint64_t* end = out + count; out < end;) {
    const std::string_view bytes = in.peek(kBlock);
    size_t begin = 0;
    uint64_t ends = bytes.size() >= kBlock ? findVarintEnds(bytes.data()) : 0;
    for (; ends != 0 && out < end; ends &= ends - 1) {
      const size_t size = std::countr_zero(ends) + 1 - begin;
      if (size > 8) break;
      *out++ = decodeShortVarint(bytes.data() + begin, size);
      begin += size;
    }
    in.advance(begin);
    if (begin == 0) *out++ = in.readVarint();
  }
}

}  // namespace osmia::engine::orc
