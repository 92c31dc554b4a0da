#include "storage/formats/orc/run_encoder.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "core/types/physical.h"
#include "storage/formats/orc/protobuf.h"

namespace osmia::engine::orc {
namespace {

using Integers = std::span<const int64_t>;

/// Cuts `values` into sequences, for which `sequenceAt` returns a length other than 0, and the literals between them.
template <typename T, typename SequenceAt, typename WriteSequence, typename WriteLiterals>
void splitIntoRuns(std::span<const T> values, size_t mostLiterals, const SequenceAt& sequenceAt,
                   const WriteSequence& writeSequence, const WriteLiterals& writeLiterals) {
  while (!values.empty()) {
    size_t literals = 0;
    size_t sequence = 0;
    for (; literals < std::min(values.size(), mostLiterals); ++literals) {
      sequence = sequenceAt(values.subspan(literals));
      if (sequence > 0) break;
    }
    if (literals > 0) writeLiterals(values.first(literals));
    if (sequence > 0) writeSequence(values.subspan(literals, sequence));
    values = values.subspan(literals + sequence);
  }
}

/// How many of the first values, up to `longest`, are the same step apart; 0 if fewer than `shortest` are.
template <typename T>
size_t evenStepsAt(std::span<const T> values, size_t shortest, size_t longest) {
  if (values.size() < shortest) return 0;
  const Int128 step = Int128{values[1]} - values[0];
  size_t length = 2;
  while (length < std::min(values.size(), longest) && Int128{values[length]} - values[length - 1] == step) ++length;
  return length >= shortest && step == static_cast<int64_t>(step) ? length : 0;
}

unsigned widthCodeFor(uint64_t greatest) { return codeOfWidth(std::bit_width(greatest)); }

class IntegerEncoder {
 public:
  IntegerEncoder(std::string& out, bool isSigned) : out_(out), isSigned_(isSigned) {}

  void encodeV1(Integers all) {
    const auto sequenceAt = [](Integers values) {
      const size_t length = evenStepsAt(values, kShortestRepeat, kLongestRepeatV1);
      return length > 0 && values[1] - values[0] == static_cast<int8_t>(values[1] - values[0]) ? length : 0;
    };
    const auto writeSequence = [&](Integers values) {
      writeByte(values.size() - kShortestRepeat);
      writeByte(values[1] - values[0]);
      writeVarint(stored(values[0]));
    };
    const auto writeLiterals = [&](Integers values) {
      writeByte(-values.size());
      for (const int64_t value : values) writeVarint(stored(value));
    };
    splitIntoRuns(all, kMostLiteralsV1, sequenceAt, writeSequence, writeLiterals);
  }

  void encodeV2(Integers all) {
    // Shorter sequences stay among the literals, since many small runs are slow to read and save little.
    constexpr size_t kShortestSequence = 24;
    splitIntoRuns(
        all, kLongestRun, [](Integers values) { return evenStepsAt(values, kShortestSequence, kLongestRun); },
        [&](Integers values) { startDelta(values, 0); }, [&](Integers values) { writeNarrowest(values); });
  }

 private:
  uint64_t stored(int64_t value) const { return isSigned_ ? toZigzag<uint64_t>(value) : value; }
  void writeByte(uint64_t byte) { out_ += static_cast<char>(byte); }
  void writeVarint(uint64_t number) { ByteWriter(out_).writeVarint(number); }

  void writeHeader(RunKind kind, unsigned widthCode, size_t length) {
    writeByte(static_cast<unsigned>(kind) << 6 | widthCode << 1 | (length - 1) >> 8);
    writeByte(length - 1);
  }

  template <typename NumberAt>
  void pack(size_t count, unsigned widthCode, const NumberAt& numberAt) {
    const unsigned bits = kWidthOfCode[widthCode];
    const size_t start = out_.size();
    out_.resize(start + packedSize(count, widthCode) + sizeof(uint64_t));
    char* next = out_.data() + start;
    // No width that leaves a byte partly filled is above 30, so a number always fits beside the bits that wait.
    uint64_t waiting = 0;
    unsigned waitingBits = 0;
    for (size_t i = 0; i < count; ++i) {
      waitingBits += bits;
      waiting |= numberAt(i) << (64 - waitingBits);
      const uint64_t bigEndian = __builtin_bswap64(waiting);
      std::memcpy(next, &bigEndian, sizeof(bigEndian));
      next += waitingBits / 8;
      waiting = waitingBits == 64 ? 0 : waiting << (waitingBits / 8 * 8);
      waitingBits %= 8;
    }
    out_.resize(out_.size() - sizeof(uint64_t));
  }

