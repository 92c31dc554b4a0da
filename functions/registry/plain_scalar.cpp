#include "functions/registry/plain_scalar.h"

namespace osmia::engine {

void keepArgumentsAlive(VectorBuilder& builder, const Arguments& arguments) {
  if (builder.type().isNested()) return keepArgumentsAlive(builder.child(0), arguments);
  for (const VectorPtr& argument : arguments.vectors) builder.keepAlive(argument);
}

void addPlainScalar(FunctionRegistry& registry, FunctionDescription description, std::vector<Type> parameters,
                    const Type& result, VectorPtr (*apply)(const Arguments&, const Type&)) {
  registry.addScalar(std::move(description), {std::move(parameters)}, [result, apply](CallSite& site) {
    return site.call(result,
                     kernelOf([result, apply](const Arguments& arguments) { return apply(arguments, result); }));
  });
}

}  // namespace osmia::engine
