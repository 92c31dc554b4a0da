#include "api/plugin/user_function.h"

#include <algorithm>
#include <list>

#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

static_assert(sizeof(OsmiaString) == sizeof(StringRef) && StringRef::kInlineSize == 12);
static_assert(sizeof(OsmiaList) == sizeof(ListEntry));

/// Stops a generator that never ends before it has taken all memory.
constexpr size_t kMostGeneratedRows = 100'000'000;

VectorBuilder& builderOf(OsmiaOutput* output) { return *reinterpret_cast<VectorBuilder*>(output); }
OsmiaOutput* outputOf(VectorBuilder& builder) { return reinterpret_cast<OsmiaOutput*>(&builder); }

const char* appendNull(OsmiaOutput* output) {
  return wrapper::catching([&] { builderOf(output).appendNull(); });
}

const char* appendNumber(OsmiaOutput* output, const void* value) {
  VectorBuilder& builder = builderOf(output);
  if (!builder.type().isFixedWidth()) return "it gave a number for another type";
  return wrapper::catching(
      [&] { dispatchNumber(builder.type(), [&]<typename T>() { builder.append(loadUnaligned<T>(value)); }); });
}

[[gnu::noinline]] const char* appendAnyString(VectorBuilder& builder, const char* bytes, size_t size) {
  if (builder.type().physical() != PhysicalType::String) return "it gave a string for another type";
  if (size > StringRef::kMaxSize) return "it gave a string of 2 GB or more";
  return wrapper::catching([&] { builder.appendString({bytes, size}); });
}

/// Called for every row, so a short string takes a path that calls nothing and needs no stack frame.
const char* appendString(OsmiaOutput* output, const char* bytes, size_t size) {
  VectorBuilder& builder = builderOf(output);
  if (size > StringRef::kInlineSize || builder.isFull() || builder.type().physical() != PhysicalType::String)
      [[unlikely]]
    return appendAnyString(builder, bytes, size);
  builder.appendString({bytes, size});
  return nullptr;
}

OsmiaOutput* childOf(OsmiaOutput* output, size_t index) { return outputOf(builderOf(output).child(index)); }

const char* closeValue(OsmiaOutput* output) {
  VectorBuilder& builder = builderOf(output);
  if (builder.type().is(TypeKind::Array)) return wrapper::catching([&] { builder.closeList(); });
  if (!builder.type().is(TypeKind::Struct)) return "it closed a value that is no array and no row";
  if (builder.size() == kMostGeneratedRows) return "it generated more than 100 million rows from one batch";
  return wrapper::catching([&] { builder.closeStruct(); });
}

constexpr OsmiaEngine kEngine{OSMIA_PLUGIN_VERSION, appendNull, appendNumber, appendString, childOf, closeValue};

/// Vectors as OsmiaColumns. Flat ones are not copied.
class ColumnViews {
 public:
  /// Valid until the next call. A window passes the same vectors again and again, and pays for them once.
  const OsmiaColumn* const* of(std::span<const VectorPtr> vectors) {
    if (!std::ranges::equal(vectors, sources_)) {
      sources_.assign(vectors.begin(), vectors.end());
      views_.clear();
      columns_ = viewAll(vectors);
    }
    return columns_.data();
  }

 private:
  struct View {
    VectorPtr flat;
    std::vector<const OsmiaColumn*> children;
    OsmiaColumn column;
  };

  std::vector<const OsmiaColumn*> viewAll(std::span<const VectorPtr> vectors) {
    std::vector<const OsmiaColumn*> columns;
    for (const VectorPtr& vector : vectors) {
      View& view = views_.emplace_back(View{.flat = flatten(vector)});
      view.children = viewAll(view.flat->children());
      view.column = {view.flat->values<char>(), view.flat->nulls(), view.children.data()};
      columns.push_back(&view.column);
    }
    return columns;
  }

  std::vector<VectorPtr> sources_;
  std::list<View> views_;
  std::vector<const OsmiaColumn*> columns_;
};

