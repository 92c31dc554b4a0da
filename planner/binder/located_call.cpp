#include "planner/binder/located_call.h"

namespace osmia::engine {
namespace {

class LocatedKernel final : public Kernel {
 public:
  LocatedKernel(std::unique_ptr<Kernel> kernel, Span span) : kernel_(std::move(kernel)), span_(span) {}

  VectorPtr apply(const Arguments& arguments) override {
    return locatingErrorsAt(span_, [&] { return kernel_->apply(arguments); });
  }
  bool select(const Arguments& arguments, Selection& rows) override {
    return locatingErrorsAt(span_, [&] { return kernel_->select(arguments, rows); });
  }

 private:
  std::unique_ptr<Kernel> kernel_;
  Span span_;
};

}  // namespace

ExprPtr locateCall(const Expr& call, Span span) {
  BoundFunction function = call.function();
  function.makeKernel = [make = function.makeKernel, span] { return std::make_unique<LocatedKernel>(make(), span); };
  return Expr::call(std::move(function), call.type(), call.operands());
}

}  // namespace osmia::engine
