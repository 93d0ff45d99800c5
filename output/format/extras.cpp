#include "output/format/extras.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "fnbounds/base/text.hpp"
#include "output/format/bytes.hpp"
#include "output/format/checksum.hpp"
#include "output/format/node_index.hpp"
#include "output/format/tables.hpp"

namespace hpcsample::output {
namespace {

constexpr int kExtrasVersion = 1;
/// How the pair's value begins, before and after the checksum is filled in.
constexpr std::string_view kBlankCheck = "version 1;check 00000000;";
constexpr std::size_t kCheckDigits = 8;
constexpr std::size_t kCheckOffset = kBlankCheck.size() - 1 - kCheckDigits;

std::string check_digits(std::uint32_t sum) {
  std::string digits(kCheckDigits, '0');
  for (auto digit = digits.rbegin(); sum != 0; sum >>= 4) *digit++ = "0123456789abcdef"[sum & 15];
  return digits;
}

void append_word(std::string& out, std::string_view text) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  out += text.empty() ? " %" : " ";
  for (const unsigned char byte : text) {
    if (byte <= ' ' || byte >= 0x7F || byte == '%' || byte == ';') {
      out += {'%', kDigits[byte >> 4], kDigits[byte & 15]};
    } else {
      out += static_cast<char>(byte);
    }
  }
}

template <typename Number>
requires std::is_arithmetic_v<Number>
void append_word(std::string& out, Number number) {
  std::array<char, 32> text{' '};
  out.append(text.data(), std::to_chars(text.data() + 1, text.data() + text.size(), number).ptr);
}

template <typename... Words>
void append_entry(std::string& out, std::string_view key, const Words&... words) {
  out += key;
  (append_word(out, words), ...);
  out += ';';
}

/// The words of one entry, taken in order.
class EntryWords {
 public:
  explicit EntryWords(std::string_view entry) : rest_(entry) {}

  std::string_view next() {
    const std::string_view word = rest_.substr(0, rest_.find(' '));
    rest_.remove_prefix(std::min(word.size() + 1, rest_.size()));
    return word;
  }

  template <typename... Fields>
  void read(Fields&... fields) {
    (read_one(fields), ...);
  }

 private:
  [[noreturn]] static void fail() { throw Malformed("its hpcsample header pair is damaged"); }

  void read_one(std::string& text) {
    const std::string_view word = next();
    text.clear();
    for (std::size_t at = 0; at < word.size() && word != "%"; ++at) {
      if (word[at] != '%') {
        text += word[at];
        continue;
      }
      const auto byte = parse_integer<std::uint8_t>(word.substr(at + 1, 2), 16);
      if (!byte) fail();
      text += static_cast<char>(*byte);
      at += 2;
    }
  }

  void read_one(bool& flag) { flag = next() != "0"; }

  void read_one(std::chrono::nanoseconds& time) {
    std::int64_t count = 0;
    read_one(count);
    if (count < 0) fail();
    time = std::chrono::nanoseconds(count);
  }

  template <typename Number>
  void read_one(Number& number) {
    const std::string_view word = next();
    const char* last = word.data() + word.size();
    const auto [end, error] = std::from_chars(word.data(), last, number);
    if (error != std::errc{} || end != last) fail();
    if constexpr (std::is_floating_point_v<Number>) {
      if (!(number >= 0 && number <= kMaxValue)) fail();
    }
  }

  std::string_view rest_;
};

void decode_walk_end(EntryWords& words, SamplingStatistics& statistics) {
  std::string name;
  std::uint64_t count = 0;
  words.read(name, count);
  const auto* known = std::find(kWalkEndNames.begin(), kWalkEndNames.end(), name);
  // A reason from a later release still must not count as whole.
  statistics.samples_by_end[known != kWalkEndNames.end() ? known - kWalkEndNames.begin()
                                                         : raw(WalkEnd::kNoRule)] += count;
}

template <typename Item>
Item& numbered(EntryWords& words, std::vector<Item>& items) {
  std::size_t index = 0;
  words.read(index);
  if (index >= items.size()) throw Malformed("its hpcsample header pair does not fit its tables");
  return items[index];
}

void decode_entry(std::string_view key, EntryWords& words, Profile& profile) {
  ProfileExtras& extras = *profile.extras;
  SamplingStatistics& counts = extras.statistics;
  if (key == "host") {
    words.read(extras.host_name);
  } else if (key == "argument") {
    words.read(extras.arguments.emplace_back());
  } else if (key == "process") {
    words.read(extras.parent_pid, extras.generation, extras.start_time, extras.end_time,
               extras.complete);
  } else if (key == "rank") {
    words.read(profile.rank.emplace());
  } else if (key == "threads") {
    words.read(extras.tid, counts.threads);
  } else if (key == "cost") {
    words.read(counts.polls, counts.held, counts.covered);
  } else if (key == "long-slice") {
    words.read(counts.long_slice_cpu, counts.long_slice_kernel);
  } else if (key == "samples") {
    words.read(counts.frames, counts.scanned, counts.lost);
  } else if (key == "trace") {
    words.read(extras.trace.bytes, extras.trace.checksum);
  } else if (key == "walks") {
    decode_walk_end(words, counts);
  } else if (key == "metric") {
    Metric& metric = numbered(words, profile.metrics);
    words.read(metric.requested_hertz, metric.samples, metric.quantum);
  } else if (key == "module") {
    ModuleEntry& module = numbered(words, profile.modules);
    words.read(module.build_id, module.size, module.modified, module.saved_as);
  } else if (key == "slices") {
    profile.history.slices.emplace_back(words.next());
  } else if (key == "usage") {
    profile.history.usage = words.next();
  } else if (key == "wait") {
    NodeWait& wait = profile.waits.emplace_back();
    words.read(wait.node, wait.call, wait.seconds);
  }
}

/// Waits are stored by node id.
void index_waits(Profile& profile) {
  if (profile.waits.empty()) return;
  const NodeIndex index(profile.nodes);
  for (NodeWait& wait : profile.waits) {
    const auto node = index.find(wait.node);
    if (!node) throw Malformed("its hpcsample header pair names a node that is not in its tree");
    wait.node = *node;
  }
}

}  // namespace

