#include "core/json/json_shapes.h"

#include <algorithm>
#include <xsimd/xsimd.hpp>

#include "core/json/json_parser.h"

namespace osmia::engine {
namespace {

constexpr size_t kMaxStepsInShape = 256;
constexpr size_t kMaxSteps = 4096;
constexpr size_t kMaxAlternatives = 16;
constexpr size_t kLessonsInGroup = 16;
/// Shapes that miss most of so many documents are forgotten, and none are tried for so many groups.
constexpr size_t kDocumentsInTrial = 4096;
constexpr size_t kGroupsOfRest = 1024;

// The bits of a verdict on one document at one step.
constexpr uint8_t kFits = 0;
constexpr uint8_t kHasOtherText = 1;
constexpr uint8_t kHasUnusualHole = 2;

/// Every document has this flaw, which matters to the parts that have blanks or escapes in their fixed text.
constexpr uint64_t kFlawOfShape = uint64_t{1} << 63;
uint64_t flawOfStep(size_t depth) { return uint64_t{1} << (depth % 63); }

// Tokens are short, so the 16 bytes that every CPU has serve as well as more would. xsimd 8 has no word for a mask.
#if defined(__x86_64__)
using Bytes = xsimd::batch<int8_t, xsimd::sse2>;
constexpr size_t kBitsInLane = 1;
uint64_t toBits(Bytes::batch_bool_type mask) { return static_cast<uint32_t>(_mm_movemask_epi8(mask)); }
#else
using Bytes = xsimd::batch<int8_t, xsimd::neon64>;
constexpr size_t kBitsInLane = 4;
uint64_t toBits(Bytes::batch_bool_type mask) {
  return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(mask), 4)), 0);
}
#endif

uint64_t firstLanes(size_t count) { return ~uint64_t{0} >> (64 - kBitsInLane * count); }
size_t firstLane(uint64_t bits) { return static_cast<uint32_t>(__builtin_ctzll(bits)) / kBitsInLane; }
Bytes load(const char* at) { return Bytes::load_unaligned(reinterpret_cast<const int8_t*>(at)); }
Bytes repeat(int byte) { return Bytes::broadcast(static_cast<int8_t>(byte)); }

/// The bytes that are not among the `count` values from `first` on.
Bytes::batch_bool_type outside(Bytes bytes, int first, int count) {
  return bytes + repeat(INT8_MIN - first) > repeat(INT8_MIN + count - 1);
}

/// A run of digits is a whole number if its length, plus the penalty of the byte after it, suits its first byte.
constexpr struct NumberEdges {
  int8_t mostDigitsFrom[256] = {};
  int8_t penaltyBefore[256] = {};

  constexpr NumberEdges() {
    for (int c = 0; c < 256; ++c) {
      mostDigitsFrom[c] = static_cast<int8_t>(c == '0' ? 1 : c > '0' && c <= '9' ? 15 : -1);
      penaltyBefore[c] = (c >= '0' && c <= '9') || c == '.' || c == 'e' || c == 'E' ? INT8_MAX : 0;
    }
  }
} kNumberEdges;

// Each of these moves `at` over the usual form of a token, and returns whether that is all of it. No step starts past
// the end of its document, so the padding covers its text and a first read here.

bool skipNothing(const char*& /*at*/, const char* /*end*/) { return true; }

inline bool skipPlainString(const char*& at, const char* end) {
  do {
    const Bytes bytes = load(at);
    // Flipping a bit puts the quote next to the control characters, so that one test finds both.
    const uint64_t stops = toBits((bytes == repeat('\\')) | outside(bytes ^ repeat('"' ^ ' '), '!', 0xF0 - '!'));
    if (stops != 0) [[likely]] {
      at += firstLane(stops);
      return *at == '"';
    }
    at += Bytes::size;
  } while (at < end);
  return false;
}

inline bool skipWholeNumber(const char*& at, const char* /*end*/) {
  const size_t digits = firstLane(toBits(outside(load(at), '0', 10)) | ~firstLanes(Bytes::size - 1));
  const int mostDigits = kNumberEdges.mostDigitsFrom[static_cast<uint8_t>(*at)];
  at += digits;
  return static_cast<int>(digits) + kNumberEdges.penaltyBefore[static_cast<uint8_t>(*at)] <= mostDigits;
}

inline bool skipBoolean(const char*& at, const char* /*end*/) {
  const bool isFalse = *at == 'f';
  at += 4 + isFalse;
  return loadUnaligned<uint32_t>(at - 4) == loadUnaligned<uint32_t>(isFalse ? "alse" : "true");
}

}  // namespace

