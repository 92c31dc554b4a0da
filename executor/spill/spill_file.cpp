#include "executor/spill/spill_file.h"

#include "core/base/bytes.h"

namespace osmia::engine {
namespace {

void writeVector(ByteWriter& out, const Vector& vector) {
  out.writeVarint(vector.size());
  out.write(vector.mayHaveNulls());
  if (vector.mayHaveNulls()) out.writeBytes(vector.nulls(), vector.size());
  if (vector.type().physical() == PhysicalType::String) {
    for (const StringRef& text : std::span(vector.values<StringRef>(), vector.size())) out.writeString(text.view());
  } else {
    out.writeBytes(vector.values<char>(), vector.size() * vector.type().width());
  }
  for (const VectorPtr& child : vector.children()) writeVector(out, *child);
}

VectorPtr readVector(ByteReader& in, const Type& type, const Buffer& block) {
  const size_t size = in.readVarint();
  auto vector = Vector::flat(type, size);
  if (in.read<bool>()) vector->setNulls(Buffer::copyOf(in.readBytes(size)));
  if (type.physical() == PhysicalType::String) {
    for (StringRef& text : std::span(vector->mutableValues<StringRef>(), size)) text = StringRef(in.readString());
    vector->keepAlive(block.owner());
  } else {
    in.readBytes(size * type.width()).copy(vector->mutableValues<char>(), size * type.width());
  }
  std::vector<VectorPtr> children;
  for (const Field& field : type.fields()) children.push_back(readVector(in, field.type, block));
  vector->setChildren(std::move(children));
  return vector;
}

}  // namespace

SpillFile::Extent SpillFile::write(const Batch& batch) {
  context_.checkCancelled();
  std::string bytes;
  ByteWriter out(bytes);
  out.writeVarint(batch.rowCount);
  for (const VectorPtr& column : batch.columns) writeVector(out, *column);
  if (account_ != nullptr) account_->spilledBytes += bytes.size();

  for (Stripe& stripe : stripes_) {
    if (const std::unique_lock lock(stripe.mutex, std::try_to_lock); lock) return append(stripe, bytes);
  }
  Stripe& anyStripe = stripes_[overflows_++ % stripes_.size()];
  const std::lock_guard lock(anyStripe.mutex);
  return append(anyStripe, bytes);
}

SpillFile::Extent SpillFile::append(Stripe& stripe, std::string_view bytes) const {
  if (!stripe.file) stripe.file = context_.files().createScratch();
  stripe.file->append(bytes);
  const Extent written{stripe.file.get(), stripe.size, bytes.size()};
  stripe.size += bytes.size();
  return written;
}

Batch SpillFile::read(Extent extent, const std::vector<Type>& types) const {
  context_.checkCancelled();
  const Buffer block = extent.file->read(extent.offset, extent.size);
  ByteReader in(block.view());
  Batch batch{.rowCount = in.readVarint()};
  for (const Type& type : types) batch.columns.push_back(readVector(in, type, block));
  return batch;
}

}  // namespace osmia::engine
