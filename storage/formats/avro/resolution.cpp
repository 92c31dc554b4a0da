#include "storage/formats/avro/resolution.h"

#include <algorithm>

#include "storage/formats/avro/default_values.h"
#include "storage/formats/avro/sql_types.h"

namespace osmia::engine::avro {
namespace {

/// Elements that take no bytes cost a file nothing, so only this bounds them.
constexpr uint64_t kMostEmptyElements = uint64_t{1} << 24;

void skipValue(BinaryInput& in, const Node& type, size_t depth) {
  if (type.takesNoBytes) return;
  if (depth > kDeepestValue) throw SqlError("a value is nested more than {} deep", kDeepestValue);
  switch (type.kind) {
    case Kind::Null: break;
    case Kind::Boolean: in.readFixed(1); break;
    case Kind::Int:
    case Kind::Long:
    case Kind::Enum: in.readLong(); break;
    case Kind::Float: in.readFixed(sizeof(float)); break;
    case Kind::Double: in.readFixed(sizeof(double)); break;
    case Kind::Bytes:
    case Kind::String: in.readBytes(); break;
    case Kind::Fixed: in.readFixed(type.fixedSize); break;
    case Kind::Union: skipValue(in, *type.children[in.readIndex(type.children.size())], depth + 1); break;
    case Kind::Record:
      for (const RecordField& field : type.fields) skipValue(in, *field.type, depth + 1);
      break;
    case Kind::Array:
    case Kind::Map:
      while (uint64_t left = in.readRunLength()) {
        if (type.is(Kind::Array) && type.children[0]->takesNoBytes) continue;
        for (; left > 0; --left) {
          if (type.is(Kind::Map)) in.readBytes();
          skipValue(in, *type.children[0], depth + 1);
        }
      }
      break;
  }
}

void readNull(BinaryInput& /*in*/, VectorBuilder& out) { out.appendNull(); }

bool isPromoted(Kind from, Kind to) {
  if (from == Kind::Int) return to == Kind::Long || to == Kind::Float || to == Kind::Double;
  if (from == Kind::Long) return to == Kind::Float || to == Kind::Double;
  if (from == Kind::Float) return to == Kind::Double;
  return (from == Kind::String && to == Kind::Bytes) || (from == Kind::Bytes && to == Kind::String);
}

/// Which of the reader's branches takes a written value. As in Java, names only decide among several of one kind.
std::optional<size_t> findBranch(const Node& written, const std::vector<const Node*>& branches) {
  const auto isOfKind = [&](const Node* branch) {
    return branch->kind == written.kind && branch->fixedSize == written.fixedSize;
  };
  const std::function<bool(const Node*)> tests[] = {
      [&](const Node* branch) { return isOfKind(branch) && branch->fullName == written.fullName; },
      [&](const Node* branch) {
        return isOfKind(branch) &&
               (branch->name() == written.name() || std::ranges::count(branch->aliases, written.name()) > 0);
      },
      [&](const Node* branch) { return isOfKind(branch) && std::ranges::count_if(branches, isOfKind) == 1; },
      [&](const Node* branch) { return isPromoted(written.kind, branch->kind); }};
  for (const auto& test : tests) {
    if (const auto found = std::ranges::find_if(branches, test); found != branches.end())
      return found - branches.begin();
  }
  return std::nullopt;
}

std::optional<size_t> findWrittenField(const Node& written, const RecordField& wanted) {
  auto found = std::ranges::find(written.fields, wanted.name, &RecordField::name);
  if (found == written.fields.end())
    found = std::ranges::find_first_of(written.fields, wanted.aliases, {}, &RecordField::name);
  return found == written.fields.end() ? std::nullopt : std::optional<size_t>(found - written.fields.begin());
}

/// Fills a struct from a record, whose fields must be decoded in the order in which they were written.
struct RecordReader {
  struct Step {
    /// Null for a field that the file lacks.
    const RecordField* written = nullptr;
    /// Empty for a field that is skipped.
    ReadValue read;
    size_t child = 0;
  };

  std::vector<Step> steps;

