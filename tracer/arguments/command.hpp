#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hpcsample::cli {

struct Option {
  std::string_view names;  ///< Every spelling, space-separated: "-f -fp --process-fraction".
  std::string_view value;  ///< What help calls its value, such as "DIR". Empty for a flag.
  std::string_view help;   ///< Empty: accepted, but not listed.
  /// Gets "" for a flag. Throws BadValue, or Error.
  std::function<void(const std::string& value)> apply;
  std::vector<std::string_view> choices = {};  ///< If any, other values are refused with a hint.
  /// Read when the option is not given. A flag is set by any value but "" and "0".
  std::string_view variable = {};
};

/// A term and what it means: an example, a variable, an exit status.
struct Entry {
  std::string_view term;
  std::string_view meaning;
};

struct Section {
  std::string_view title;
  std::vector<Entry> entries;
};

/// One table gives a command its parser, its help, its man page and its shell completion.
struct Command {
  std::string_view name;                ///< "hpcsample report"
  std::string_view summary;             ///< One line, lower case, no full stop.
  std::vector<std::string_view> usage;  ///< What follows the name, one line a form.
  std::string_view description;         ///< Paragraphs, separated by '\n'.
  std::vector<Option> options;
  std::vector<Entry> examples;
  std::vector<Section> sections = {};
  bool operand_ends_options = false;

  void add(const std::vector<Option>& more) {
    options.insert(options.end(), more.begin(), more.end());
  }
};

/// Applies the options in `arguments` (`-o X`, `-oX`, `--output X`, `--output=X`), then the
/// variables of those not given, and returns the operands. Returns nothing after printing what
/// `--help`, `--help=man` or `--help=words` asks for: the caller then exits with 0. Throws Error.
std::optional<std::vector<std::string>> parse_arguments(const Command& command,
                                                        std::span<const std::string> arguments);

}  // namespace hpcsample::cli
