#include <gtest/gtest.h>

#include <random>

#include "tests/support/json_comparison.h"

namespace osmia::engine {
namespace {

/// Makes documents from a few random layouts, with random tokens in them and now and then some damage.
class DocumentMaker {
 public:
  explicit DocumentMaker(uint32_t seed) : random_(seed), blank_(seed % 3 == 0 ? " " : "") {
    for (size_t count = 1 + below(6); count > 0; --count) layouts_.push_back(container(0));
  }

  std::string document() {
    std::string text;
    for (const char c : layouts_[below(layouts_.size())]) text += token(c);
    if (below(4) > 0) return text;
    const size_t at = below(text.size());
    if (below(8) == 0) return text.substr(0, at);
    return text.replace(at, below(2),
                        pick({"", "\"", "\\", ",", ":", "{", "}", "[", "]", "0", "e", ".", "-", " ", "'", "x", "\f"}));
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  std::string pick(std::initializer_list<const char*> choices) { return choices.begin()[below(choices.size())]; }

  /// `S`, `N` and `B` stand for a string, a number and a boolean.
  std::string value(int depth) {
    return depth < 3 && below(3) == 0 ? container(depth + 1) : pick({"S", "S", "N", "N", "B", "null"});
  }

  std::string container(int depth) {
    const bool isObject = below(3) > 0;
    std::string text;
    for (size_t count = below(6); count > 0; --count) {
      if (!text.empty()) text += "," + blank_;
      if (isObject)
        text += pick({"\"a\"", "\"a\"", "\"b\"", "\"\\u0061\"", "\"a rather long key\"", "\"名\""}) + ":" + blank_;
      text += value(depth);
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
       {"$", "$.a", "$.b", "$.a.b", "$.a.a", "$.a[1]", "$[0]", "$[2].a", "$.名", "$.a rather long key"}) {
    paths.push_back(*parseJsonPath(path));
  }
  for (uint32_t seed = 0; seed < 100; ++seed) {
    const std::vector<std::string> documents = makeDocuments(seed);
    ASSERT_EQ(compareExtraction(documents, paths), "") << "seed " << seed;
    ASSERT_EQ(compareSplitting(documents), "") << "seed " << seed;
  }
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

TEST(Json, AShapeRecognisesOnlyValidDocumentsOfItsLayout) {
  const VectorPtr documents =
      documentVector({R"({"id":1,"os":"ios"})", R"({"id":-2.5,"os":"a\"b"})", R"({"id":01,"os":""})",
                      R"({"id":1,"os":"ios")", R"({"id":1,"os":"\q"})", R"({"ID":1,"os":"ios"})"});
  const Reader<StringRef> texts(*documents);
  JsonShapes shapes;
  JsonParser parser;
  shapes.match(texts, 0, 1);
  shapes.learn(texts[0].view(), *parser.parse(texts[0].view()), {});
  shapes.match(texts, 0, documents->size());
  ASSERT_EQ(shapes.matches().size(), 1U);
  const JsonShapes::Members members = shapes.matches()[0].members;
  EXPECT_EQ(std::vector<int>(members.begin(), members.end()), (std::vector{0, 1}));
  EXPECT_EQ(shapes.strangers().size(), 4U);
}

}  // namespace
}  // namespace osmia::engine
