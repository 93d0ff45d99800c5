#include "tracer/cli_report/unpacked_archive.hpp"

#include <spawn.h>
#include <sys/wait.h>

#include <array>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/helper_path.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/unpack/protocol.hpp"

namespace hpcsample::tracer {

UnpackedArchive::UnpackedArchive(const std::string& path) {
  std::string program = helper_path("hpcunpack");
  std::string operand = path;
  const std::array<char*, 3> words = {program.data(), operand.data(), nullptr};
  Pipe input = make_pipe();
  Pipe output = make_pipe();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.reading.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.writing.get(), STDOUT_FILENO);
  pid_t pid = 0;
  const int failure = posix_spawn(&pid, program.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw Error::from_errno("start " + printable(program), failure,
                            "Install all of hpcsample, or unpack the file yourself.");
  }
  unpacker_.pid = pid;
  unpacker_.input = std::move(input.writing);
  output.writing.reset();

  std::string answer;
  std::array<char, 512> part{};
  for (ssize_t count = 0; (count = read(output.reading.get(), part.data(), part.size())) > 0;) {
    answer.append(part.data(), static_cast<std::size_t>(count));
  }
  if (answer.starts_with(unpack::kUnpacked)) {
    folder_ = answer.substr(1);
  } else if (!answer.starts_with(unpack::kNoArchive)) {
    throw Error("unpack " + printable(path),
                answer.empty() ? "hpcunpack ended without an answer" : printable(answer.substr(1)),
                "Copy the file again, or unpack it yourself and name the directory.");
  }
}

UnpackedArchive::Unpacker::~Unpacker() {
  input.reset();
  if (pid != 0) waitpid(pid, nullptr, 0);
}

}  // namespace hpcsample::tracer
