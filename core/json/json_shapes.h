#pragma once

#include <array>

#include "core/json/json_node.h"
#include "core/vector/vector.h"

namespace osmia::engine {

/// Recognises documents whose layout has been seen before, and finds their values without parsing them.
///
/// The documents of a column mostly come from one program, and differ only in their strings, numbers and booleans.
/// A shape is a parsed document with holes in place of those: `{"id":` number `,"os":"` string `"}`. A text with the
/// same bytes between the holes, and a valid token in each, is valid JSON of the same structure, so every value
/// stands between the same holes. Shapes form a tree of steps, and each step is tried on a whole group of documents
/// in one loop, where no document waits for another and no branch depends on the data.
class JsonShapes {
 public:
  static constexpr size_t kGroupSize = 128;

  /// A document's position in its group.
  using Member = uint8_t;
  using Members = std::span<const Member>;

  /// Where a wanted value stands in every document of a shape.
  struct Part {
    /// So many bytes after the start of a step.
    struct Place {
      uint32_t step;
      uint32_t offset;
    };

    bool isPresent = false;
    bool isString = false;
    Place begin{};
    Place end{};
    uint64_t flawsThatMatter = 0;
  };

  struct Match {
    std::span<const Part> parts;
    Members members;
  };

  /// Reads one part of the documents that match() has just recognised.
  class PartReader {
   public:
    PartReader(const JsonShapes& shapes, const Part& part)
        : begins_(shapes.startsOf(part.begin.step)),
          ends_(shapes.startsOf(part.end.step)),
          flaws_(shapes.flaws_.data()),
          part_(part) {}

    std::string_view source(Member member) const {
      return {begins_[member] + part_.begin.offset, ends_[member] + part_.end.offset};
    }
    bool isCanonical(Member member) const { return (flaws_[member] & part_.flawsThatMatter) == 0; }
    /// The source without a string's quotes.
    StringRef canonicalText(Member member) const {
      const std::string_view text = source(member);
      return StringRef::ofPadded(text.data() + part_.isString, text.size() - 2 * part_.isString);
    }

   private:
    const char* const* begins_;
    const char* const* ends_;
    const uint64_t* flaws_;
    Part part_;
  };

  /// Sorts the `count` rows from `first` on, at most kGroupSize, into matches() and strangers(). NULLs are strangers.
  void match(const Reader<StringRef>& documents, size_t first, size_t count);
  const std::vector<Match>& matches() const { return matches_; }
  Members strangers() const { return {strangers_.data(), strangerCount_}; }

  /// Offers a stranger, parsed with the default JsonSyntax. The parts of its shape will be `wanted`, some of which
  /// may be null. Which nodes are wanted must depend on nothing that is in a hole.
  void learn(std::string_view document, const JsonNode& root, std::span<const JsonNode* const> wanted);

 private:
  static constexpr size_t kTextWidth = 32;
  static constexpr uint32_t kNone = UINT32_MAX;

  enum class Hole : uint8_t { None, String, Number, Boolean, End };

  /// Some fixed text, then a hole.
  struct Pattern {
    std::array<char, kTextWidth> text{};
    uint8_t size = 0;
    Hole hole = Hole::None;

    bool operator==(const Pattern&) const = default;
  };

  struct Step {
    Pattern pattern;
    std::vector<uint32_t> next;
    uint32_t shape = kNone;  ///< After Hole::End.
  };

  /// One document as steps, with where each begins.
  struct Outline {
    std::vector<Pattern> patterns;
    std::vector<const char*> starts;

    Outline(std::string_view document, const JsonNode& root);
    void add(std::string_view text, Hole hole);
    Part partFor(const JsonNode& node) const;
  };

  const char** startsOf(size_t depth) const { return starts_.data() + depth * kGroupSize; }
  bool isWorthTrying();
  void descend(const Step& step, size_t depth, std::span<Member> members);
  /// Moves the members that fit the pattern to the front, and returns their number.
  size_t advance(const Pattern& pattern, size_t depth, std::span<Member> members);
  template <auto kSkipHole>
  size_t tryUsualForms(const Pattern& pattern, size_t depth, Members members);
  template <auto kSkipHole, bool kIsLong>
  size_t tryUsualForms(const Pattern& pattern, size_t depth, Members members);
  bool tryAnyForm(const Pattern& pattern, size_t depth, Member member);
  uint32_t stepAfter(uint32_t step, const Pattern& pattern);

  std::vector<Step> steps_{1};
  std::vector<std::vector<Part>> shapes_;
  size_t lessonsLeft_ = 0;
  size_t recentDocuments_ = 0;
  size_t recentStrangers_ = 0;
  size_t groupsToRest_ = 0;

  // Of the current group.
  PodArray<const char*> starts_;  ///< For each depth and member, where the step begins.
  std::array<const char*, kGroupSize> ends_;
  /// For each member, a bit for each step whose hole holds a token that is not canonical. Steps may share a bit.
  std::array<uint64_t, kGroupSize> flaws_;
  /// Documents mostly lie back to back, so this far ahead is what the next group will read.
  uintptr_t strideOfGroups_ = 0;
  std::vector<Match> matches_;
  std::array<Member, kGroupSize> members_;
  std::array<uint8_t, kGroupSize> verdicts_;
  std::array<Member, kGroupSize> strangers_;
  size_t strangerCount_ = 0;
};

}  // namespace osmia::engine
