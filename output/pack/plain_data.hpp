#pragma once

#include <array>
#include <bit>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/repeat_from_to.hpp>
#include <chrono>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "output/format/bytes.hpp"

/// Stores and visits plain data: numbers, enums, strings, the standard containers, and structs of
/// those. A struct's fields are found by the compiler, so a new one cannot be forgotten. A class
/// with private members needs a specialisation of Codec.
namespace hpcsample::output::plain {

struct AnyField {
  template <typename Field>
  operator Field() const&&;
};

inline constexpr std::size_t kMostFields = 48;

template <typename Struct, std::size_t Count = kMostFields>
constexpr std::size_t field_count() {
  constexpr bool kFits = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return requires { Struct{(void(Index), AnyField{})...}; };
  }
  (std::make_index_sequence<Count>());
  if constexpr (kFits) {
    return Count;
  } else {
    return field_count<Struct, Count - 1>();
  }
}

template <std::size_t Count>
using FieldCount = std::integral_constant<std::size_t, Count>;

#define HPCSAMPLE_FIELDS_OF(unused_, count, also_unused_) \
  template <typename Struct>                              \
  auto fields_of(Struct& value, FieldCount<count>) {      \
    auto& [BOOST_PP_ENUM_PARAMS(count, field)] = value;   \
    return std::tie(BOOST_PP_ENUM_PARAMS(count, field));  \
  }
BOOST_PP_REPEAT_FROM_TO(1, 49, HPCSAMPLE_FIELDS_OF, ~)
#undef HPCSAMPLE_FIELDS_OF

template <typename Type>
concept Scalar = std::is_arithmetic_v<Type> || std::is_enum_v<Type>;
template <typename Type>
concept Duration =
    std::is_same_v<Type, std::chrono::duration<typename Type::rep, typename Type::period>>;
/// A view that is read points into the stored bytes.
template <typename Type>
concept Text = std::is_same_v<Type, std::string> || std::is_same_v<Type, std::string_view>;
template <typename Type>
concept Optional = std::is_same_v<Type, std::optional<typename Type::value_type>>;
template <typename Type>
concept Array = std::ranges::range<Type> && std::is_aggregate_v<Type>;
template <typename Type>
concept Container = std::ranges::range<Type> && requires(Type items) {
  items.clear();
};
template <typename Type>
concept Tuple = !Array<Type> && requires {
  std::tuple_size<Type>::value;
};
template <typename Type>
concept Struct = !Array<Type> && std::is_aggregate_v<Type>;

/// Calls `visit` with each field of a struct, pair or tuple.
template <typename Whole, typename Visit>
void for_each_field(Whole& whole, const Visit& visit) {
  using Type = std::remove_const_t<Whole>;
  const auto visit_all = [&](auto&... fields) { (visit(fields), ...); };
  if constexpr (Tuple<Type>) {
    std::apply(visit_all, whole);
  } else {
    std::apply(visit_all, fields_of(whole, FieldCount<field_count<Type>()>()));
  }
}

/// What a container holds, with a map's key not const.
template <typename Items>
struct ItemOf {
  using Type = typename Items::value_type;
};
template <typename Items>
requires requires { typename Items::mapped_type; }
struct ItemOf<Items> {
  using Type = std::pair<typename Items::key_type, typename Items::mapped_type>;
};

/// `static void write(ByteWriter&, const Type&)` and `static void read(ByteReader&, Type&)`.
template <typename Type>
struct Codec;

template <typename Type>
void write(ByteWriter& out, const Type& value) {
  if constexpr (std::is_same_v<Type, float>) {
    out.u32(std::bit_cast<std::uint32_t>(value));
  } else if constexpr (std::is_same_v<Type, double>) {
    out.f64(value);
  } else if constexpr (Scalar<Type>) {
    if constexpr (sizeof value == 1) out.u8(static_cast<std::uint8_t>(value));
    if constexpr (sizeof value == 2) out.u16(static_cast<std::uint16_t>(value));
    if constexpr (sizeof value == 4) out.u32(static_cast<std::uint32_t>(value));
    if constexpr (sizeof value == 8) out.u64(static_cast<std::uint64_t>(value));
  } else if constexpr (Duration<Type>) {
    plain::write(out, value.count());
  } else if constexpr (Text<Type>) {
    out.str(value);
  } else if constexpr (Optional<Type>) {
    out.u8(value ? 1 : 0);
    if (value) plain::write(out, *value);
  } else if constexpr (Array<Type> || Container<Type>) {
    if constexpr (Container<Type>) out.u32(value.size());
    for (const typename Type::value_type& item : value) plain::write(out, item);
  } else if constexpr (Tuple<Type> || Struct<Type>) {
    for_each_field(value, [&](const auto& field) { plain::write(out, field); });
  } else {
    Codec<Type>::write(out, value);
  }
}