  void operator()(BinaryInput& in, VectorBuilder& out) const {
    for (const Step& step : steps) {
      try {
        if (step.read) {
          step.read(in, out.child(step.child));
        } else {
          skipValue(in, *step.written->type, 0);
        }
      } catch (const SqlError& error) {
        if (step.written == nullptr) throw;
        throw SqlError("in `{}`: {}", step.written->name, error.what()).causedBy(error).withHint(error.hint());
      }
    }
    out.closeStruct();
  }
};

class Resolver {
 public:
  explicit Resolver(const ReadTarget& target) : target_(target) {}

  /// `wanted` is the reader's type. `positions` are those of a row's columns in the table, and null for other values.
  ReadValue resolve(const Node& written, const Node& wanted, const Type& type, const std::string& path,
                    const std::vector<size_t>* positions = nullptr) {
    if (++stepCount_ > 10 * kMostFields) throw SqlError("it has more than {} fields", kMostFields);
    if (written.is(Kind::Null)) return readNull;
    if (written.is(Kind::Union)) return resolveUnion(written, wanted, type, path, positions);
    if (type.is(TypeKind::Null)) {
      return [&written](BinaryInput& in, VectorBuilder& out) {
        skipValue(in, written, 0);
        out.appendNull();
      };
    }
    const std::vector<const Node*> branches = wanted.valueBranches();
    const std::optional<size_t> branch = findBranch(written, branches);
    if (!branch) throw unresolvable(written, wanted, path);
    if (isMemberUnion(wanted) && type.is(TypeKind::Struct))
      return resolveMember(written, branches, *branch, type, path);
    ReadValue read = resolveMatched(written, *branches[*branch], type, path, positions);
    if (!read) throw SqlError("`{}` is {} in it, but {} in the table", path, written.describe(), type.toString());
    return read;
  }

 private:
  static SqlError unresolvable(const Node& written, const Node& wanted, const std::string& path) {
    const std::vector<const Node*> branches = wanted.valueBranches();
    return SqlError("`{}` is {} in it, which cannot be read as the {} of the table's Avro schema", path,
                    written.describe(), (branches.size() == 1 ? *branches[0] : wanted).describe());
  }

  ReadValue resolveUnion(const Node& written, const Node& wanted, const Type& type, const std::string& path,
                         const std::vector<size_t>* positions) {
    const std::vector<const Node*> wantedBranches = wanted.valueBranches();
    std::vector<ReadValue> branches;
    for (const Node* branch : written.children) {
      if (branch->is(Kind::Null) || findBranch(*branch, wantedBranches)) {
        branches.push_back(resolve(*branch, wanted, type, path, positions));
      } else {
        // A branch that the reader lacks is only an error once a value has it.
        branches.emplace_back(
            [error = unresolvable(*branch, wanted, path)](BinaryInput&, VectorBuilder&) { throw SqlError(error); });
      }
    }
    return [branches = std::move(branches)](BinaryInput& in, VectorBuilder& out) {
      branches[in.readIndex(branches.size())](in, out);
    };
  }

  ReadValue resolveMember(const Node& written, const std::vector<const Node*>& branches, size_t member,
                          const Type& type, const std::string& path) {
    const size_t count = type.fields().size();
    if (count != branches.size()) {
      throw SqlError("`{}` is a union of {} types in it, but has {} members in the table", path, branches.size(),
                     count);
    }
    const Field& field = type.fields()[member];
    return
        [count, member, read = resolve(written, *branches[member], field.type, fmt::format("{}.{}", path, field.name))](
            BinaryInput& in, VectorBuilder& out) {
          read(in, out.child(member));
          for (size_t other = 0; other < count; ++other) {
            if (other != member) out.child(other).appendNull();
          }
          out.closeStruct();
        };
  }

  /// Neither is a union, and `written` is of the kind of `wanted` or is promoted to it. Empty if `type` does not fit.
  ReadValue resolveMatched(const Node& written, const Node& wanted, const Type& type, const std::string& path,
                           const std::vector<size_t>* positions) {
    switch (written.kind) {
      case Kind::Record:
        return type.is(TypeKind::Struct) ? resolveRecord(written, wanted, type, path, positions) : nullptr;
      case Kind::Enum: return type.is(TypeKind::String) ? resolveEnum(written, wanted) : nullptr;
      case Kind::Array: return type.is(TypeKind::Array) ? resolveList(written, wanted, type, path) : nullptr;
      case Kind::Map:
        return type.is(TypeKind::Map) && type.child(0).is(TypeKind::String) ? resolveList(written, wanted, type, path)
                                                                            : nullptr;
      default:
        // The writer knows best what scale or unit its numbers have.
        return makeScalarReader(written, written.logical != Logical::None ? written : wanted, type, target_.times);
    }
  }

