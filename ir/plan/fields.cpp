#include "ir/plan/fields.h"

#include "ir/build.h"
#include "ir/walk.h"

namespace domino::delta {
namespace {

struct IdVisitor {
  const std::function<void(Role, uint32_t&)>& visit;
  Role inherited = Role::Value;

  template <typename T>
  void operator()(const char* name, T& member, Role role = Role::Value) const {
    if (role == Role::Value) role = inherited;
    if constexpr (std::is_same_v<T, uint32_t>) {
      if (role != Role::Value) visit(role, member);
    } else if constexpr (std::is_same_v<T, ir::ExprPtr>) {
      member = ir::transform(member, [&](const ir::ExprPtr& part) {
        const auto* column = std::get_if<ir::ColumnRef>(&part->node);
        if (!column) return part;
        ColumnId id = column->id;
        visit(Role::Use, id);
        return id == column->id ? part : ir::reference(id, part->type);
      });
    } else if constexpr (kIsA<T, std::vector>) {
      for (auto& element : member) (*this)(name, element, role);
    } else if constexpr (kIsA<T, std::optional>) {
      if (member) (*this)(name, *member, role);
    } else if constexpr (std::is_aggregate_v<T>) {
      const IdVisitor nested{visit, role};
      fields(member, nested);
    }
  }
};

struct Fingerprinter {
  std::string text;

  template <typename T>
  void operator()(const char* name, const T& member, Role role = Role::Value) {
    if (role == Role::Define) {
      if constexpr (kIsA<T, std::optional>) (*this)(name, member.has_value());
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      text += std::to_string(static_cast<int64_t>(member)) + ' ';
    } else if constexpr (std::is_same_v<T, std::string>) {
      (*this)(name, member.size());
      text += member;
    } else if constexpr (kIsA<T, std::vector>) {
      (*this)(name, member.size());
      for (const auto& element : member) (*this)(name, element);
    } else if constexpr (kIsA<T, std::optional> || kIsA<T, std::shared_ptr>) {
      (*this)(name, static_cast<bool>(member));
      if (member) (*this)(name, *member);
    } else if constexpr (kIsA<T, std::variant>) {
      (*this)(name, member.index());
      std::visit([&](const auto& node) { fields(node, *this); }, member);
    } else {
      fields(member, *this);
    }
  }
};

}  // namespace

void eachId(Node& node, const std::function<void(Role, uint32_t&)>& visit) {
  const IdVisitor visitor{visit};
  std::visit([&](auto& alternative) { fields(alternative, visitor); }, node);
}

std::vector<uint32_t> idsOf(Node node, Role role) {
  std::vector<uint32_t> ids;
  eachId(node, [&](Role found, uint32_t& id) {
    if (found == role) ids.push_back(id);
  });
  return ids;
}

std::string fingerprint(const Node& node) {
  Fingerprinter fingerprinter;
  fingerprinter("", node);
  return std::move(fingerprinter.text);
}

}  // namespace domino::delta
