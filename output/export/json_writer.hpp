#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string_view>

namespace hpcsample::report {

/// Writes JSON as it goes: a document tree of a large run would take gigabytes. `<` is escaped, so
/// that the text can stand inside an HTML script element.
class JsonWriter {
 public:
  explicit JsonWriter(std::ostream& out) : out_(out) {}

  JsonWriter& key(std::string_view name);
  /// `text` must be valid UTF-8.
  JsonWriter& value(std::string_view text);
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  JsonWriter& value(double number);
  JsonWriter& value(bool truth) { return literal(truth ? "true" : "false"); }
  template <std::integral Integer>
  JsonWriter& value(Integer number) {
    return literal(std::to_string(number));
  }
  template <typename Value>
  JsonWriter& value(const std::optional<Value>& maybe) {
    return maybe ? value(*maybe) : literal("null");
  }

  template <typename Value>
  JsonWriter& field(std::string_view name, const Value& content) {
    return key(name).value(content);
  }

  /// `fill` writes the content.
  template <typename Fill>
  JsonWriter& object(Fill fill) {
    return enclose('{', fill, '}');
  }
  template <typename Fill>
  JsonWriter& array(Fill fill) {
    return enclose('[', fill, ']');
  }
  /// An array with an object for each item, whose fields `fill(item)` writes.
  template <typename Items, typename Fill>
  JsonWriter& objects(const Items& items, Fill fill) {
    return array([&] {
      for (const auto& item : items) object([&] { fill(item); });
    });
  }
  template <typename Items>
  JsonWriter& values(const Items& items) {
    return array([&] {
      for (const auto& item : items) value(item);
    });
  }

 private:
  JsonWriter& literal(std::string_view text);
  void separate();

  template <typename Fill>
  JsonWriter& enclose(char open, Fill fill, char close) {
    separate();
    out_ << open;
    follows_value_ = false;
    fill();
    out_ << close;
    follows_value_ = true;
    return *this;
  }

  std::ostream& out_;
  bool follows_value_ = false;
};

}  // namespace hpcsample::report
