// Most FLOAT and DOUBLE values began as short decimals, such as 12.99. They are stored as the integer 1299 and the
// exponent 2, from which one correctly rounded division gives back the very same bits. The rest are exceptions.

#include <algorithm>
#include <bit>

#include "core/base/error.h"
#include "core/simd/kernels.h"
#include "core/types/decimal.h"
#include "storage/native/encoding/encodings.h"
#include "storage/native/encoding/integer_sequence.h"
#include "storage/native/encoding/null_bitmap.h"

namespace osmia::engine {
namespace {

constexpr int kLargestExponent = 18;
constexpr size_t kSampleRows = 64;

double powerOfTen(int exponent) { return static_cast<double>(static_cast<int64_t>(kPowersOfTen[exponent])); }

template <typename T>
int64_t bitsOf(T value) {
  return std::bit_cast<std::conditional_t<sizeof(T) == 4, int32_t, int64_t>>(value);
}

/// Whether `number`, which is set in any case, gives `value` back.
template <typename T>
bool scale(T value, double power, int64_t& number) {
  constexpr double kLargest = 0x1p51;
  constexpr double kRounder = 0x1.8p52;  // A sum with this has no bits left for a fraction.
  const double product = value * power;
  number = std::abs(product) < kLargest ? static_cast<int64_t>(product + kRounder - kRounder) : 0;
  return bitsOf(static_cast<T>(static_cast<double>(number) / power)) == bitsOf(value);
}

/// The exponent that stores a sample in the fewest bits, if any beats the plain form.
template <typename T>
std::optional<int> chooseExponent(const Vector& values) {
  constexpr size_t kPlainBits = 8 * sizeof(T);
  constexpr size_t kExceptionBits = kPlainBits + 16;
  std::vector<T> sample;
  const size_t stride = values.size() / kSampleRows | 1;
  for (size_t row = 0; row < values.size(); ++row) {
    if (values.isNull(row)) continue;
    sample.push_back(values.values<T>()[row]);
    row += stride - 1;
  }
  std::optional<int> best;
  size_t fewestBits = sample.size() * kPlainBits * 7 / 8;
  for (int exponent = 0; exponent <= kLargestExponent; ++exponent) {
    size_t exceptions = 0;
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    for (const T value : sample) {
      if (int64_t number = 0; scale(value, powerOfTen(exponent), number)) {
        least = std::min(least, number);
        greatest = std::max(greatest, number);
      } else {
        ++exceptions;
      }
    }
    const size_t bits =
        sample.size() * std::bit_width(static_cast<uint64_t>(greatest - least)) + exceptions * kExceptionBits;
    if (bits < fewestBits) {
      best = exponent;
      fewestBits = bits;
    }
    if (exceptions == 0) break;
  }
  return best;
}

template <typename T>
bool tryWrite(ByteWriter& out, const Vector& values) {
  const std::optional<int> exponent = chooseExponent<T>(values);
  if (!exponent) return false;
  const double power = powerOfTen(*exponent);
  const size_t count = values.size();
  const T* floats = values.values<T>();
  const uint8_t* nulls = values.nulls();
  PodArray<int64_t> numbers(count);
  PodArray<int64_t> exceptionRows;
  PodArray<int64_t> exceptionBits;
  int64_t* number = numbers.data();
  for (size_t row = 0; row < count; ++row) {
    if (scale(floats[row], power, number[row]) || (nulls != nullptr && nulls[row] != 0)) continue;
    exceptionRows.push_back(static_cast<int64_t>(row));
    exceptionBits.push_back(bitsOf(floats[row]));
  }
  if (exceptionRows.size() > count / 2) return false;
  if (nulls != nullptr || !exceptionRows.empty()) {
    const Buffer unused =
        nulls != nullptr ? Buffer::copyOf({values.nullBuffer().data(), count}) : Buffer::zeroed(count);
    for (const int64_t row : exceptionRows) unused.data()[row] = 1;
    fillFromNeighbours(numbers, unused.data<uint8_t>());
  }
  int64_t least = 0;
  int64_t greatest = 0;
  simd::kernels().findBounds64(numbers.data(), count, &least, &greatest);
  const uint8_t width = least >= INT32_MIN && greatest <= INT32_MAX ? 4 : 8;

  out.write(ValueEncoding::ScaledFloats);
  NullBitmap::write(out, values);
  out.write(static_cast<uint8_t>(*exponent));
  out.write(width);
  IntegerSequence::write(out, numbers, width);
  out.writeVarint(exceptionRows.size());
  IntegerSequence::write(out, exceptionRows, 4);
  IntegerSequence::write(out, exceptionBits, 8);
  return true;
}

double readPower(ByteReader& in) {
  const int exponent = in.read<uint8_t>();
  if (exponent > kLargestExponent) throw SqlError("a power of ten is too large");
  return powerOfTen(exponent);
}

template <typename T>
class ScaledFloatValues final : public StoredValues {
 public:
  ScaledFloatValues(ByteReader& in, Type type, size_t count)
      : type_(std::move(type)),
        nulls_(in, count),
        power_(readPower(in)),
        fits32Bits_(in.read<uint8_t>() == 4),
        numbers_(in, count) {
    const uint64_t exceptions = in.readVarint();
    if (exceptions > count) throw SqlError("there are more exceptions than values");
    exceptionRows_ = IntegerSequence(in, exceptions).readAll<uint32_t>();
    exceptionBits_ = IntegerSequence(in, exceptions).readAll<uint64_t>();
    if (!std::ranges::is_sorted(exceptionRows_)) throw SqlError("the exceptions are out of order");
  }

