#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// What a run did not measure or did not save, and why. docs/formats.md describes the file.
namespace hpcsample::output {

enum class LossCause : std::uint8_t {
  kSamplesDropped,
  kTraceDropped,
  kProcessesDropped,
  kNotWritten,
  kNamesNotSaved,
  kUntraced,
  kLeftRunning,
  kRealTimePriority,
  kLowRate,
  kCounters,
  kUnreadableList,  ///< Only a reader finds this one.
};
inline constexpr std::size_t kLossCauses = 11;
inline constexpr std::size_t kMostLossDetails = 3;
inline constexpr std::string_view kLossesSuffix = ".losses";

/// All losses that have one cause.
struct Loss {
  std::string cause;                 ///< A loss_key(), or a key of a later release.
  std::uint64_t count = 0;           ///< How often it happened.
  std::vector<std::string> details;  ///< The first few different ones: programs, or errors.

  /// Keeps it as one printable line, unless it is known or there are enough.
  void add_detail(std::string_view detail);
  /// What is missing, why, and what to do about it.
  [[nodiscard]] std::string text() const;

  friend bool operator==(const Loss&, const Loss&) = default;
};

/// "left_running"
std::string_view loss_key(LossCause cause);

/// Adds `loss` to the entry with the same cause, or else at the end.
void add_loss(std::vector<Loss>& sum, const Loss& loss);

std::string encode_losses(std::span<const Loss> losses);

/// The sum over all samplers that wrote to these measurement directories.
std::vector<Loss> read_losses(const std::vector<std::string>& directories);

}  // namespace hpcsample::output
