// `hpcsample report` on the ranks of an MPI job. This is the only code that links MPI, and it is
// built once for each implementation.

#include <mpi.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include "output/pack/peers.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/cli_report/commands.hpp"
#include "tracer/cli_report/mpi_handover.hpp"
#include "tracer/mpi/environment.hpp"

namespace hpcsample::tracer {
namespace {

constexpr int kReportFailure = 125;

/// MPI counts in int.
template <typename Transfer>
void in_chunks(std::string& bytes, const Transfer& transfer) {
  constexpr std::size_t kChunk = 1 << 30;
  for (std::size_t at = 0; at < bytes.size(); at += kChunk) {
    transfer(&bytes[at], static_cast<int>(std::min(kChunk, bytes.size() - at)));
  }
}

/// One thread a rank: the launcher has given out the cores. MPI's errors end the job.
class MpiPeers final : public output::Peers {
 public:
  MpiPeers() : Peers(1) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  [[nodiscard]] std::size_t rank() const override { return rank_; }
  [[nodiscard]] std::size_t size() const override { return size_; }

  std::vector<std::string> exchange(std::string bytes) override {
    std::vector<std::uint64_t> sizes(size_);
    const std::uint64_t own = bytes.size();
    MPI_Allgather(&own, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
    std::vector<std::string> all(size_);
    all[rank_] = std::move(bytes);
    for (int peer = 0; peer < size_; ++peer) {
      all[peer].resize(sizes[peer]);
      in_chunks(all[peer], [&](char* data, int count) {
        MPI_Bcast(data, count, MPI_BYTE, peer, MPI_COMM_WORLD);
      });
    }
    return all;
  }

  std::string pass(std::size_t from, std::size_t to, std::string bytes) override {
    const auto transfer = [&](void* data, int count) {
      if (from == rank()) {
        MPI_Send(data, count, MPI_BYTE, static_cast<int>(to), 0, MPI_COMM_WORLD);
      } else {
        MPI_Recv(data, count, MPI_BYTE, static_cast<int>(from), 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
      }
    };
    std::uint64_t size = bytes.size();
    transfer(&size, sizeof size);
    bytes.resize(size);
    in_chunks(bytes, transfer);
    return from == rank() ? std::string() : std::move(bytes);
  }

 private:
  int rank_ = 0;
  int size_ = 1;
};

int report_on_ranks(const std::vector<std::string>& arguments) {
  MpiPeers peers;
  try {
    // A library that does not speak the launcher's protocol makes each rank a job of its own.
    const mpi::Environment environment = mpi::Environment::own();
    if (peers.size() > 1 || (environment.rank() == 0 && environment.world_size() <= 1)) {
      return run_report_on(peers, arguments);
    }
    output::Peers alone;
    const ReportRole role =
        work_without_mpi("hpcsample was built with another MPI than this launcher's");
    return role == ReportRole::kIdle ? 0 : run_report_on(alone, arguments);
  } catch (const output::SharedFailure& failure) {
    // Launchers kill the other ranks when one fails, so only the one that explains does.
    if (peers.rank() != 0) return 0;
    cli::say(failure.what());
  } catch (const std::exception& error) {
    cli::say(error.what());
    if (peers.size() > 1) MPI_Abort(MPI_COMM_WORLD, kReportFailure);
  }
  return kReportFailure;
}

}  // namespace
}  // namespace hpcsample::tracer

int main(int argc, char** argv) {
  using namespace hpcsample;
  const std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  if (arguments == std::vector<std::string>{tracer::kCheckMpiProgram}) return 0;
  if (arguments.empty() || arguments.front() != "report") {
    cli::say("this program is started by `mpiexec hpcsample report`, and is not for use by hand");
    return tracer::kReportFailure;
  }
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  const int status = tracer::report_on_ranks({arguments.begin() + 1, arguments.end()});
  MPI_Finalize();
  return status;
}