  VectorPtr read(size_t begin, size_t count) const override {
    Buffer values = Buffer::of<T>(count);
    T* out = values.data<T>();
    if (fits32Bits_) {
      divide<int32_t>(begin, count, out);
    } else {
      divide<int64_t>(begin, count, out);
    }
    size_t next = std::ranges::lower_bound(exceptionRows_, begin) - exceptionRows_.begin();
    for (; next < exceptionRows_.size() && exceptionRows_[next] < begin + count; ++next) {
      std::memcpy(out + (exceptionRows_[next] - begin), &exceptionBits_[next], sizeof(T));
    }
    return Vector::flat(type_, count, std::move(values), nulls_.read(begin, count));
  }

  size_t memoryBytes() const override {
    return nulls_.memoryBytes() + numbers_.memoryBytes() + exceptionRows_.memoryBytes() + exceptionBits_.memoryBytes();
  }

 private:
  template <typename Number>
  void divide(size_t begin, size_t count, T* __restrict out) const {
    const Buffer buffer = Buffer::of<Number>(count);
    numbers_.read(begin, count, buffer.data<std::make_unsigned_t<Number>>());
    const Number* numbers = buffer.data<Number>();
    const double power = power_;
    if constexpr (std::is_same_v<Number, int32_t> && std::is_same_v<T, double>) {
      simd::kernels().divideToDoubles(numbers, count, power, out);
    } else {
      for (size_t row = 0; row < count; ++row) out[row] = static_cast<T>(static_cast<double>(numbers[row]) / power);
    }
  }

  Type type_;
  NullBitmap nulls_;
  double power_;
  bool fits32Bits_;
  IntegerSequence numbers_;
  PodArray<uint32_t> exceptionRows_;
  PodArray<uint64_t> exceptionBits_;
};

}  // namespace

bool tryWriteScaledFloats(ByteWriter& out, const Vector& values) {
  return values.type().is(TypeKind::Float) ? tryWrite<float>(out, values) : tryWrite<double>(out, values);
}

StoredValuesPtr parseScaledFloats(ByteReader& in, const Type& type, size_t count) {
  if (type.is(TypeKind::Float)) return std::make_unique<ScaledFloatValues<float>>(in, type, count);
  return std::make_unique<ScaledFloatValues<double>>(in, type, count);
}

}  // namespace osmia::engine
