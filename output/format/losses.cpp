#include "output/format/losses.hpp"

#include <algorithm>
#include <array>

#include "fnbounds/base/text.hpp"
#include "output/format/input_file.hpp"
#include "output/format/layout.hpp"

namespace hpcsample::output {
namespace {

constexpr std::string_view kLossesMagic = "hpcsample-losses 1\n";
constexpr std::size_t kLongestLossDetail = 400;
constexpr std::uint64_t kMaxLossesBytes = 1 << 20;

struct LossWords {
  std::string_view key;
  std::string_view what;
  std::string_view remedy;
};

constexpr std::string_view kFasterDisk = "Use -o DIR on a faster disk, or raise --memory-limit.";

/// Indexed by LossCause.
constexpr std::array<LossWords, kLossCauses> kLossWords = {{
    {"samples_dropped",
     "Samples were dropped, because the measurement directory did not take them in time",
     kFasterDisk},
    {"trace_dropped",
     "Parts of the timeline were dropped, because the measurement directory did not take them in "
     "time",
     "Use -o DIR on a faster disk."},
    {"processes_dropped",
     "The profiles of short processes were dropped, because the measurement directory did not take "
     "them in time",
     "Use -o DIR on a faster disk."},
    {"not_written", "Some profiles could not be written to their end", ""},
    {"names_not_saved", "Not all function names and source lines were saved", ""},
    {"untraced", "Some programs, and all that they started, ran without being profiled", ""},
    {"left_running", "Some processes were still running when the profile ended",
     "To profile them, make the command wait for them, or use --attach."},
    {"real_time_priority",
     "Samples are missing, because a thread with real-time priority kept hpcsample off its CPU",
     "Give hpcsample a CPU that the program leaves free, or a higher priority."},
    {"low_rate",
     "There are far fewer samples than the rate promises, because hpcsample was kept waiting for a "
     "CPU or was stopped",
     "Totals are right, but shares are less certain."},
    {"counters", "Some samples of the counters are missing", ""},
    {"unreadable_list", "Something was lost, but the list that says what cannot be read", ""},
}};

void add_listed_losses(const std::string& path, std::vector<Loss>& sum) {
  InputFile file(path);
  std::string bytes;
  file.read(bytes, std::min(file.size(), kMaxLossesBytes));
  if (!bytes.starts_with(kLossesMagic) || bytes == kLossesMagic || !bytes.ends_with('\n')) {
    throw unreadable(path, "it is not a list of losses of version 1");
  }
  for (const auto line : split(std::string_view(bytes).substr(kLossesMagic.size()), '\n')) {
    const std::vector<std::string_view> fields = split(line, '\t');
    const auto count = fields.size() > 1 ? parse_integer<std::uint64_t>(fields[1]) : std::nullopt;
    if (!count) throw unreadable(path, "it has a damaged line");
    add_loss(sum, {printable(fields[0]), *count, {fields.begin() + 2, fields.end()}});
  }
}

std::vector<std::string> list_loss_files(const std::string& directory) try {
  return list_stored_files(directory + '/' + layout::kOwnFolder, kLossesSuffix);
} catch (const Error&) {
  return {};  // hpcrun's directories have no such folder.
}

}  // namespace

std::string_view loss_key(LossCause cause) { return kLossWords[raw(cause)].key; }

void Loss::add_detail(std::string_view detail) {
  if (detail.empty() || details.size() >= kMostLossDetails) return;
  std::string line;
  for (std::string_view part : split(detail.substr(0, kLongestLossDetail), '\n')) {
    part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
    line += (line.empty() ? "" : ", ") + printable(part);
  }
  if (std::find(details.begin(), details.end(), line) == details.end()) details.push_back(line);
}

std::string Loss::text() const {
  const auto* words = std::find_if(kLossWords.begin(), kLossWords.end(),
                                   [&](const LossWords& known) { return known.key == cause; });
  const bool is_known = words != kLossWords.end();
  std::string sentence = is_known ? std::string(words->what) : "Something was lost (" + cause + ")";
  for (const std::string& detail : details) {
    sentence += (&detail == details.data() ? ": " : "; ") + detail;
  }
  const bool has_more = details.size() == kMostLossDetails && count > kMostLossDetails;
  sentence += has_more ? "; " + std::to_string(count) + " in all." : ".";
  if (is_known && !words->remedy.empty()) sentence.append(" ").append(words->remedy);
  return sentence;
}

void add_loss(std::vector<Loss>& sum, const Loss& loss) {
  auto same = std::find_if(sum.begin(), sum.end(),
                           [&](const Loss& other) { return other.cause == loss.cause; });
  if (same == sum.end()) same = sum.insert(same, Loss{loss.cause});
  same->count += loss.count;
  for (const std::string& detail : loss.details) same->add_detail(detail);
}

std::string encode_losses(std::span<const Loss> losses) {
  std::string bytes(kLossesMagic);
  for (const Loss& loss : losses) {
    bytes += loss.cause + '\t' + std::to_string(loss.count);
    for (const std::string& detail : loss.details) bytes += '\t' + detail;
    bytes += '\n';
  }
  return bytes;
}

std::vector<Loss> read_losses(const std::vector<std::string>& directories) {
  std::vector<Loss> sum;
  for (const std::string& directory : directories) {
    for (const std::string& path : list_loss_files(directory)) {
      try {
        add_listed_losses(path, sum);
      } catch (const Error& error) {
        add_loss(sum, {std::string(loss_key(LossCause::kUnreadableList)), 1, {error.what()}});
      }
    }
  }
  return sum;
}

}  // namespace hpcsample::output