class UserKernel final : public Kernel {
 public:
  UserKernel(const UserFunction& function, Type result) : function_(function), result_(std::move(result)) {}

  VectorPtr apply(const Arguments& arguments) override {
    ColumnViews views;
    OsmiaBatch batch{.end = arguments.rowCount, .arguments = views.of(arguments.vectors)};
    if (!result_.isFixedWidth()) {
      VectorBuilder builder(result_, arguments.rowCount);
      function_.call(function_.table().apply, batch, builder);
      return builder.finish();
    }
    const std::shared_ptr<Vector> numbers = Vector::flat(result_, arguments.rowCount);
    batch.numbers = numbers->mutableValues<char>();
    if (function_.hasFlag(OSMIA_GIVES_NULLS)) batch.nulls = numbers->mutableNulls();
    function_.call(function_.table().apply, batch);
    return numbers;
  }

 private:
  UserFunction function_;
  Type result_;
};

class UserAccumulator final : public Accumulator {
 public:
  explicit UserAccumulator(const UserFunction& function) : function_(function) {}

  void resize(size_t groupCount) override { function_.check(table().resize(table().self, groupCount)); }

  void add(Rows groups, std::span<const VectorPtr> arguments) override {
    function_.call(table().apply, {.end = groups.size(), .arguments = views_.of(arguments), .groups = groups.data()});
  }

  void addRange(uint32_t group, std::span<const VectorPtr> arguments, size_t begin, size_t end) override {
    function_.call(table().apply, {.begin = begin, .end = end, .arguments = views_.of(arguments), .group = group});
  }

  VectorPtr save(size_t firstGroup, size_t count) override {
    VectorBuilder saved(TypeKind::Binary, count);
    function_.call(table().save, {.begin = firstGroup, .end = firstGroup + count}, saved);
    return saved.finish();
  }

  void merge(Rows groups, const VectorPtr& states) override {
    ColumnViews views;
    function_.call(table().merge, {.end = groups.size(), .arguments = views.of({&states, 1}), .groups = groups.data()});
  }

  void appendResults(size_t firstGroup, size_t count, VectorBuilder& results) override {
    function_.call(table().finish, {.begin = firstGroup, .end = firstGroup + count}, results);
  }

  size_t memoryBytes() const override { return table().memoryBytes(table().self); }

 private:
  const OsmiaFunction& table() const { return function_.table(); }

  UserFunction function_;
  ColumnViews views_;
};

}  // namespace

UserFunction::UserFunction(const OsmiaFunction& table, std::string name) : table_(table), name_(std::move(name)) {
  if (table.copy != nullptr) check(table.copy(table.self, &table_.self));
}

UserFunction::~UserFunction() {
  if (table_.copy != nullptr && table_.release != nullptr) table_.release(table_.self);
}

void UserFunction::check(const char* failure) const {
  if (failure != nullptr) throw SqlError(ErrorClass::FailedExecuteUdf, "function `{}` failed: {}", name_, failure);
}

void UserFunction::call(const char* (*member)(void*, const OsmiaBatch*), OsmiaBatch batch) const {
  batch.engine = &kEngine;
  check(member(table_.self, &batch));
}

void UserFunction::call(const char* (*member)(void*, const OsmiaBatch*), OsmiaBatch batch,
                        VectorBuilder& output) const {
  const size_t expected = output.size() + batch.end - batch.begin;
  batch.output = outputOf(output);
  call(member, batch);
  if (output.size() != expected) check("it did not give one value for each row");
}

KernelFactory userKernel(std::shared_ptr<const UserFunction> function, const Type& result) {
  return [function = std::move(function), result] { return std::make_unique<UserKernel>(*function, result); };
}

std::unique_ptr<Accumulator> userAccumulator(const UserFunction& function) {
  return std::make_unique<UserAccumulator>(function);
}

}  // namespace osmia::engine