std::string encode_waits(const Profile& profile) {
  std::string out;
  for (const NodeWait& wait : profile.waits) {
    append_entry(out, "wait", profile.nodes[wait.node].id, wait.call, wait.seconds);
  }
  for (const std::string& word : profile.history.slices) append_entry(out, "slices", word);
  return out;
}

std::string encode_extras(const Profile& profile, std::string_view waits) {
  const ProfileExtras& extras = *profile.extras;
  const SamplingStatistics& counts = extras.statistics;
  std::string out(kBlankCheck);
  append_entry(out, "host", extras.host_name);
  for (const std::string& argument : extras.arguments) append_entry(out, "argument", argument);
  append_entry(out, "process", extras.parent_pid, extras.generation, extras.start_time,
               extras.end_time, extras.complete ? 1 : 0);
  if (profile.rank) append_entry(out, "rank", *profile.rank);
  append_entry(out, "threads", extras.tid, counts.threads);
  append_entry(out, "cost", counts.polls, counts.held.count(), counts.covered.count());
  if (counts.long_slice_cpu.count() > 0) {
    append_entry(out, "long-slice", counts.long_slice_cpu.count(),
                 counts.long_slice_kernel.count());
  }
  append_entry(out, "samples", counts.frames, counts.scanned, counts.lost);
  if (extras.trace.bytes > 0) append_entry(out, "trace", extras.trace.bytes, extras.trace.checksum);
  for (std::size_t end = 0; end < kWalkEndNames.size(); ++end) {
    if (counts.samples_by_end[end] == 0) continue;
    append_entry(out, "walks", kWalkEndNames[end], counts.samples_by_end[end]);
  }
  for (std::size_t index = 0; index < profile.metrics.size(); ++index) {
    const Metric& metric = profile.metrics[index];
    append_entry(out, "metric", index, metric.requested_hertz, metric.samples, metric.quantum);
  }
  for (std::size_t index = 0; index < profile.modules.size(); ++index) {
    const ModuleEntry& module = profile.modules[index];
    append_entry(out, "module", index, module.build_id, module.size, module.modified,
                 module.saved_as);
  }
  if (!profile.history.usage.empty()) append_entry(out, "usage", profile.history.usage);
  return out.append(waits);
}

bool has_check(std::string_view text) {
  return text.starts_with(kBlankCheck.substr(0, kCheckOffset));
}

void fill_in_check(std::string& file_start, std::uint32_t sum) {
  // By the pairs' lengths, since a program's name may be any text.
  ByteReader in(file_start, "header");
  Profile ignored;
  const std::size_t pair = read_header(in, ignored).data() - file_start.data();
  file_start.replace(pair + kCheckOffset, kCheckDigits, check_digits(sum));
}

void verify_check(std::string_view file, std::string_view text) {
  // Files from before the check have the host second. Later versions have to keep the check there.
  if (text.empty() || text.starts_with("version 1;host ")) return;
  if (text.size() >= kBlankCheck.size()) {
    const std::size_t digits = text.data() - file.data() + kCheckOffset;
    std::uint32_t sum = checksum(file.substr(0, digits));
    sum = checksum(check_digits(0), sum);
    sum = checksum(file.substr(digits + kCheckDigits), sum);
    if (check_digits(sum) == file.substr(digits, kCheckDigits)) return;
  }
  throw Malformed("it is damaged: its content does not match its checksum");
}

void decode_extras(std::string_view text, Profile& profile) {
  if (!text.starts_with("version " + std::to_string(kExtrasVersion) + ";")) return;
  profile.extras.emplace();
  profile.rank.reset();
  for (const std::string_view entry : split(text, ';')) {
    EntryWords words(entry);
    decode_entry(words.next(), words, profile);
  }
  if (profile.rank < 0) profile.rank.reset();
  index_waits(profile);
}

}  // namespace hpcsample::output
