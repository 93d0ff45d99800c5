#include "output/loops/structure_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "fnbounds/base/text.hpp"
#include "output/names/xml_text.hpp"

namespace hpcsample::output {
namespace {

std::string xml_range(LinkAddr address) {
  return fmt::format("[{:#x}-{:#x})", raw(address), raw(address) + 1);
}

/// An element's name and attributes.
using Tag = std::string;

/// The elements from a function down to the statement at one address.
class ScopePath {
 public:
  ScopePath(std::string unknown_file, const std::vector<SourceFrame>& frames)
      : unknown_file_(std::move(unknown_file)), frames_(frames) {}

  [[nodiscard]] std::string file_of(const SourceFrame& frame) const {
    return frame.file.empty() ? unknown_file_ : xml_text(frame.file);
  }

  /// It goes below the inlined calls that its own place shares with the address.
  void add_loop(const fnbounds::MachineLoop& loop, const std::vector<SourceFrame>& place) {
    while (level_ + 1 < std::min(place.size(), frames_.size()) &&
           place[level_].line == frames_[level_].line &&
           place[level_ + 1].function == frames_[level_ + 1].function) {
      add_inlined_call();
    }
    file_ = file_of(place.back());
    tags_.push_back(fmt::format(R"(L l="{}" f="{}" v="{{{}}}")", place.back().line, file_,
                                xml_range(loop.header)));
  }

  /// `function_file` is that of the enclosing `F`.
  std::vector<Tag> finish(const std::string& function_file) {
    while (level_ + 1 < frames_.size()) add_inlined_call();
    const SourceFrame& frame = frames_.back();
    // A statement has no file of its own.
    if (file_of(frame) != (file_.empty() ? function_file : file_)) {
      tags_.push_back(fmt::format(R"(A l="0" f="{}" n="" v="{{}}")", function_file));
      tags_.push_back(fmt::format(R"(A l="0" f="{}" n="&lt;inline&gt;" v="{{}}")", file_of(frame)));
    }
    tags_.push_back(fmt::format(R"(S l="{}")", frame.line));
    return std::move(tags_);
  }

 private:
  /// A pair: the place of the call, then the function that was called.
  void add_inlined_call() {
    const SourceFrame& caller = frames_[level_];
    const SourceFrame& callee = frames_[++level_];
    file_ = file_of(callee);
    tags_.push_back(fmt::format(R"(A l="{}" f="{}" n="" v="{{}}")", caller.line, file_of(caller)));
    tags_.push_back(
        fmt::format(R"(A l="0" f="{}" n="{}" v="{{}}")", file_, xml_text(callee.function)));
  }

  std::string unknown_file_;
  const std::vector<SourceFrame>& frames_;
  std::size_t level_ = 0;
  std::string file_;  ///< That the elements so far have set.
  std::vector<Tag> tags_;
};

struct Procedure {
  LinkAddr first{};  ///< hpcprof wants an address that no other procedure has.
  std::string file;
  std::uint32_t line = 0;
  std::map<std::vector<Tag>, std::string> statements;  ///< Their ranges.
};

class ElementWriter {
 public:
  explicit ElementWriter(std::ostream& out) : out_(out) {}

  /// Closes and opens elements until those of `path` are the open ones.
  void move_to(std::span<const Tag> path) {
    const std::size_t shared =
        std::mismatch(open_.begin(), open_.end(), path.begin(), path.end()).first - open_.begin();
    for (; open_.size() > shared; open_.pop_back()) {
      out_ << "</" << open_.back().substr(0, open_.back().find(' ')) << ">\n";
    }
    for (const Tag& tag : path.subspan(shared)) {
      write(tag, ">\n");
      open_.push_back(tag);
    }
  }
  void write(const Tag& tag, std::string_view ending) {
    out_ << '<' << tag << " i=\"" << ++count_ << '"' << ending;
  }

 private:
  std::ostream& out_;
  std::vector<Tag> open_;
  std::size_t count_ = 0;
};

}  // namespace

void write_module_structure(const SampledModule& module, NameResolver& resolver, LoopSource& loops,
                            std::ostream& out) {
  ModuleNames& names = resolver.module(module.directory, module.entry);
  LoopSource::Module& code = loops.module(module.directory, module.entry);
  const std::string unknown_file = "[" + xml_text(base_name(module.entry.path)) + "]";
  std::map<std::tuple<std::string_view, std::string_view, std::uint32_t>, Procedure> procedures;
  for (const LinkAddr address : module.addresses) {
    const std::vector<SourceFrame>& frames = names.resolve(address).frames;
    ScopePath path(unknown_file, frames);
    if (const fnbounds::FunctionLoops* found = loops.around(code, address)) {
      std::vector<const fnbounds::MachineLoop*> nest;
      for (auto at = found->loop_at(address); at != fnbounds::kNoLoop; at = nest.back()->parent) {
        nest.push_back(&found->loops[at]);
      }
      for (; !nest.empty(); nest.pop_back()) {
        path.add_loop(*nest.back(), locate_loop(*nest.back(), names).frames);
      }
    }
    const SourceFrame& real = frames.front();
    Procedure& procedure = procedures
                               .try_emplace({real.function, real.defined_in, real.defined_at},
                                            Procedure{address, path.file_of(real), real.line})
                               .first->second;
    if (real.line != 0) procedure.line = std::min(procedure.line, real.line);
    std::string& ranges = procedure.statements[path.finish(procedure.file)];
    ranges += (ranges.empty() ? "" : " ") + xml_range(address);
  }

  ElementWriter writer(out);
  const Tag module_tag = fmt::format(R"(LM n="{}" v="{{}}")", xml_text(module.entry.path));
  writer.move_to({&module_tag, 1});
  for (const auto& [identity, procedure] : procedures) {
    for (const auto& [scopes, ranges] : procedure.statements) {
      std::vector<Tag> path = {
          module_tag, fmt::format(R"(F n="{}")", procedure.file),
          fmt::format(R"(P n="{}" l="{}" v="{{{}}}")", xml_text(std::get<0>(identity)),
                      procedure.line, xml_range(procedure.first))};
      path.insert(path.end(), scopes.begin(), scopes.end() - 1);
      writer.move_to(path);
      writer.write(fmt::format(R"({} v="{{{}}}")", scopes.back(), ranges), "/>\n");
    }
  }
  writer.move_to({});
}

}  // namespace hpcsample::output
