#include "fnbounds/names/gpu_binary.hpp"

#include <fcntl.h>
#include <gelf.h>

#include <cerrno>
#include <memory>
#include <vector>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/base/text.hpp"
#include "fnbounds/elf_file.hpp"
#include "fnbounds/names/symbol_lists.hpp"

namespace hpcsample::fnbounds {

GpuBinary read_gpu_binary(const std::string& path) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) throw Error::from_errno("read " + printable(path), errno);
  initialise_libelf();
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.get(), ELF_C_READ, nullptr),
                                                elf_end);
  if (elf_kind(elf.get()) != ELF_K_ELF) {
    throw Error("read " + printable(path), "it is not an ELF file");
  }
  GpuBinary binary;
  std::vector<Function> functions;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr table;
    if (gelf_getshdr(section, &table) == nullptr ||
        (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM)) {
      continue;
    }
    Elf_Data* const symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
      GElf_Shdr home;
      const char* name = elf_strptr(elf.get(), table.sh_link, symbol.st_name);
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
          name == nullptr ||
          gelf_getshdr(elf_getscn(elf.get(), symbol.st_shndx), &home) == nullptr) {
        continue;
      }
      // hpcrun places a section that has no address at its offset in the file.
      if (home.sh_addr == 0) binary.is_linked = false;
      const std::uint64_t start = symbol.st_value + (home.sh_addr == 0 ? home.sh_offset : 0);
      functions.push_back({LinkAddr{start}, LinkAddr{start + symbol.st_size}, name});
    }
  }
  binary.functions = disjoint_table(functions);
  return binary;
}

}  // namespace hpcsample::fnbounds
