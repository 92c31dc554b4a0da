#include "storage/formats/containers.h"

#include "core/base/ascii.h"

namespace osmia::engine {

void setHiveFormat(FormatSpec& spec, std::string_view serDe, std::string_view storedAs) {
  if (serDe.empty() && storedAs.empty()) return;
  const std::string container = storedAs.empty() && !spec.isSparkSource ? containerOf(spec) : toLowerAscii(storedAs);
  spec.name = serDe.empty() ? container : toLowerAscii(serDe);
  spec.isSparkSource = false;
  // As `orc` is by OrcSerde.
  const bool isImplied = spec.name.substr(spec.name.rfind('.') + 1).starts_with(container);
  if (isImplied || container == "textfile" || container == "jsonfile") {
    spec.options.erase(kContainerOption);
  } else {
    spec.options[kContainerOption] = container;
  }
}

std::string containerOf(const FormatSpec& spec) {
  if (!spec.name.ends_with("serde")) return spec.name;
  const auto option = spec.options.find(kContainerOption);
  return option == spec.options.end() ? "textfile" : toLowerAscii(trimSpaces(option->second));
}

}  // namespace osmia::engine
