#include "tracer/arguments/help.hpp"

#include <algorithm>
#include <cctype>

#include "fnbounds/base/text.hpp"
#include "tracer/arguments/hints.hpp"

namespace hpcsample::cli {
namespace {

constexpr std::size_t kHelpWidth = 80;
constexpr std::size_t kMeaningColumn = 28;

/// Continues the last line of `text` with `words`, starting further lines at `indent`.
void append_wrapped(std::string& text, std::string_view words, std::size_t indent) {
  std::size_t column = text.size() - (text.rfind('\n') + 1);
  bool first = true;
  for (const std::string_view word : split(words, ' ')) {
    if (!first && column + 1 + word.size() > kHelpWidth) {
      text += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (!first) {
      text += ' ';
      ++column;
    }
    text += word;
    column += word.size();
    first = false;
  }
  text += '\n';
}

void append_help_entry(std::string& text, std::string_view term, std::string_view meaning) {
  const std::size_t used = term.size() + 2;
  text += "  " + std::string(term);
  text += used + 2 > kMeaningColumn ? '\n' + std::string(kMeaningColumn, ' ')
                                    : std::string(kMeaningColumn - used, ' ');
  append_wrapped(text, meaning, kMeaningColumn);
}

std::string option_term(const Option& option) {
  std::string term;
  for (const std::string_view name : split(option.names, ' ')) {
    term += (term.empty() ? "" : ", ") + std::string(name);
  }
  return option.value.empty() ? term : term + " " + std::string(option.value);
}

std::string option_meaning(const Option& option) {
  std::string meaning(option.help);
  const auto is_mentioned = [&](std::string_view choice) {
    return option.help.find(choice) != std::string_view::npos ||
           option.value.find(choice) != std::string_view::npos;
  };
  if (!std::all_of(option.choices.begin(), option.choices.end(), is_mentioned)) {
    meaning += " (" + alternatives(option.choices) + ")";
  }
  return meaning;
}

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  }
  return escaped;
}

std::string upper_case(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return upper;
}

std::string man_entry(std::string_view term, std::string_view meaning) {
  return ".TP\n\\fB" + roff(term) + "\\fR\n" + roff(meaning) + "\n";
}

std::string man_section(const Section& section) {
  std::string text = ".SH " + upper_case(section.title) + "\n";
  for (const Entry& entry : section.entries) text += man_entry(entry.term, entry.meaning);
  return text;
}

}  // namespace

std::string help_text(const Command& command) {
  std::string text;
  for (const std::string_view form : command.usage) {
    text += text.empty() ? "Usage: " : "       ";
    text += std::string(command.name) + " " + std::string(form) + "\n";
  }
  for (const std::string_view paragraph : split(command.description, '\n')) {
    text += '\n';
    append_wrapped(text, paragraph, 0);
  }
  text += "\nOptions:\n";
  for (const Option& option : command.options) {
    if (!option.help.empty()) append_help_entry(text, option_term(option), option_meaning(option));
  }
  append_help_entry(text, "-h, --help", "Print this help.");
  for (const Section& section : command.sections) {
    text += "\n" + std::string(section.title) + ":\n";
    for (const Entry& entry : section.entries) append_help_entry(text, entry.term, entry.meaning);
  }
  text += "\nExamples:\n";
  for (const Entry& example : command.examples) {
    text += "  " + std::string(example.term) + "\n      ";
    append_wrapped(text, example.meaning, 6);
  }
  return text;
}

std::string man_page(const Command& command) {
  std::string page(command.name);
  std::replace(page.begin(), page.end(), ' ', '-');
  std::string text = ".TH " + upper_case(page) + " 1 \"\" hpcsample \"User Commands\"\n";
  text +=
      ".nh\n.ad l\n.SH NAME\n" + page + " \\- " + roff(command.summary) + "\n.SH SYNOPSIS\n.nf\n";
  for (const std::string_view form : command.usage) {
    text += "\\fB" + std::string(command.name) + "\\fR " + roff(form) + "\n";
  }
  text += ".fi\n.SH DESCRIPTION\n";
  for (const std::string_view paragraph : split(command.description, '\n')) {
    text += ".PP\n" + roff(paragraph) + "\n";
  }
  text += ".SH OPTIONS\n";
  for (const Option& option : command.options) {
    if (option.help.empty()) continue;
    text += man_entry(option_term(option), option_meaning(option));
    if (!option.variable.empty()) text += "Variable: \\fB" + roff(option.variable) + "\\fR.\n";
  }
  text += man_entry("-h, --help", "Print a short form of this page.");
  for (const Section& section : command.sections) text += man_section(section);
  text += man_section({"Examples", command.examples});
  return text +
         ".SH SEE ALSO\n.BR hpcsample (1),\n.BR hpcsample\\-report (1),\n"
         ".BR hpcsample\\-diff (1),\n.BR hpcsample\\-stacks (1),\n.BR hpcsample\\-doctor (1)\n";
}

std::string completion_words(const Command& command) {
  std::string text = "--help\n";
  for (const Option& option : command.options) {
    if (option.help.empty()) continue;
    for (const std::string_view name : split(option.names, ' ')) {
      text += std::string(name) + " " + std::string(option.value);
      for (const std::string_view choice : option.choices) text += " " + std::string(choice);
      text += '\n';
    }
  }
  return text;
}

}  // namespace hpcsample::cli
