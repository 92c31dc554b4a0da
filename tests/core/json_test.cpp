#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <tuple>

#include "core/json/standard_json_parser.h"
#include "core/simd/dispatch.h"
#include "tests/support/json_comparison.h"

namespace osmia::engine {
namespace {

/// Makes documents from a few random layouts, with random tokens in them, members that come and go, and now and then
/// some damage.
class DocumentMaker {
 public:
  explicit DocumentMaker(uint32_t seed) : random_(seed), blank_(seed % 3 == 0 ? " " : ""), repeatsKeys_(seed % 4 == 0) {
    for (size_t count = 1 + below(6); count > 0; --count) layouts_.push_back(container(0));
  }

  std::string document() {
    std::string text;
    int omittedDepth = 0;
    for (const char c : layouts_[below(layouts_.size())]) {
      if (c == '<' && (omittedDepth > 0 || below(3) == 0)) ++omittedDepth;
      if (omittedDepth == 0 && c != '<' && c != '>') text += token(c);
      if (c == '>' && omittedDepth > 0) --omittedDepth;
    }
    if (below(4) > 0) return text;
    const size_t at = below(text.size());
    if (below(8) == 0) return text.substr(0, at);
    return text.replace(at, below(2),
                        pick({"", "\"", "\\", ",", ":", "{", "}", "[", "]", "0", "e", ".", "-", " ", "'", "x", "\f"}));
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  std::string pick(std::initializer_list<const char*> choices) { return choices.begin()[below(choices.size())]; }

  /// `S`, `N` and `B` stand for a string, a number and a boolean. What is between `<` and `>` may be left out.
  std::string value(int depth) {
    return depth < 3 && below(3) == 0 ? container(depth + 1) : pick({"S", "S", "N", "N", "B", "null"});
  }

  std::string container(int depth) {
    const bool isObject = below(3) > 0;
    std::string text;
    std::vector<std::string> keys{repeatsKeys_ ? R"("a")" : R"("c")",
                                  R"("a")",
                                  R"("b")",
                                  R"("\u0064")",
                                  R"("名")",
                                  R"("a rather long key")",
                                  R"("a key that is longer than any register")"};
    if (repeatsKeys_) keys.emplace_back(R"("\u0061")");
    std::ranges::shuffle(keys, random_);
    for (size_t count = below(6); count > 0; --count) {
      const bool isOptional = !text.empty() && below(2) == 0;
      std::string member = text.empty() ? "" : "," + blank_;
      if (isObject) member += keys[count] + ":" + blank_;
      member += value(depth);
      text += isOptional ? "<" + member + ">" : member;
    }
    return isObject ? "{" + text + "}" : "[" + text + "]";
  }

  std::string token(char c) {
    if (c == 'B') return pick({"true", "false"});
    if (c == 'N' && below(4) == 0)
      return pick({"0", "-0", "-7", "1.5", "1.50", "2e3", "0.0001", "1234567890123456789012"});
    if (c == 'N') return std::to_string(random_() >> below(32));
    if (c != 'S') return {c};
    const std::string odd =
        below(6) > 0 ? "" : pick({"\\\"", "\\\\", "\\/", "\\u4e2d", "\\ud83d", "😀", "中", "\t", "'", "}"});
    return "\"" + std::string(below(20), 'x') + odd + std::string(below(2) * below(20), 'y') + "\"";
  }

  std::mt19937 random_;
  std::string blank_;
  bool repeatsKeys_;
  std::vector<std::string> layouts_;
};

std::vector<std::string> makeDocuments(uint32_t seed) {
  DocumentMaker maker(seed);
  std::vector<std::string> documents(500);
  for (std::string& document : documents) document = maker.document();
  return documents;
}

TEST(Json, FastPathsAnswerAsThePlainOne) {
  std::vector<JsonPath> paths{{{.kind = JsonStep::Kind::LastKey, .key = "a"}}};
  for (const char* path :
       {"$", "$.a", "$.b", "$.a.b", "$.a.a", "$.a[1]", "$[0]", "$[2].a", "$.名", "$.d", "$.a rather long key"}) {
    paths.push_back(*parseJsonPath(path));
  }
  const std::vector<const simd::Kernels*>& instructionSets = simd::supportedKernels();
  for (uint32_t seed = 0; seed < 300; ++seed) {
    simd::useOnThisThread(*instructionSets[seed / 4 % instructionSets.size()]);
    const std::vector<std::string> documents = makeDocuments(seed);
    EXPECT_EQ(compareExtraction(documents, paths), "") << "seed " << seed;
    EXPECT_EQ(compareSplitting(documents), "") << "seed " << seed;
  }
  simd::useOnThisThread(*instructionSets.back());
}

auto describeNodes(const JsonNode& root) {
  std::vector<std::tuple<const void*, const void*, uint32_t, JsonKind, bool>> nodes;
  for (const JsonNode& node : std::span(&root, root.next())) {
    nodes.emplace_back(node.begin, node.end, node.extent, node.kind, node.isCanonical);
  }
  return nodes;
}

TEST(Json, SimdjsonGivesTheNodesOfThePlainParser) {
  StandardJsonParser standard;
  JsonParser plain({.allowsSingleQuotes = false, .allowsControlCharacters = false});
  size_t acceptedCount = 0;
  for (uint32_t seed = 0; seed < 100; ++seed) {
    for (const std::string& document : makeDocuments(seed)) {
      const JsonNode* root = standard.parse(document);
      if (root == nullptr) continue;
      ++acceptedCount;
      const JsonNode* expected = plain.parsePlainly(document);
      ASSERT_NE(expected, nullptr) << document;
      ASSERT_EQ(describeNodes(*root), describeNodes(*expected)) << document;
    }
  }
  EXPECT_GT(acceptedCount, 30'000U);
}

TEST(Json, SimdjsonRefusesWhatOnDemandWouldSkip) {
  StandardJsonParser standard;
  for (const char* document : {R"({"k":"a":1},"x":2})", R"(["a":1]])", R"({"a":[1,,]})", R"({"a":{"b":1})", R"([12x])",
                               R"([1 2])", R"([01])", R"([tru])", R"(["\q"])", R"([1"a"])", R"({"a":})", "[[1]", " "}) {
    EXPECT_EQ(standard.parse(document), nullptr) << document;
  }
  EXPECT_NE(standard.parse(R"( { "a" : [ 1e999 , 123456789012345678901234 , { } ] } )"), nullptr);
}

TEST(Json, TextThatIsMarkedCanonicalIsWrittenUnchanged) {
  JsonParser parser;
  std::vector<std::string> documents = makeDocuments(1);
  std::mt19937_64 random(1);
  for (int i = 0; i < 5000; ++i) {
    documents.push_back(fmt::format("{}.{:0{}}", random() % 100'000'000 >> random() % 32,
                                    random() >> (20 + random() % 44), random() % 6 + 1));
  }
  for (const std::string& document : documents) {
    const JsonNode* root = parser.parse(document);
    if (root == nullptr || !root->isCanonical) continue;
    std::vector<JsonNode> nodes(root, root->next());
    for (JsonNode& node : nodes) node.isCanonical &= node.kind <= JsonKind::Boolean;
    std::string written;
    writeCompactJson(written, nodes[0], Emoji::Escaped);
    ASSERT_EQ(written, root->source());
  }
}

/// Matches the documents as one group, and learns from its misses what `$.id` captures. Returns the hits in order.
std::vector<int> matchAndLearn(JsonShapes& shapes, const std::vector<std::string>& documents) {
  const VectorPtr vector = documentVector(documents);
  const Reader<StringRef> texts(*vector);
  shapes.match(texts, 0, documents.size());
  JsonPathTrie trie;
  trie.add(*parseJsonPath("$.id"));
  JsonParser parser;
  for (const uint8_t miss : shapes.misses()) {
    const JsonNode* root = parser.parse(texts[miss].view());
    if (root == nullptr) continue;
    const JsonNode* id = nullptr;
    trie.find(*root, &id);
    shapes.learn(texts[miss].view(), *root, {&id, 1});
  }
  std::vector<int> hits(shapes.hits().begin(), shapes.hits().end());
  std::ranges::sort(hits);
  return hits;
}

TEST(Json, ShapesAcceptOnlyValidDocuments) {
  JsonShapes shapes;
  matchAndLearn(shapes, {R"({"id":1,"os":"ios"})"});
  EXPECT_EQ(matchAndLearn(shapes, {R"({"id":1,"os":"ios"})", R"({"id":-2.5,"os":"a\"b"})", R"({"id":01,"os":""})",
                                   R"({"id":1,"os":"ios")", R"({"id":1,"os":"\q"})", R"({"ID":1,"os":"ios"})"}),
            (std::vector{0, 1}));
}

TEST(Json, ShapesAcceptKeysInCombinationsThatTheyHaveNotSeen) {
  JsonShapes shapes;
  matchAndLearn(shapes, {R"({"id":1,"a":1,"b":2,"c":3,"d":4})"});
  EXPECT_EQ(matchAndLearn(shapes, {R"({"id":7,"b":2,"d":4})", R"({"id":8})", R"({"id":9,"e":5})"}),
            (std::vector{0, 1}));
  EXPECT_EQ(shapes.slots()[0].values[0].view(), "7");
  EXPECT_EQ(shapes.slots()[0].values[1].view(), "8");
}

TEST(Json, ShapesLeaveARepeatedKeyToTheParser) {
  JsonShapes shapes;
  matchAndLearn(shapes, {R"({"id":1,"a":2})", R"({"a":2,"id":1})"});
  EXPECT_EQ(matchAndLearn(shapes, {R"({"id":1,"a":2,"id":3})", R"({"a":1,"id":2,"a":3})"}), (std::vector{1}));
}

TEST(Json, ShapesPauseWhileKeysAreData) {
  JsonShapes shapes;
  for (int group = 0; group < 40; ++group) matchAndLearn(shapes, {fmt::format(R"({{"user{}":1}})", group)});
  matchAndLearn(shapes, {R"({"id":1})"});
  EXPECT_EQ(matchAndLearn(shapes, {R"({"id":1})"}), std::vector<int>());
}

}  // namespace
}  // namespace osmia::engine
