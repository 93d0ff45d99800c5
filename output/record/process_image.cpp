#include "output/record/process_image.hpp"

#include <utility>

namespace hpcsample::output {
namespace {

constexpr std::size_t kMaxPendingLogBytes = 1 << 20;

class ImageRecorder final : public ProcessRecorder,
                            public std::enable_shared_from_this<ImageRecorder> {
 public:
  explicit ImageRecorder(std::shared_ptr<ProcessImage> image) : image_(std::move(image)) {}
  ~ImageRecorder() override { image_->end(); }

  std::unique_ptr<ThreadRecorder> begin_thread(const ThreadInfo& thread) override;
  void add_usage(const ProcessUsage& usage) override { image_->add_usage(usage); }
  void log(const std::string& line) override { image_->log(line); }
  [[nodiscard]] ProcessImage& image() const { return *image_; }

 private:
  std::shared_ptr<ProcessImage> image_;
};

class ThreadLife {
 public:
  ThreadLife(std::shared_ptr<ImageRecorder> process, ThreadProfile& profile)
      : process_(std::move(process)), profile_(profile) {}
  ThreadLife(const ThreadLife&) = delete;
  ~ThreadLife() { process_->image().end_thread(profile_); }

  [[nodiscard]] ThreadProfile& profile() const { return profile_; }

 private:
  std::shared_ptr<ImageRecorder> process_;
  ThreadProfile& profile_;
};

class ProfileRecorder final : public ThreadRecorder {
 public:
  explicit ProfileRecorder(std::shared_ptr<ThreadLife> life)
      : life_(std::move(life)), profile_(life_->profile()) {}

  void add(const Sample& sample) override { profile_.add(sample); }
  void add_unsampled(std::span<const MetricValue> values, TimeSpan span) override {
    profile_.add_unsampled(values, span);
  }
  void add_cost(std::chrono::nanoseconds held, std::chrono::nanoseconds covered,
                std::uint64_t polls) override {
    profile_.add_cost(held, covered, polls);
  }
  void add_schedule(std::chrono::nanoseconds without_cpu, std::uint64_t switches,
                    TimeSpan span) override {
    profile_.add_schedule(without_cpu, switches, span);
  }
  void add_long_slice_time(std::chrono::nanoseconds cpu, std::chrono::nanoseconds kernel) override {
    profile_.add_long_slice_time(cpu, kernel);
  }
  void add_lost(std::uint64_t samples) override { profile_.add_lost(samples); }
  void mark_multiplexed(std::size_t metric) override { profile_.mark_multiplexed(metric); }
  std::unique_ptr<ThreadRecorder> share() override {
    return std::make_unique<ProfileRecorder>(life_);
  }

 private:
  std::shared_ptr<ThreadLife> life_;
  ThreadProfile& profile_;
};

std::unique_ptr<ThreadRecorder> ImageRecorder::begin_thread(const ThreadInfo& thread) {
  return std::make_unique<ProfileRecorder>(
      std::make_shared<ThreadLife>(shared_from_this(), image_->begin_thread(thread)));
}

}  // namespace

ProcessImage::ProcessImage(std::shared_ptr<RunState> run, ProcessInfo info)
    : run_(std::move(run)), info_(std::move(info)) {}

std::shared_ptr<ProcessRecorder> ProcessImage::recorder_for(std::shared_ptr<ProcessImage> image) {
  return std::make_shared<ImageRecorder>(std::move(image));
}

std::vector<ThreadProfile*> ProcessImage::profiles() {
  const std::lock_guard lock(mutex_);
  std::vector<ThreadProfile*> all;
  all.reserve(profiles_.size());
  for (ThreadProfile& profile : profiles_) all.push_back(&profile);
  return all;
}

std::string ProcessImage::take_log() {
  const std::lock_guard lock(mutex_);
  return std::exchange(log_, {});
}

ThreadProfile& ProcessImage::profile_for(const ThreadInfo& thread) {
  if (thread.is_main) {
    if (main_ == nullptr) main_ = &profiles_.emplace_back(*run_, 0, run_start_);
    return *main_;
  }
  if (vacant_.empty()) return profiles_.emplace_back(*run_, next_number_++, run_start_);
  return *vacant_.extract(vacant_.begin()).mapped();
}

ThreadProfile& ProcessImage::begin_thread(const ThreadInfo& thread) {
  const std::lock_guard lock(mutex_);
  ThreadProfile& profile = profile_for(thread);
  profile.begin_thread(thread);
  return profile;
}

void ProcessImage::end_thread(ThreadProfile& profile) {
  profile.end_thread();
  const std::lock_guard lock(mutex_);
  if (run_->settings.merge_threads && &profile != main_)
    vacant_.emplace(profile.number(), &profile);
}

void ProcessImage::add_usage(const ProcessUsage& usage) {
  const std::lock_guard lock(mutex_);
  if (profiles_.empty()) {
    early_usage_ = usage;
    return;
  }
  if (usage_keeper_ == nullptr) {
    usage_keeper_ = main_ != nullptr ? main_ : &profiles_.front();
    if (early_usage_) usage_keeper_->add_usage(*early_usage_);
  }
  usage_keeper_->add_usage(usage);
}

void ProcessImage::log(const std::string& line) {
  const std::lock_guard lock(mutex_);
  if (log_.size() < kMaxPendingLogBytes) {
    log_ += "[" + std::to_string(info_.pid) + ", 0]: " + line + "\n";
  }
}

void ProcessImage::end() {
  end_time_ = epoch_nanoseconds();
  run_->request(&Requests::images);
}

}  // namespace hpcsample::output