/// Returns how many members fit before the first that does not, and gives that one and all after it a verdict.
template <auto kSkipHole, bool kIsLong>
size_t JsonShapes::tryUsualForms(const Pattern& pattern, size_t depth, Members members) {
  const size_t textSize = pattern.size;
  const Bytes front = load(pattern.text.data());
  const size_t backOffset = kIsLong ? textSize - Bytes::size : 0;
  const Bytes back = load(pattern.text.data() + backOffset);
  const uint64_t textLanes = firstLanes(kIsLong ? Bytes::size : textSize);
  const uintptr_t strideOfGroups = strideOfGroups_;
  const auto hasText = [&](const char* at) {
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(at) + strideOfGroups));
    const auto equal = kIsLong ? (load(at) == front) & (load(at + backOffset) == back) : load(at) == front;
    return (toBits(equal) & textLanes) == textLanes;
  };
  const char** starts = startsOf(depth);
  const char* const* ends = ends_.data();

  // Most steps take every member, and branches that are never taken cost less than verdicts.
  const Member* member = members.data();
  for (const Member* last = member + members.size(); member != last; ++member) {
    const size_t index = *member;
    const char* at = starts[index];
    if (!hasText(at)) break;
    at += textSize;
    if (!kSkipHole(at, ends[index]) || at > ends[index]) break;
    starts[kGroupSize + index] = at;
  }
  const size_t fitting = member - members.data();
  for (size_t i = fitting; i < members.size(); ++i) {
    const size_t index = members[i];
    const bool hasOtherText = !hasText(starts[index]);
    const char* at = starts[index] + textSize;
    const bool isUsual = kSkipHole(at, ends[index]);
    starts[kGroupSize + index] = at;
    verdicts_[i] = hasOtherText * kHasOtherText | (!isUsual | (at > ends[index])) * kHasUnusualHole;
  }
  return fitting;
}

template <auto kSkipHole>
[[gnu::noinline]] size_t JsonShapes::tryUsualForms(const Pattern& pattern, size_t depth, Members members) {
  if (pattern.size > Bytes::size) return tryUsualForms<kSkipHole, true>(pattern, depth, members);
  return tryUsualForms<kSkipHole, false>(pattern, depth, members);
}

bool JsonShapes::tryAnyForm(const Pattern& pattern, size_t depth, Member member) {
  const char* hole = startsOf(depth)[member] + pattern.size;
  const JsonToken token = pattern.hole == Hole::String   ? scanJsonString(hole, ends_[member], '"', {})
                          : pattern.hole == Hole::Number ? scanJsonNumber(hole, ends_[member], {})
                                                         : JsonToken{};
  if (token.end == nullptr) return false;
  startsOf(depth + 1)[member] = token.end - (pattern.hole == Hole::String ? 1 : 0);
  if (!token.isCanonical) flaws_[member] |= flawOfStep(depth);
  return true;
}

size_t JsonShapes::advance(const Pattern& pattern, size_t depth, std::span<Member> members) {
  const size_t fitting = pattern.hole == Hole::String    ? tryUsualForms<skipPlainString>(pattern, depth, members)
                         : pattern.hole == Hole::Number  ? tryUsualForms<skipWholeNumber>(pattern, depth, members)
                         : pattern.hole == Hole::Boolean ? tryUsualForms<skipBoolean>(pattern, depth, members)
                                                         : tryUsualForms<skipNothing>(pattern, depth, members);
  if (fitting == members.size()) return fitting;
  std::array<Member, kGroupSize> failed;
  size_t passedCount = fitting;
  for (size_t i = fitting; i < members.size(); ++i) {
    const Member member = members[i];
    bool fits = verdicts_[i] == kFits;
    if (verdicts_[i] == kHasUnusualHole) fits = tryAnyForm(pattern, depth, member);
    failed[i - passedCount] = members[passedCount] = member;
    passedCount += fits;
  }
  std::copy_n(failed.data(), members.size() - passedCount, members.data() + passedCount);
  return passedCount;
}

void JsonShapes::descend(const Step& step, size_t depth, std::span<Member> members) {
  if (step.shape != kNone) return matches_.push_back({shapes_[step.shape], members});
  for (const uint32_t next : step.next) {
    const size_t passed = advance(steps_[next].pattern, depth, members);
    if (passed > 0) descend(steps_[next], depth + 1, members.first(passed));
    members = members.subspan(passed);
    if (members.empty()) return;
  }
  std::ranges::copy(members, strangers_.data() + strangerCount_);
  strangerCount_ += members.size();
  recentStrangers_ += members.size();
}

bool JsonShapes::isWorthTrying() {
  if (recentDocuments_ >= kDocumentsInTrial) {
    if (2 * recentStrangers_ > recentDocuments_) {
      steps_.assign(1, {});
      shapes_.clear();
      groupsToRest_ = kGroupsOfRest;
    }
    recentDocuments_ = recentStrangers_ = 0;
  }
  if (groupsToRest_ == 0) return usesFastJsonPaths();
  --groupsToRest_;
  return false;
}

