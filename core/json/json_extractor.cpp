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

/// Without an early exit, so that the compiler vectorizes it.
bool isAllText(const JsonShapes::Slot& slot) {
  uint8_t hasOtherForm = 0;
  for (const JsonShapes::Form form : slot.forms) hasOtherForm |= form != JsonShapes::Form::Text ? 1 : 0;
  return hasOtherForm == 0;
}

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

  /// For a group of `count` rows. Its misses must be set afterwards.
  void setHits(const JsonShapes& shapes, size_t firstRow, size_t count, JsonParser& parser) {
    if (shapes.hits().empty()) return;
    const std::span<const JsonShapes::Slot> slots = shapes.slots();
    for (size_t column = 0; column < slots.size(); ++column) {
      // Nearly every value is already its text, so copy them all and then mend the others.
      const JsonShapes::Slot& slot = slots[column];
      std::copy_n(slot.values.data(), count, texts_[column] + firstRow);
      if (isAllText(slot)) continue;
      for (const uint8_t hit : shapes.hits()) {
        if (slot.forms[hit] == JsonShapes::Form::Absent) {
          setNull(column, firstRow + hit);
        } else if (slot.forms[hit] == JsonShapes::Form::Source) {
          set(column, firstRow + hit, parser.parse(slot.values[hit].view()));
        }
      }
    }
    for (size_t column = slots.size(); column < size(); ++column) {
      for (const uint8_t hit : shapes.hits()) setNull(column, firstRow + hit);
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
    const size_t count = std::min(JsonShapes::kGroupSize, documents->size() - first);
    shapes_.match(texts, first, count);
    columns.setHits(shapes_, first, count, parser_);
    for (const uint8_t miss : shapes_.misses()) extractByParsing(texts, first + miss, columns);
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
    for (const JsonNode* value : values) setElement(element++, *value);
  }

  /// Slot i holds element i, so a list is as long as its document has slots that are not absent.
  void setHits(const JsonShapes& shapes, size_t firstRow, JsonParser& parser) {
    std::array<uint32_t, JsonShapes::kGroupSize> lengths{};
    for (const JsonShapes::Slot& slot : shapes.slots()) {
      for (size_t row = 0; row < lengths.size(); ++row) lengths[row] += slot.forms[row] != JsonShapes::Form::Absent;
    }
    size_t element = elements_.size();
    size_t addedCount = 0;
    for (const uint8_t hit : shapes.hits()) addedCount += lengths[hit];
    elements_.resize(element + addedCount);

    // Hits come in the order in which they were accepted. That puts lists of one length together, so the inner loop
    // is well predicted.
    StringRef* elements = elements_.data();
    for (const uint8_t hit : shapes.hits()) {
      place(firstRow + hit, element, lengths[hit]);
      for (const JsonShapes::Slot& slot : shapes.slots().first(lengths[hit])) {
        if (slot.forms[hit] == JsonShapes::Form::Text) [[likely]] {
          elements[element] = slot.values[hit];
        } else {
          setElement(element, *parser.parse(slot.values[hit].view()));
        }
        ++element;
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

  void setElement(size_t element, const JsonNode& value) {
    if (value.is(JsonKind::Null)) {
      nullElements_.push_back(element);
      elements_[element] = {};
    } else {
      elements_[element] = store_->keep(jsonValueText(value, Emoji::Kept, store_->scratch));
    }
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
    lists.setHits(shapes_, first, parser_);
    for (const uint8_t miss : shapes_.misses()) splitByParsing(texts, first + miss, lists);
  }
  return lists.finish();
}

void JsonArraySplitter::splitByParsing(const Reader<StringRef>& documents, size_t row, Lists& lists) {
  const JsonNode* root = documents.isNull(row) ? nullptr : parser_.parse(documents[row].view());
  if (root == nullptr || !root->is(JsonKind::Array)) return lists.setNull(row);
  found_.clear();
  for (const JsonNode& element : root->elements()) found_.push_back(&element);
  lists.set(row, found_);
  shapes_.learn(documents[row].view(), *root, found_);
}

}  // namespace osmia::engine
