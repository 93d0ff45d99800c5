#include "test/e2e/mpi/cluster.hpp"

#include <sys/prctl.h>

#include <csignal>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"

namespace hpcsample::test {

Cluster::Cluster()
    : launch_{.environment = {"HOST_SOCKETS=" + sockets_.path()},
              .before_exec = [] { prctl(PR_SET_PDEATHSIG, SIGKILL); }},
      hosts_({HPCSAMPLE_SOURCE_DIR "/test/e2e/mpi/two-hosts", remote_shell()}, launch_) {
  await("two hosts", [&] {
    if (!hosts_.err().empty()) throw Error("make hosts of namespaces", hosts_.err());
    return occurrences(hosts_.out(), "is up") == 2;
  });
}

Command Cluster::on_first_host(const std::string& prelude, const Command& command) const {
  Command words = {remote_shell(), "nodea", prelude, "cd", shell_quoted(folder_.path()), "&& exec"};
  for (const std::string& word : command) words.push_back(shell_quoted(word));
  return words;
}

Result Cluster::run(const Command& command) const {
  return Child(on_first_host("", command), launch_).wait();
}

std::unique_ptr<Child> Cluster::start(const Command& command) const {
  return std::make_unique<Child>(on_first_host("echo pid $$;", command), launch_);
}

std::set<int> ranks_in(const std::string& directory, const std::string& program) {
  std::set<int> ranks;
  for (const std::string& path : files_in(directory, ".hpcrun")) {
    const std::string name(base_name(path));
    if (name.starts_with(program + "-")) ranks.insert(std::stoi(name.substr(program.size() + 1)));
  }
  return ranks;
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace hpcsample::test
