#include "functions/expression/frame.h"

#include "core/base/check.h"
#include "core/vector/reshape.h"

namespace osmia::engine {

VectorPtr Frame::find(const EvalNode& node) {
  if (const auto found = known_.find(&node); found != known_.end()) return found->second;
  VectorPtr value;
  if (parent_ != nullptr) {
    if (const VectorPtr whole = parent_->find(node)) value = take(whole, rows_);
  } else if (node.inputIndex) {
    value = (*fetch_)(*node.inputIndex);
    OSMIA_DCHECK(value->type() == node.expr->type());
    OSMIA_DCHECK(value->isValid());
  }
  if (value) remember(node, value);
  return value;
}

}  // namespace osmia::engine
