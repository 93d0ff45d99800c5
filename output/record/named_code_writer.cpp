#include "output/record/named_code_writer.hpp"

#include "output/names/named_code_file.hpp"

namespace hpcsample::output {

void NamedCodeWriter::write(std::span<const std::shared_ptr<const RecordedModule>> modules,
                            FileStore& store) {
  for (const auto& module : modules) {
    if (!module || !module->description.named) continue;
    const fnbounds::NamedCode& code = *module->description.named;
    std::size_t& written = lines_written_[module->description.id];
    const std::size_t lines = code.line_count();
    if (lines == written) continue;
    store.put(named_code_file(module->entry), encode_named_code(code, module->entry));
    written = lines;
  }
}

}  // namespace hpcsample::output
