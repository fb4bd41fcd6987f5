// The stored form of a plan. Types are listed once and named by position; empty members are left out.
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ir/plan/fields.h"
#include "ir/plan/passes.h"
#include "ir/print.h"

namespace domino::ir {
namespace {

using delta::kIsA;
using delta::kNames;
using delta::Role;
using Json = nlohmann::ordered_json;

/// Format 2 has only gained kinds of operator and type, so format 1 is read as it is.
constexpr int kFormat = 2;

std::string fromHex(const std::string& hex) {
  if (hex.size() % 2 != 0 || !std::ranges::all_of(hex, absl::ascii_isxdigit))
    throw std::invalid_argument("a constant is not hexadecimal");
  return absl::HexStringToBytes(hex);
}

struct Writer {
  Json& object;
  std::vector<Json>& types;

  template <typename T>
  void operator()(const char* name, const T& member, [[maybe_unused]] Role role = Role::Value) const {
    if constexpr (std::is_same_v<T, bool>) {
      if (role == Role::Flag && !member) return;
    }
    if constexpr (kIsA<T, std::variant>) {
      object[name] = kNames<T>[member.index()];
      std::visit([&](const auto& node) { delta::fields(node, *this); }, member);
    } else if constexpr (std::is_same_v<T, std::optional<std::string>>) {
      if (member) object[name] = absl::BytesToHexString(*member);
    } else if constexpr (kIsA<T, std::optional> || kIsA<T, std::shared_ptr>) {
      if (member) object[name] = write(*member);
    } else if constexpr (requires { member.empty(); }) {
      if (!member.empty()) object[name] = write(member);
    } else if constexpr (std::is_same_v<T, Collation>) {
      if (member != Collation{}) object[name] = write(member);
    } else {
      object[name] = write(member);
    }
  }

  template <typename T>
  Json write(const T& value) const {
    if constexpr (std::is_enum_v<T>) {
      return std::string(delta::nameOf(value));
    } else if constexpr (kIsA<T, std::shared_ptr>) {
      return write(*value);
    } else if constexpr (kIsA<T, std::vector>) {
      Json array = Json::array();
      for (const auto& element : value) array.push_back(write(element));
      return array;
    } else if constexpr (std::is_aggregate_v<T>) {
      Json members = Json::object();
      const Writer nested{members, types};
      delta::fields(value, nested);
      if constexpr (std::is_same_v<T, Type>) return listed(std::move(members));
      return members;
    } else {
      return value;
    }
  }

  Json listed(Json type) const {
    const size_t position = std::find(types.begin(), types.end(), type) - types.begin();
    if (position == types.size()) types.push_back(std::move(type));
    return position;
  }
};

template <typename T>
size_t positionOf(const Json& name) {
  const auto& text = name.get_ref<const std::string&>();
  const auto found = std::find(kNames<T>.begin(), kNames<T>.end(), text);
  if (found == kNames<T>.end()) throw std::invalid_argument("\"" + text + "\" is unknown");
  return found - kNames<T>.begin();
}

template <typename... Alternatives>
void select(std::variant<Alternatives...>& variant, size_t index) {
  size_t position = 0;
  ((position++ == index ? void(variant = Alternatives{}) : void()), ...);
}

struct Reader {
  const Json& object;
  const std::vector<Type>& types;

  template <typename T>
  void operator()(const char* name, T& member, Role role = Role::Value) const {
    constexpr bool kMayBeAbsent = kIsA<T, std::optional> || std::is_same_v<T, Collation> ||
                                  (kIsA<T, std::shared_ptr> && !std::is_same_v<T, ExprPtr>) ||
                                  requires { member.empty(); };
    if ((kMayBeAbsent || role == Role::Flag) && !object.contains(name)) return;
    if constexpr (kIsA<T, std::variant>) {
      select(member, positionOf<T>(object.at(name)));
      std::visit([&](auto& node) { delta::fields(node, *this); }, member);
    } else if constexpr (std::is_same_v<T, std::optional<std::string>>) {
      member = fromHex(object.at(name).template get<std::string>());
    } else {
      read(object.at(name), member);
    }
  }

  template <typename T>
  void read(const Json& json, T& value) const {
    if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(positionOf<T>(json));
    } else if constexpr (std::is_same_v<T, Type>) {
      value = types.at(json.get<size_t>());
    } else if constexpr (kIsA<T, std::shared_ptr>) {
      auto made = std::make_shared<std::remove_const_t<typename T::element_type>>();
      read(json, *made);
      value = std::move(made);
    } else if constexpr (kIsA<T, std::optional>) {
      read(json, value.emplace());
    } else if constexpr (kIsA<T, std::vector>) {
      for (const Json& element : json.get_ref<const Json::array_t&>()) read(element, value.emplace_back());
    } else if constexpr (std::is_aggregate_v<T>) {
      const Reader nested{json, types};
      delta::fields(value, nested);
    } else {
      json.get_to(value);
    }
  }
};

}  // namespace

std::string toJson(const delta::Plan& plan) {
  Json json = Json::object();
  json["format"] = kFormat;
  std::vector<Json> types;
  const Writer writer{json, types};
  delta::fields(plan, writer);
  json["types"] = types;
  return json.dump(1) + '\n';
}

delta::Plan planFromJson(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    if (const int format = json.at("format").get<int>(); format > kFormat) {
      throw std::runtime_error(
          fmt::format("the stored plan has format {}, and this Domino reads formats up to {}: upgrade it",
                      format, kFormat));
    }
    std::vector<Type> types;
    for (const Json& entry : json.at("types")) {
      Type type;
      const Reader reader{entry, types};
      delta::fields(type, reader);
      types.push_back(std::move(type));
    }
    delta::Plan plan;
    const Reader reader{json, types};
    delta::fields(plan, reader);
    delta::verify(plan);
    return plan;
  } catch (const Json::exception& error) {
    throw std::runtime_error(fmt::format("the stored plan is damaged: {}", error.what()));
  } catch (const std::logic_error& error) {
    throw std::runtime_error(fmt::format("the stored plan is damaged: {}", error.what()));
  }
}

}  // namespace domino::ir
