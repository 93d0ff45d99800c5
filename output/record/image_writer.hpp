#pragma once

#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "output/format/writer.hpp"
#include "output/names/saver.hpp"
#include "output/record/epoch_ids.hpp"
#include "output/record/hot_functions.hpp"
#include "output/record/image_files.hpp"
#include "output/record/named_code_writer.hpp"
#include "output/record/process_image.hpp"
#include "output/record/profile_builder.hpp"
#include "output/record/sampled_functions.hpp"

namespace hpcsample::output {

/// What all the writers of one run use.
struct WriterContext {
  RunState& run;
  FileStore& directory;
  const ModuleTable& modules;
  NameSaver& names;
  HotFunctions& hot_functions;
  Profile header;  ///< The facts that every profile shares.
  NamedCodeWriter named_code;
  SampledFunctions sampled_functions{};
};

/// How much of an image to write.
enum class Pass : std::uint8_t {
  kNames,       ///< Only claim its name.
  kCheckpoint,  ///< Every profile that changed.
  kFlush,       ///< The same, and free the trees.
  kFinal,
  kLastAttempt,  ///< For the images that the final pass failed to write.
};

/// Puts one process image on disk. For the writer's thread alone.
class ImageWriter {
 public:
  ImageWriter(WriterContext& context, std::shared_ptr<ProcessImage> image);

  [[nodiscard]] ProcessImage& image() const { return *image_; }
  /// Throws Error or std::bad_alloc. What was not written is then kept, within bounds, for the next
  /// call.
  void write(Pass pass);

 private:
  struct ThreadFile {
    explicit ThreadFile(const ModuleTable& modules) : builder(modules) {}

    ProfileBuilder builder;
    EpochIds epoch_ids;
    StoredTrees stored;               ///< The freed trees, which only the file has.
    std::optional<TreeData> retired;  ///< Taken from its thread, and not yet in the file.
    std::vector<TraceEntry> trace;    ///< Not yet in the file.
    std::string usage;                ///< As StoredHistory has it.
    TraceCheck appended;              ///< Of the records that are.
    std::uint64_t trace_begin = 0;
    std::uint64_t trace_end = 0;
    std::uint64_t written_changes = 0;  ///< 0 if the file is out of date.
    std::uint64_t written_moves = 0;
    std::chrono::steady_clock::time_point written_at;
    bool complete = false;

    [[nodiscard]] bool is_recent() const;
  };

  template <typename Step>
  void attempt(const Step& step);
  void write_log(Pass pass);
  void write_threads(Pass pass);
  /// Takes out of `threads` those that have only gone on waiting since their files were written.
  std::vector<OngoingWait> set_waiting_aside(std::vector<ThreadProfile*>& threads,
                                             std::vector<ThreadProfile*>& overdue) const;
  void write_waits(std::span<const OngoingWait> waits);
  void write_thread(ThreadProfile& thread, Pass pass);
  void write_tree(std::uint32_t number, const ThreadTally& tally, const TreeData& tree, bool keep);
  void write_retired(std::uint32_t number, const ThreadTally& tally);
  [[nodiscard]] Profile header_for(std::uint32_t number, const ThreadTally& tally) const;

  WriterContext& context_;
  std::shared_ptr<ProcessImage> image_;
  ImageFiles files_;
  std::map<std::uint32_t, ThreadFile> threads_;
  std::string waits_name_;  // Empty while there is no such file.
  std::exception_ptr failure_;
  std::string log_;  // Not yet written.
  std::uint64_t flushes_ = 0;
  bool summarised_ = false;
};

}  // namespace hpcsample::output
