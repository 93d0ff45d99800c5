#include "tracer/arguments/command.hpp"

#include <algorithm>
#include <cstdlib>

#include "fnbounds/base/error.hpp"
#include "fnbounds/base/text.hpp"
#include "tracer/arguments/help.hpp"
#include "tracer/arguments/hints.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/arguments/values.hpp"

namespace hpcsample::cli {
namespace {

struct OptionUse {
  const Option* option = nullptr;
  std::string name;
  std::optional<std::string> value;
};

const Option* option_named(const Command& command, std::string_view name) {
  for (const Option& option : command.options) {
    const auto names = split(option.names, ' ');
    if (std::find(names.begin(), names.end(), name) != names.end()) return &option;
  }
  return nullptr;
}

Error unknown_option(const Command& command, const std::string& name) {
  std::vector<std::string_view> known = {"--help"};
  for (const Option& option : command.options) {
    for (const std::string_view spelling : split(option.names, ' ')) {
      if (spelling.size() > 2) known.push_back(spelling);
    }
  }
  const std::string hint = did_you_mean(name, known);
  return {"use " + printable(name), "there is no such option",
          hint + (hint.empty() ? "'" : " '") + std::string(command.name) +
              " --help' lists the options."};
}

OptionUse identify_option(const Command& command, const std::string& word) {
  const std::size_t equals = word.find('=');
  const std::string name = word.substr(0, equals);
  if (const Option* option = option_named(command, name)) {
    if (equals == std::string::npos) return {option, name, std::nullopt};
    return {option, name, word.substr(equals + 1)};
  }
  // "-output" is a mistyped "--output", not "-o utput".
  const Option* letter = option_named(command, word.substr(0, 2));
  if (letter != nullptr && !letter->value.empty() && option_named(command, "-" + name) == nullptr) {
    return {letter, word.substr(0, 2), word.substr(2)};
  }
  throw unknown_option(command, name);
}

void apply_value(const Option& option, const std::string& source, const std::string& value) {
  const std::string action = "use " + source + printable(shell_quoted(value));
  const auto& choices = option.choices;
  const auto choice = std::ranges::find(choices, lower_case(retyped(value)), lower_case);
  if (!choices.empty() && choice == choices.end()) {
    throw Error(action, "expected " + alternatives(choices), did_you_mean(value, choices));
  }
  try {
    option.apply(choices.empty() ? value : std::string(*choice));
  } catch (const BadValue& bad) {
    throw Error(action, bad.what());
  }
}

void apply_variables(const Command& command, const std::vector<const Option*>& given) {
  for (const Option& option : command.options) {
    if (option.variable.empty()) continue;
    if (std::find(given.begin(), given.end(), &option) != given.end()) continue;
    const std::string variable(option.variable);
    const char* value = std::getenv(variable.c_str());
    if (value == nullptr || *value == '\0') continue;
    if (!option.value.empty()) {
      apply_value(option, variable + "=", value);
    } else if (std::string_view(value) != "0") {
      option.apply({});
    }
  }
}

std::optional<std::string> requested_help(const Command& command, std::string_view word) {
  if (word == "-h" || word == "--help") return help_text(command);
  if (word == "--help=man") return man_page(command);
  if (word == "--help=words") return completion_words(command);
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<std::string>> parse_arguments(const Command& command,
                                                        std::span<const std::string> arguments) {
  std::vector<std::string> operands;
  std::vector<const Option*> given;
  bool options_ended = false;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (options_ended || word->size() < 2 || word->front() != '-') {
      operands.push_back(*word);
      options_ended = options_ended || command.operand_ends_options;
      continue;
    }
    if (*word == "--") {
      options_ended = true;
      continue;
    }
    if (const auto help = requested_help(command, *word)) {
      print(*help);
      return std::nullopt;
    }
    OptionUse use = identify_option(command, *word);
    given.push_back(use.option);
    if (use.option->value.empty()) {
      if (use.value) throw Error("use " + printable(*word), use.name + " takes no value");
      use.option->apply({});
      continue;
    }
    if (!use.value) {
      // A forgotten value must not swallow the next option.
      if (++word == arguments.end() || *word == "--" || option_named(command, *word) != nullptr) {
        throw Error("use " + use.name, "it needs a value",
                    "Write " + use.name + " " + std::string(use.option->value) + ".");
      }
      use.value = *word;
    }
    apply_value(*use.option, use.name + " ", *use.value);
  }
  apply_variables(command, given);
  return operands;
}

}  // namespace hpcsample::cli
