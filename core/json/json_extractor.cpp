#include "core/json/json_extractor.h"

#include <algorithm>

#include "core/base/arena.h"
#include "core/json/json_text.h"

namespace osmia::engine {
namespace {

/// Owns what the strings of a result point into: the documents, and the texts that had to be written anew.
struct TextStore {
  VectorPtr documents;
  Arena arena;
  std::string scratch;

  /// The text lies in a document, or is `scratch`.
  StringRef keep(std::string_view text) {
    if (text.data() != scratch.data()) return StringRef::ofPadded(text.data(), text.size());
    return StringRef(text.size() <= StringRef::kInlineSize ? text : arena.copy(text));
  }
};

}  // namespace

class JsonExtractor::Columns {
 public:
  Columns(size_t count, const VectorPtr& documents) : store_(std::make_shared<TextStore>(TextStore{documents})) {
    for (size_t i = 0; i < count; ++i) {
      Vector& vector = *vectors_.emplace_back(Vector::flat(TypeKind::String, documents->size()));
      vector.keepAlive(store_);
      texts_.push_back(vector.mutableValues<StringRef>());
    }
  }

  size_t size() const { return vectors_.size(); }
  VectorPtr operator[](size_t column) const { return vectors_[column]; }
  std::string& scratch() { return store_->scratch; }

  void setNull(size_t column, size_t row) {
    texts_[column][row] = {};
    vectors_[column]->setNull(row);
  }

  void set(size_t column, size_t row, std::optional<std::string_view> text) {
    if (!text) return setNull(column, row);
    texts_[column][row] = store_->keep(*text);
  }

  void set(size_t column, size_t row, const JsonNode* value) {
    if (value == nullptr) return setNull(column, row);
    if (!value->isCanonical) return set(column, row, jsonLookupText(*value, scratch()));
    const size_t quote = value->is(JsonKind::String) ? 1 : 0;
    texts_[column][row] = StringRef::ofPadded(value->begin + quote, value->source().size() - 2 * quote);
  }

  void setAll(const JsonShapes& shapes, const JsonShapes::Match& match, size_t firstRow, JsonParser& parser) {
    for (size_t column = 0; column < match.parts.size(); ++column) {
      if (!match.parts[column].isPresent) {
        for (const JsonShapes::Member member : match.members) setNull(column, firstRow + member);
        continue;
      }
      const JsonShapes::PartReader part(shapes, match.parts[column]);
      StringRef* texts = texts_[column] + firstRow;
      for (const JsonShapes::Member member : match.members) {
        if (part.isCanonical(member)) [[likely]] {
          texts[member] = part.canonicalText(member);
        } else {
          set(column, firstRow + member, parser.parse(part.source(member)));
        }
      }
    }
  }

 private:
  std::shared_ptr<TextStore> store_;
  std::vector<std::shared_ptr<Vector>> vectors_;
  std::vector<StringRef*> texts_;
};

JsonExtractor::JsonExtractor(const std::vector<JsonPath>& paths) : columnOfPath_(paths.size()) {
  for (size_t i = 0; i < paths.size(); ++i) {
    if (!hasWildcard(paths[i])) columnOfPath_[i] = trie_.add(paths[i]);
  }
  for (size_t i = 0; i < paths.size(); ++i) {
    if (!hasWildcard(paths[i])) continue;
    columnOfPath_[i] = trie_.size() + wildcardPaths_.size();
    wildcardPaths_.push_back(paths[i]);
  }
  found_.resize(trie_.size());
}

std::vector<VectorPtr> JsonExtractor::extract(const VectorPtr& documents) {
  Columns columns(trie_.size() + wildcardPaths_.size(), documents);
  const Reader<StringRef> texts(*documents);
  for (size_t first = 0; first < documents->size(); first += JsonShapes::kGroupSize) {
    shapes_.match(texts, first, std::min(JsonShapes::kGroupSize, documents->size() - first));
    for (const JsonShapes::Match& match : shapes_.matches()) columns.setAll(shapes_, match, first, parser_);
    for (const JsonShapes::Member member : shapes_.strangers()) extractByParsing(texts, first + member, columns);
  }
  std::vector<VectorPtr> results;
  for (const size_t column : columnOfPath_) results.push_back(columns[column]);
  return results;
}

void JsonExtractor::extractByParsing(const Reader<StringRef>& documents, size_t row, Columns& columns) {
  const JsonNode* root = documents.isNull(row) ? nullptr : parser_.parse(documents[row].view());
  if (root == nullptr) {
    for (size_t column = 0; column < columns.size(); ++column) columns.setNull(column, row);
    return;
  }
  trie_.find(*root, found_.data());
  size_t column = 0;
  for (const JsonNode* value : found_) columns.set(column++, row, value);
  for (const JsonPath& path : wildcardPaths_)
    columns.set(column++, row, evaluateJsonPath(*root, path, columns.scratch()));
  // What a wildcard gives is not one part of the document.
  if (wildcardPaths_.empty()) shapes_.learn(documents[row].view(), *root, found_);
}

class JsonArraySplitter::Lists {
 public:
  explicit Lists(const VectorPtr& documents)
      : store_(std::make_shared<TextStore>(TextStore{documents})),
        lists_(Vector::flat(Type::array(TypeKind::String), documents->size())) {
    elements_.reserve(4 * documents->size());
  }

