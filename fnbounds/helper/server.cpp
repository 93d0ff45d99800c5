#include "fnbounds/helper/server.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <limits>

#include "fnbounds/base/bytes.hpp"
#include "fnbounds/base/error.hpp"
#include "fnbounds/base/file.hpp"
#include "fnbounds/names/debug_files.hpp"
#include "fnbounds/protocol.hpp"

namespace hpcsample::fnbounds {
namespace {

/// Empty when the tracer has gone.
UniqueFd receive_request(int socket, Request& request) {
  iovec data{&request, sizeof request};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  const ssize_t count = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_WAITALL));
  const cmsghdr* attached = CMSG_FIRSTHDR(&message);
  if (count != sizeof request || attached == nullptr || attached->cmsg_type != SCM_RIGHTS) {
    return {};
  }
  int fd = -1;
  std::memcpy(&fd, CMSG_DATA(attached), sizeof fd);
  return UniqueFd(fd);
}

bool send_reply(int socket, std::uint32_t kind, std::string_view body) {
  std::string header;
  append(header, ReplyHeader{kind, static_cast<std::uint32_t>(body.size())});
  return write_all(socket, header) && write_all(socket, body);
}

bool answer(int socket, int module, const Request& request) {
  try {
    ElfFile file = ElfFile::from_descriptor(module, "it");
    file.set_applied_bias(request.applied_bias);
    const std::string path = read_link("/proc/self/fd/" + std::to_string(module)).value_or("");
    const std::string body = encode(analyse_with_debug_file(file, path));
    if (body.size() > std::numeric_limits<std::uint32_t>::max()) {
      throw Error("read it", "its names and unwind tables take more than 4 GB");
    }
    return send_reply(socket, ReplyHeader::kAnalysis, body);
  } catch (const std::exception& error) {
    return send_reply(socket, ReplyHeader::kRefusal, error.what());
  }
}

}  // namespace

Analysis analyse_with_debug_file(const ElfFile& file, const std::string& path,
                                 AnalysisOptions options) {
  const auto debug_file = find_debug_file(file.build_id(), &file, path);
  if (debug_file) options.debug_file = &debug_file->elf;
  return analyse(file, options);
}

void serve(int socket) {
  if (!write_all(socket, std::string(kGreetingPrefix).append(kProtocolVersion) + '\n')) return;
  Request request;
  while (const UniqueFd module = receive_request(socket, request)) {
    if (!answer(socket, module.get(), request)) return;
  }
}

}  // namespace hpcsample::fnbounds