void JsonShapes::match(const Reader<StringRef>& documents, size_t first, size_t count) {
  matches_.clear();
  strangerCount_ = 0;
  starts_.resize(std::max(starts_.size(), kGroupSize));
  const bool tries = isWorthTrying();
  lessonsLeft_ = tries ? kLessonsInGroup : 0;

  size_t memberCount = 0;
  const char** starts = startsOf(0);
  for (size_t member = 0; member < count; ++member) {
    if (!tries || documents.isNull(first + member)) {
      strangers_[strangerCount_++] = static_cast<Member>(member);
      continue;
    }
    const std::string_view text = documents[first + member].view();
    starts[member] = text.data();
    ends_[member] = text.data() + text.size();
    members_[memberCount++] = static_cast<Member>(member);
  }
  if (memberCount > 0) {
    const Member last = members_[memberCount - 1];
    strideOfGroups_ = reinterpret_cast<uintptr_t>(ends_[last]) - reinterpret_cast<uintptr_t>(starts[members_[0]]);
  }
  flaws_.fill(kFlawOfShape);
  descend(steps_[0], 0, {members_.data(), memberCount});
  recentDocuments_ += memberCount;
}

JsonShapes::Outline::Outline(std::string_view document, const JsonNode& root) {
  const char* fixed = document.data();
  for (const JsonNode* node = &root; node < root.next(); ++node) {
    // A string that a colon follows is a key.
    const bool isString = node->is(JsonKind::String);
    if (isString && (*node->begin != '"' || *skipJsonBlanks(node->end, root.end, {}) == ':')) continue;
    if (node->isContainer() || node->is(JsonKind::Null)) continue;
    add({fixed, node->begin + isString}, isString ? Hole::String : node->isNumber() ? Hole::Number : Hole::Boolean);
    fixed = node->end - isString;
  }
  add({fixed, root.end}, Hole::End);
}

void JsonShapes::Outline::add(std::string_view text, Hole hole) {
  do {
    Pattern& pattern = patterns.emplace_back();
    starts.push_back(text.data());
    pattern.size = static_cast<uint8_t>(text.copy(pattern.text.data(), kTextWidth));
    text.remove_prefix(pattern.size);
  } while (!text.empty());
  patterns.back().hole = hole;
}

JsonShapes::Part JsonShapes::Outline::partFor(const JsonNode& node) const {
  const auto placeOf = [&](const char* position) {
    const auto step = static_cast<uint32_t>(std::ranges::upper_bound(starts, position) - starts.begin() - 1);
    return Part::Place{step, static_cast<uint32_t>(position - starts[step])};
  };
  Part part{
      .isPresent = true, .isString = node.is(JsonKind::String), .begin = placeOf(node.begin), .end = placeOf(node.end)};
  const bool isAllHole = node.isNumber() || *node.begin == '"';
  part.flawsThatMatter = node.isCanonical || isAllHole ? 0 : kFlawOfShape;
  for (size_t step = part.begin.step; step < part.end.step; ++step) part.flawsThatMatter |= flawOfStep(step);
  return part;
}

/// Adds the step if it is new and there is room; else kNone.
uint32_t JsonShapes::stepAfter(uint32_t step, const Pattern& pattern) {
  std::vector<uint32_t>& alternatives = steps_[step].next;
  const auto known = std::ranges::find_if(alternatives, [&](uint32_t next) { return steps_[next].pattern == pattern; });
  if (known != alternatives.end()) return *known;
  if (alternatives.size() == kMaxAlternatives) return kNone;
  // There is no going back, so a step without a hole comes last: it would take the documents that have one there.
  const auto isHoleless = [&](uint32_t next) { return steps_[next].pattern.hole == Hole::None; };
  const auto added = static_cast<uint32_t>(steps_.size());
  alternatives.insert(std::ranges::find_if(alternatives, isHoleless), added);
  steps_.push_back({.pattern = pattern});
  return added;
}

void JsonShapes::learn(std::string_view document, const JsonNode& root, std::span<const JsonNode* const> wanted) {
  if (lessonsLeft_ == 0 || steps_.size() >= kMaxSteps || !root.isContainer() || root.extent > 2 * kMaxStepsInShape)
    return;
  --lessonsLeft_;
  const Outline outline(document, root);
  if (outline.patterns.size() > kMaxStepsInShape) return;
  starts_.resize(std::max(starts_.size(), (outline.patterns.size() + 1) * kGroupSize));
  uint32_t step = 0;
  for (const Pattern& pattern : outline.patterns) {
    step = stepAfter(step, pattern);
    if (step == kNone) return;
  }
  if (steps_[step].shape != kNone) return;
  steps_[step].shape = static_cast<uint32_t>(shapes_.size());
  std::vector<Part>& parts = shapes_.emplace_back();
  for (const JsonNode* node : wanted) parts.push_back(node != nullptr ? outline.partFor(*node) : Part{});
}

}  // namespace osmia::engine