  void setNull(size_t row) {
    lists_->mutableValues<ListEntry>()[row] = {};
    lists_->setNull(row);
  }

  void set(size_t row, std::span<const JsonNode* const> values) {
    size_t element = elements_.size();
    elements_.resize(element + values.size());
    place(row, element, values.size());
    for (const JsonNode* value : values) setElement(element++, value);
  }

  void setAll(const JsonShapes& shapes, const JsonShapes::Match& match, size_t firstRow, JsonParser& parser) {
    const size_t length = match.parts.size();
    const size_t first = elements_.size();
    elements_.resize(first + match.members.size() * length);
    for (size_t i = 0; i < match.members.size(); ++i) place(firstRow + match.members[i], first + i * length, length);
    for (size_t position = 0; position < length; ++position) {
      const bool isPresent = match.parts[position].isPresent;
      const JsonShapes::PartReader part(shapes, match.parts[position]);
      StringRef* elements = elements_.data();
      size_t element = first + position;
      for (const JsonShapes::Member member : match.members) {
        if (isPresent && part.isCanonical(member)) [[likely]] {
          elements[element] = part.canonicalText(member);
        } else {
          setElement(element, isPresent ? parser.parse(part.source(member)) : nullptr);
        }
        element += length;
      }
    }
  }

  VectorPtr finish() {
    const size_t count = elements_.size();
    auto elements = Vector::flat(TypeKind::String, count, elements_.release());
    for (const size_t element : nullElements_) elements->setNull(element);
    elements->keepAlive(store_);
    lists_->setChildren({elements});
    return lists_;
  }

 private:
  void place(size_t row, size_t offset, size_t length) {
    lists_->mutableValues<ListEntry>()[row] = {static_cast<uint32_t>(offset), static_cast<uint32_t>(length)};
  }

  void setElement(size_t element, const JsonNode* value) {
    if (value == nullptr) nullElements_.push_back(element);
    elements_[element] =
        value == nullptr ? StringRef() : store_->keep(jsonValueText(*value, Emoji::Kept, store_->scratch));
  }

  std::shared_ptr<TextStore> store_;
  std::shared_ptr<Vector> lists_;
  PodArray<StringRef> elements_;
  std::vector<size_t> nullElements_;
};

VectorPtr JsonArraySplitter::split(const VectorPtr& documents) {
  Lists lists(documents);
  const Reader<StringRef> texts(*documents);
  for (size_t first = 0; first < documents->size(); first += JsonShapes::kGroupSize) {
    shapes_.match(texts, first, std::min(JsonShapes::kGroupSize, documents->size() - first));
    for (const JsonShapes::Match& match : shapes_.matches()) lists.setAll(shapes_, match, first, parser_);
    for (const JsonShapes::Member member : shapes_.strangers()) splitByParsing(texts, first + member, lists);
  }
  return lists.finish();
}

void JsonArraySplitter::splitByParsing(const Reader<StringRef>& documents, size_t row, Lists& lists) {
  const JsonNode* root = documents.isNull(row) ? nullptr : parser_.parse(documents[row].view());
  if (root == nullptr || !root->is(JsonKind::Array)) return lists.setNull(row);
  found_.clear();
  for (const JsonNode& element : root->elements()) found_.push_back(element.is(JsonKind::Null) ? nullptr : &element);
  lists.set(row, found_);
  shapes_.learn(documents[row].view(), *root, found_);
}

}  // namespace osmia::engine