/// Throws Malformed.
template <typename Type>
void read(ByteReader& in, Type& value) {
  if constexpr (std::is_same_v<Type, float>) {
    value = std::bit_cast<float>(in.u32());
  } else if constexpr (std::is_same_v<Type, double>) {
    value = in.f64();
  } else if constexpr (Scalar<Type>) {
    if constexpr (sizeof value == 1) value = static_cast<Type>(in.u8());
    if constexpr (sizeof value == 2) value = static_cast<Type>(in.u16());
    if constexpr (sizeof value == 4) value = static_cast<Type>(in.u32());
    if constexpr (sizeof value == 8) value = static_cast<Type>(in.u64());
  } else if constexpr (Duration<Type>) {
    typename Type::rep count{};
    plain::read(in, count);
    value = Type(count);
  } else if constexpr (Text<Type>) {
    value = in.str();
  } else if constexpr (Optional<Type>) {
    value.reset();
    if (in.u8() != 0) plain::read(in, value.emplace(typename Type::value_type{}));
  } else if constexpr (Array<Type>) {
    for (auto& item : value) plain::read(in, item);
  } else if constexpr (Container<Type>) {
    value.clear();
    const std::size_t count = in.fitting(in.u32(), 1);
    if constexpr (requires { value.reserve(count); }) value.reserve(count);
    for (std::size_t index = 0; index < count; ++index) {
      typename ItemOf<Type>::Type item{};
      plain::read(in, item);
      value.insert(value.end(), std::move(item));
    }
  } else if constexpr (Tuple<Type> || Struct<Type>) {
    for_each_field(value, [&](auto& field) { plain::read(in, field); });
  } else {
    Codec<Type>::read(in, value);
  }
}

template <typename Type>
std::string encode(const Type& value) {
  ByteWriter out;
  plain::write(out, value);
  return out.take();
}

/// `part` names the bytes in messages. Throws Malformed.
template <typename Type>
Type decode(std::string_view bytes, const char* part) {
  ByteReader in(bytes, part);
  Type value{};
  plain::read(in, value);
  if (!in.at_end()) in.fail("is longer than it should be");
  return value;
}

/// Calls `visit` with every enum in `value`, which it may change. Classes with a Codec are skipped.
template <typename Type, typename Visit>
void for_each_enum(Type& value, const Visit& visit) {
  if constexpr (std::is_enum_v<Type>) {
    visit(value);
  } else if constexpr (Optional<Type>) {
    if (value) for_each_enum(*value, visit);
  } else if constexpr (Container<Type> && requires { typename Type::key_type; }) {
    Type changed;
    for (typename ItemOf<Type>::Type item : value) {
      for_each_enum(item, visit);
      changed.insert(std::move(item));
    }
    value = std::move(changed);
  } else if constexpr (Array<Type> || Container<Type>) {
    if constexpr (!std::is_arithmetic_v<typename Type::value_type>) {
      for (auto& item : value) for_each_enum(item, visit);
    }
  } else if constexpr (Tuple<Type> || Struct<Type>) {
    for_each_field(value, [&](auto& field) { for_each_enum(field, visit); });
  }
}

/// Appends a description of how `Type` is stored, which changes when any struct in it does.
template <typename Type>
void describe(std::string& text) {
  if constexpr (Scalar<Type>) {
    text += (std::is_floating_point_v<Type> ? 'f' : 'i') + std::to_string(sizeof(Type));
  } else if constexpr (Optional<Type> || Array<Type> || Container<Type>) {
    text += Optional<Type> ? "?" : Array<Type> ? "[" + std::to_string(sizeof(Type)) : "*";
    describe<typename ItemOf<Type>::Type>(text);
  } else if constexpr (Tuple<Type> || Struct<Type>) {
    text += '{';
    const Type example{};
    for_each_field(example, [&]<typename Field>(const Field&) { describe<Field>(text); });
    text += '}';
  } else {
    text += '#';
  }
}

}  // namespace hpcsample::output::plain