  /// Writes one run, of the kind that takes least room.
  void writeNarrowest(Integers values) {
    // What the longer headers of the other kinds may cost. The Java library mishandles a larger base.
    constexpr size_t kHeaderAllowance = 12;
    constexpr int64_t kBaseLimit = int64_t{1} << 55;
    const auto [least, greatest] = std::ranges::minmax(values);
    const unsigned directCode = widthCodeFor(std::max(stored(least), stored(greatest)));
    const auto pays = [&](unsigned code, unsigned rivalCode) {
      return packedSize(values.size(), code) + kHeaderAllowance < packedSize(values.size(), rivalCode);
    };
    if (least > -kBaseLimit && greatest < kBaseLimit) {
      const unsigned baseCode = widthCodeFor(greatest - least);
      const std::optional<unsigned> deltaCode = widthCodeOfSteps(values);
      if (deltaCode && pays(*deltaCode, baseCode)) return writeDelta(values, *deltaCode);
      if (pays(baseCode, directCode)) return writeFromBase(values, least, baseCode);
    }
    writeHeader(RunKind::Direct, directCode, values.size());
    pack(values.size(), directCode, [&](size_t i) { return stored(values[i]); });
  }

  /// Nothing unless the first step, whose sign tells the direction, is not 0 and no later one goes against it.
  static std::optional<unsigned> widthCodeOfSteps(Integers values) {
    if (values.size() < 3 || values[0] == values[1]) return std::nullopt;
    const int64_t direction = values[1] > values[0] ? 1 : -1;
    int64_t greatest = 0;
    for (size_t i = 2; i < values.size(); ++i) {
      const int64_t step = (values[i] - values[i - 1]) * direction;
      if (step < 0) return std::nullopt;
      greatest = std::max(greatest, step);
    }
    // In this kind of run, code 0 means that nothing is packed.
    return std::max(widthCodeFor(greatest), 1U);
  }

  void startDelta(Integers values, unsigned widthCode) {
    writeHeader(RunKind::Delta, widthCode, values.size());
    writeVarint(stored(values[0]));
    writeVarint(toZigzag<uint64_t>(values[1] - values[0]));
  }

  void writeDelta(Integers values, unsigned widthCode) {
    startDelta(values, widthCode);
    pack(values.size() - 2, widthCode, [&](size_t i) -> uint64_t { return std::abs(values[i + 2] - values[i + 1]); });
  }

  /// Every distance fits. Readers insist on a patch, so there is one of two bits that changes nothing.
  void writeFromBase(Integers values, int64_t base, unsigned widthCode) {
    const uint64_t magnitude = std::abs(base);
    const unsigned baseSize = std::bit_width(magnitude) / 8 + 1;
    const uint64_t signAndMagnitude = magnitude | (base < 0 ? uint64_t{1} << (8 * baseSize - 1) : 0);
    constexpr uint8_t kOnePatch = 1;
    writeHeader(RunKind::PatchedBase, widthCode, values.size());
    writeByte((baseSize - 1) << 5);
    writeByte(kOnePatch);
    for (unsigned byte = baseSize; byte-- > 0;) writeByte(signAndMagnitude >> (8 * byte));
    pack(values.size(), widthCode, [&](size_t i) -> uint64_t { return values[i] - base; });
    writeByte(0);
  }

  std::string& out_;
  bool isSigned_;
};

}  // namespace

void encodeBytes(std::string& out, std::span<const uint8_t> bytes) {
  using Bytes = std::span<const uint8_t>;
  const auto repeatAt = [](Bytes rest) {
    return rest.size() > 1 && rest[0] == rest[1] ? evenStepsAt(rest, kShortestRepeat, kLongestRepeatV1) : 0;
  };
  const auto writeRepeat = [&](Bytes repeat) {
    out += static_cast<char>(repeat.size() - kShortestRepeat);
    out += static_cast<char>(repeat[0]);
  };
  const auto writeLiterals = [&](Bytes literals) {
    out += static_cast<char>(-literals.size());
    ByteWriter(out).writeBytes(literals.data(), literals.size());
  };
  splitIntoRuns(bytes, kMostLiteralsV1, repeatAt, writeRepeat, writeLiterals);
}

void encodeIntegers(std::string& out, std::span<const int64_t> values, RunVersion version, bool isSigned) {
  IntegerEncoder encoder(out, isSigned);
  if (version == RunVersion::V1) {
    encoder.encodeV1(values);
  } else {
    encoder.encodeV2(values);
  }
}

}  // namespace osmia::engine::orc
