#include "storage/formats/file_signature.h"

#include "storage/formats/text/sequence_file.h"

namespace osmia::engine {

std::optional<BinaryContainer> recognizeContainer(std::string_view start, const File& file) {
  constexpr size_t kTailSize = 4;
  const auto tail = [&] {
    return file.size() < kTailSize ? "" : std::string(file.read(file.size() - kTailSize, kTailSize).view());
  };
  if (start.starts_with(kSequenceFileSignature)) return {{"SEQUENCEFILE", "a SequenceFile"}};
  if (start.starts_with("Obj\1") && start.find("avro.") != std::string_view::npos) return {{"AVRO", "an Avro file"}};
  if (start.starts_with("PAR1") && file.size() > kSignatureSize && tail() == "PAR1")
    return {{"PARQUET", "a Parquet file"}};
  // The last byte is the size of the postscript, which in text would be a line end.
  if (start.starts_with("ORC") && tail().starts_with("ORC") && !tail().ends_with('\n') && file.size() > kSignatureSize)
    return {{"ORC", "an ORC file"}};
  return std::nullopt;
}

}  // namespace osmia::engine
