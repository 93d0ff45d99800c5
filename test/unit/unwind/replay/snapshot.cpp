#include "test/unit/unwind/replay/snapshot.hpp"

#include <fstream>

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/error.hpp"
#include "tracer/proc/procfs.hpp"

namespace hpcsample::test {
namespace {

constexpr std::string_view kSnapshotVersion = "hpcsample stack snapshot 1\n";

struct SnapshotHeader {
  decltype(unwind::Registers::value) registers;
  std::uint64_t stack_address;
  std::uint64_t stack_size;
};

}  // namespace

void save_stack(const Stepper& program, const std::string& path) {
  const std::uint64_t start = program.registers().sp() - unwind::kRedZone;
  const std::string stack = program.memory().copy(program.pid(), start, 1 << 20);
  std::string bytes(kSnapshotVersion);
  fnbounds::append(bytes, SnapshotHeader{program.registers().value, start, stack.size()});
  bytes += stack + read_file(tracer::proc_path(program.pid(), "maps")).value_or("");
  if (!(std::ofstream(path, std::ios::binary) << bytes)) throw Error("write " + path, "it failed");
}

SavedStack load_stack(const std::string& path) {
  const std::string bytes = read_file(path).value_or("");
  const auto header = bytes.starts_with(kSnapshotVersion)
                          ? fnbounds::load<SnapshotHeader>(bytes, kSnapshotVersion.size())
                          : std::nullopt;
  if (!header) throw Error("read " + path, "not a snapshot");
  const auto rest = fnbounds::slice(bytes, kSnapshotVersion.size() + sizeof *header);
  SavedStack saved;
  saved.registers = {header->registers, unwind::kAllRegisters};
  saved.stack.add(header->stack_address, std::string(rest.substr(0, header->stack_size)));
  saved.mappings = tracer::parse_mappings(fnbounds::slice(rest, header->stack_size));
  return saved;
}

}  // namespace hpcsample::test