  ReadValue resolveRecord(const Node& written, const Node& wanted, const Type& type, const std::string& path,
                          const std::vector<size_t>* positions) {
    RecordReader reader;
    for (const RecordField& field : written.fields) reader.steps.push_back({.written = &field});
    stepCount_ += reader.steps.size();
    for (size_t child = 0; child < type.fields().size(); ++child) {
      const Field& column = type.fields()[child];
      const std::string childPath = path.empty() ? column.name : fmt::format("{}.{}", path, column.name);
      const size_t place = positions != nullptr ? (*positions)[child] : child;
      const size_t position =
          target_.matchesByPosition ? place : findRecordField(wanted, column.name, place).value_or(SIZE_MAX);
      if (position >= wanted.fields.size()) {
        reader.steps.push_back({.read = readNull, .child = child});
        continue;
      }
      const RecordField& field = wanted.fields[position];
      const std::optional<size_t> source = &written == &wanted ? position : findWrittenField(written, field);
      if (!source) {
        reader.steps.push_back({.read = resolveDefault(field, column.type, childPath), .child = child});
        continue;
      }
      RecordReader::Step& step = reader.steps[*source];
      if (step.read) throw SqlError("its field `{}` would be read into two columns", step.written->name);
      step.read = resolve(*step.written->type, *field.type, column.type, childPath);
      step.child = child;
    }
    return reader;
  }

  ReadValue resolveDefault(const RecordField& field, const Type& type, const std::string& path) {
    std::optional<std::string> bytes = encodeDefault(field);
    if (!bytes) throw SqlError("it lacks `{}`, for which the table's Avro schema has no valid default", path);
    return [bytes = std::move(*bytes), read = resolve(*field.type, *field.type, type, path)](BinaryInput&,
                                                                                             VectorBuilder& out) {
      BinaryInput in(bytes);
      read(in, out);
    };
  }

  static ReadValue resolveEnum(const Node& written, const Node& wanted) {
    // Null for a symbol that the reader cannot take.
    std::vector<const std::string*> symbols;
    const std::string* byDefault = wanted.defaultSymbol ? &*wanted.defaultSymbol : nullptr;
    for (const std::string& symbol : written.symbols) {
      symbols.push_back(&written == &wanted || std::ranges::count(wanted.symbols, symbol) > 0 ? &symbol : byDefault);
    }
    return [&written, symbols = std::move(symbols)](BinaryInput& in, VectorBuilder& out) {
      const size_t index = in.readIndex(symbols.size());
      if (symbols[index] == nullptr)
        throw SqlError("the table's Avro schema lacks the symbol `{}`", written.symbols[index]);
      out.appendString(*symbols[index]);
    };
  }

  /// An array or a map.
  ReadValue resolveList(const Node& written, const Node& wanted, const Type& type, const std::string& path) {
    const bool isMap = written.is(Kind::Map);
    const size_t last = isMap ? 1 : 0;
    const bool isUnbounded = !isMap && written.children[0]->takesNoBytes;
    return
        [isMap, last, isUnbounded, read = resolve(*written.children[0], *wanted.children[0], type.child(last), path)](
            BinaryInput& in, VectorBuilder& out) {
          VectorBuilder& values = out.child(last);
          while (uint64_t left = in.readRunLength()) {
            if (isUnbounded && left > kMostEmptyElements - values.size()) {
              throw SqlError("arrays hold more than {} elements that are written as nothing", kMostEmptyElements);
            }
            for (; left > 0; --left) {
              if (isMap) out.child(0).appendString(in.readBytes());
              read(in, values);
            }
          }
          out.closeList();
        };
  }

  const ReadTarget& target_;
  size_t stepCount_ = 0;
};

}  // namespace

ReadValue makeRowReader(const RowSchema& writerSchema, const ReadTarget& target) {
  Schema columns;
  for (const size_t position : target.columns) columns.push_back(target.table[position]);
  const RowSchema& readerSchema = target.readerSchema != nullptr ? *target.readerSchema : writerSchema;
  return Resolver(target).resolve(writerSchema.root(), readerSchema.root(), Type::structOf(std::move(columns)), "",
                                  &target.columns);
}

}  // namespace osmia::engine::avro
