// Each line of the input is a path if it starts with `$`, and else a document. The fast paths must answer as the
// plain one does, and every document must be readable as the type that is inferred from it.

#include <cstdio>

#include "core/base/ascii.h"
#include "core/json/json_inference.h"
#include "core/json/json_reader.h"
#include "core/json/json_writer.h"
#include "tests/support/json_comparison.h"

namespace osmia::engine {
namespace {

void require(const std::string& difference) {
  if (difference.empty()) return;
  std::fprintf(stderr, "%s\n", difference.c_str());
  std::abort();
}

void readAndWrite(const std::string& document) {
  const JsonOptions options{.syntax = {true, true, true, true, true, true, true}, .corruptRecordField = ""};
  JsonParser parser(options.syntax);
  const JsonNode* root = parser.parse(document);
  if (root == nullptr) return;
  InferredJsonType inferred;
  inferred.add(*root, options);
  VectorBuilder values(inferred.rootResult(options));
  JsonReader(values.type(), options).append(root, document, values);
  if (values.size() != 1) require("not one value from " + document);
  std::string written;
  JsonWriter(options).write(written, *values.finish(), 0);
  if (parser.parse(written) == nullptr) require("malformed output: " + written);
}

void fuzz(std::string_view input) {
  std::vector<JsonPath> paths{
      {}, {{.kind = JsonStep::Kind::LastKey, .key = "a"}}, *parseJsonPath("$.a"), *parseJsonPath("$[1]")};
  std::vector<std::string> lines;
  for (const std::string_view line : splitText(input, '\n')) {
    if (std::optional<JsonPath> path = parseJsonPath(line)) {
      paths.push_back(std::move(*path));
    } else {
      readAndWrite(lines.emplace_back(line));
    }
  }
  // The shapes of every other line are learned from the first group, and all lines then meet them in the second.
  std::vector<std::string> documents(JsonShapes::kGroupSize);
  for (size_t i = 0; i < std::min(lines.size(), documents.size()); i += 2) documents[i] = lines[i];
  documents.insert(documents.end(), lines.begin(), lines.end());
  require(compareExtraction(documents, paths));
  require(compareSplitting(documents));
}

}  // namespace
}  // namespace osmia::engine

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  osmia::engine::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
