#include "functions/registry/function_registry.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/types/coercion.h"
#include "functions/expression/evaluator.h"
#include "functions/registry/collated_calls.h"

namespace osmia::engine {
namespace {

const Type& parameterType(const Signature& signature, size_t index) {
  return signature.types[std::min(index, signature.types.size() - 1)];
}

bool takesCount(const Signature& signature, size_t count) {
  return count >= signature.leastArguments && count <= signature.mostArguments;
}

std::optional<int> conversionCost(const Signature& signature, const CallSite& site) {
  if (!takesCount(signature, site.size())) return std::nullopt;
  if (signature.types.empty()) return INT32_MAX;
  int total = 0;
  for (size_t i = 0; i < site.size(); ++i) {
    const std::optional<int> cost =
        implicitCastCost(site.type(i), parameterType(signature, i), site.context().coercionRules());
    if (!cost) return std::nullopt;
    total += *cost;
  }
  return total;
}

[[noreturn]] void failToMatch(const Function& function, const CallSite& site) {
  const std::string usage = fmt::format("Call it as {}({}).", site.name(), function.description.parameters);
  std::vector<std::string> accepted;
  for (const Function::Overload& overload : function.overloads) {
    if (!takesCount(overload.signature, site.size())) continue;
    std::vector<std::string> types;
    for (const Type& type : overload.signature.types) types.push_back(type.toString());
    accepted.push_back(fmt::format("({})", joinText(types, ", ")));
  }
  if (accepted.empty()) {
    const SqlError error(ErrorClass::WrongNumArgs, "`{}` does not take {} argument(s)", site.name(), site.size());
    throw function.description.parameters.empty() ? error : error.withHint(usage);
  }
  std::vector<std::string> given;
  for (size_t i = 0; i < site.size(); ++i) given.push_back(site.type(i).toString());
  throw SqlError(ErrorClass::DatatypeMismatch, "`{}` takes {}, not ({})", site.name(), joinText(accepted, " or "),
                 joinText(given, ", "));
}

template <typename Binder>
auto bindBestOverload(const Function& function, CallSite& site) {
  if (site.hasCollatedArgument()) adaptToCollations(site);
  const Function::Overload* best = nullptr;
  int leastCost = 0;
  for (const Function::Overload& overload : function.overloads) {
    const std::optional<int> cost = conversionCost(overload.signature, site);
    if (cost && (best == nullptr || *cost < leastCost)) {
      best = &overload;
      leastCost = *cost;
    }
  }
  if (best == nullptr) failToMatch(function, site);
  for (size_t i = 0; i < site.size() && !best->signature.types.empty(); ++i)
    site.coerce(i, parameterType(best->signature, i));
  return std::get<Binder>(best->bind)(site);
}

std::vector<CallArgument> asCallArguments(const Exprs& values) {
  std::vector<CallArgument> arguments;
  for (const ExprPtr& value : values) arguments.push_back({.value = value});
  return arguments;
}

FunctionPtr findBuiltIn(std::string_view name) {
  FunctionPtr function = FunctionRegistry::builtIn().find(name);
  if (!function) throw SqlError(ErrorClass::UnresolvedRoutine, "function `{}` does not exist", name);
  return function;
}

}  // namespace

Function& FunctionRegistry::declare(FunctionDescription description, FunctionKind kind) {
  FunctionPtr& slot = byName_[toLowerAscii(description.name)];
  if (!slot)
    slot = std::make_shared<Function>(
        Function{.description = {.name = description.name}, .kind = kind, .family = family_});
  if (slot->kind != kind)
    throw SqlError(ErrorClass::RoutineAlreadyExists, "`{}` is already registered as another kind of function",
                   description.name);
  for (const std::string& alias : description.aliases) addName(alias, slot);
  for (const std::string& className : description.classNames) byClass_[className] = slot;
  auto& function = const_cast<Function&>(*slot);  // Made above, and still being filled.
  if (function.description.summary.empty()) function.description = std::move(description);
  return function;
}

void FunctionRegistry::addScalar(FunctionDescription description, Signature signature, ScalarBinder bind) {
  declare(std::move(description), FunctionKind::Scalar).overloads.push_back({std::move(signature), std::move(bind)});
}

void FunctionRegistry::addAggregate(FunctionDescription description, Signature signature, AggregateBinder bind) {
  declare(std::move(description), FunctionKind::Aggregate).overloads.push_back({std::move(signature), std::move(bind)});
}

void FunctionRegistry::addGenerator(FunctionDescription description, Signature signature, GeneratorBinder bind) {
  declare(std::move(description), FunctionKind::Generator).overloads.push_back({std::move(signature), std::move(bind)});
}

void FunctionRegistry::addSyntax(FunctionDescription description) {
  declare(std::move(description), FunctionKind::Syntax);
}

void FunctionRegistry::addTryForm(std::string_view name, FunctionExample example) {
  const FunctionPtr plain = find(name);
  FunctionDescription description{.name = fmt::format("try_{}", name),
                                  .isOrderSensitive = plain->description.isOrderSensitive,
                                  .parameters = plain->description.parameters,
                                  .summary = fmt::format("As {}, but NULL for a bad value, in ANSI mode too.", name),
                                  .examples = {std::move(example)}};
  declare(std::move(description), plain->kind).overloads = plain->overloads;
}

void FunctionRegistry::addName(std::string_view name, FunctionPtr function) {
  byName_[toLowerAscii(name)] = std::move(function);
}

bool FunctionRegistry::removeName(std::string_view name) { return byName_.erase(toLowerAscii(name)) > 0; }

FunctionPtr FunctionRegistry::find(std::string_view name) const {
  if (const auto found = byName_.find(toLowerAscii(name)); found != byName_.end()) return found->second;
  return parent_ != nullptr ? parent_->find(name) : nullptr;
}

FunctionPtr FunctionRegistry::findClass(std::string_view className) const {
  if (const auto found = byClass_.find(className); found != byClass_.end()) return found->second;
  return parent_ != nullptr ? parent_->findClass(className) : nullptr;
}

std::vector<std::string> FunctionRegistry::names() const {
  std::vector<std::string> all = parent_ != nullptr ? parent_->names() : std::vector<std::string>();
  for (const auto& entry : byName_) all.push_back(entry.first);
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

ExprPtr bindScalar(const Function& function, std::vector<CallArgument> arguments, const StatementContext& context) {
  CallSite site(function.description.name, function.id(), std::move(arguments), context);
  ExprPtr result = foldIfConstant(bindBestOverload<ScalarBinder>(function, site), context);
  if (site.droppedCollation() == Collation::Binary || site.id() == FunctionId::User) return result;
  return site.cast(result, result->type().replacing(TypeKind::String, Type::string(site.droppedCollation())));
}

BoundAggregate bindAggregate(const Function& function, std::vector<CallArgument> arguments,
                             const StatementContext& context) {
  CallSite site(function.description.name, function.id(), std::move(arguments), context);
  BoundAggregate bound = bindBestOverload<AggregateBinder>(function, site);
  bound.id = function.id();
  bound.isOrderSensitive = function.description.isOrderSensitive;
  return bound;
}

BoundGenerator bindGenerator(const Function& function, std::vector<CallArgument> arguments,
                             const StatementContext& context) {
  CallSite site(function.description.name, function.id(), std::move(arguments), context);
  return bindBestOverload<GeneratorBinder>(function, site);
}

ExprPtr bindCall(std::string_view name, const Exprs& arguments, const StatementContext& context) {
  return bindScalar(*findBuiltIn(name), asCallArguments(arguments), context);
}

BoundAggregate bindAggregateCall(std::string_view name, const Exprs& arguments, const StatementContext& context) {
  return bindAggregate(*findBuiltIn(name), asCallArguments(arguments), context);
}

std::string FunctionDescription::usageLine() const {
  return !usage.empty() ? usage : fmt::format("{}({}){}{}", name, parameters, summary.empty() ? "" : " - ", summary);
}

}  // namespace osmia::engine
