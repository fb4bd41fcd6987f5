// A catalog that keeps what it has read, and looks names up along a search path.
#pragma once

#include <set>
#include <string_view>
#include <utility>

#include "ir/catalog.h"

namespace domino::ir {

/// The objects of one kind. They never move.
template <typename T>
class ObjectIndex {
 public:
  struct Named {
    std::string schema;
    T* object;
  };

  /// An OID that is already here keeps its object.
  T& add(Oid oid, const std::string& schema, const std::string& name, T object) {
    auto [place, isNew] = byOid_.try_emplace(oid, std::move(object));
    if (isNew) byName_[name].push_back({schema, &place->second});
    return place->second;
  }

  T* find(Oid oid) {
    const auto found = byOid_.find(oid);
    return found == byOid_.end() ? nullptr : &found->second;
  }

  /// In the order of the schemas, and within one schema the latest first.
  std::vector<const T*> find(const std::vector<std::string>& schemas, const std::string& name) const {
    std::vector<const T*> objects;
    const auto found = byName_.find(name);
    if (found == byName_.end()) return objects;
    for (const std::string& schema : schemas) {
      for (auto named = found->second.rbegin(); named != found->second.rend(); ++named) {
        if (named->schema == schema) objects.push_back(named->object);
      }
    }
    return objects;
  }

  std::vector<std::string> names(const std::vector<std::string>& schemas) const {
    std::vector<std::string> names;
    for (const auto& [name, objects] : byName_) {
      if (!find(schemas, name).empty()) names.push_back(name);
    }
    return names;
  }

 private:
  std::map<Oid, T> byOid_;
  std::map<std::string, std::vector<Named>> byName_;
};

class CachedCatalog : public Catalog {
 public:
  const Table* findTable(const std::string& schema, const std::string& name) override;
  Oid findType(const std::string& schema, const std::string& name) override;
  const TypeInfo& typeInfo(Oid type) override;
  const CastInfo* findCast(Oid source, Oid target) override;
  std::vector<const OperatorInfo*> operators(const std::string& schema, const std::string& name) override;
  std::vector<const FunctionInfo*> functions(const std::string& schema, const std::string& name) override;
  const FunctionInfo& function(Oid function) override;
  Oid findCollation(const std::string& schema, const std::string& name) override;
  const Collation& collation(Oid collation) override;
  std::vector<std::string> exchangeSearchPath(std::vector<std::string> schemas) override {
    return std::exchange(searchPath_, std::move(schemas));
  }

 protected:
  enum class Object { Table, Type, Operator, Function, Collation };

  /// These add what may be missing. A name is asked for once, and stands for all schemas.
  virtual void fetchByName(Object kind, const std::string& name) = 0;
  virtual void fetchByOid(Object kind, Oid oid) = 0;

  /// Takes a row of one of the queries in runtime/postgres/live_catalog.sql. A NULL is empty.
  void addRow(const std::vector<std::string_view>& row);
  std::vector<std::string> schemas(const std::string& schema) const;

  std::vector<std::string> searchPath_;
  ObjectIndex<Table> tables_;
  ObjectIndex<TypeInfo> types_;
  ObjectIndex<OperatorInfo> operators_;
  ObjectIndex<FunctionInfo> functions_;
  ObjectIndex<Collation> collations_;
  std::map<std::pair<Oid, Oid>, CastInfo> casts_;

 private:
  template <typename T>
  std::vector<const T*> byName(const ObjectIndex<T>& index, Object kind, const std::string& schema,
                               const std::string& name);
  template <typename T>
  const T& byOid(ObjectIndex<T>& index, Object kind, Oid oid);

  std::set<std::pair<Object, std::string>> fetched_;
};

}  // namespace domino::ir
