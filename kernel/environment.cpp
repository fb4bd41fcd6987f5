#include "kernel/environment.h"

#include <algorithm>

#include "kernel/resources.h"

namespace domino::kernel {

namespace {

template <typename Service>
const Service* findOrOpen(Environment::Resources::ByCollation<Service>& opened, const Collation& collation,
                          const Environment::Resources& resources) {
  for (const auto& [known, service] : opened) {
    if (known == collation) return service.get();
  }
  const text::Delegate* delegate = resources.settings.delegate.get();
  if (!delegate || collation.provider == Collation::Provider::None)
    return opened.emplace_back(collation, Service::open(collation)).second.get();

  Collation present = collation;
  if (!collation.version.empty()) present.version = delegate->versionOf(collation);
  std::unique_ptr<const Service> service = Service::open(present);
  if (!service) service = Service::delegated(*delegate, collation, resources.failure);
  return opened.emplace_back(collation, std::move(service)).second.get();
}

}  // namespace

std::string_view Settings::valueOr(const std::string& name, std::string_view fallback) const {
  const auto found = values.find(name);
  return found == values.end() ? fallback : found->second;
}

void EnumOrder::setLabels(const std::vector<std::string>& inOrder) {
  ranks_.clear();
  for (const std::string& label : inOrder) ranks_.emplace(label, static_cast<int>(ranks_.size()));
  missedLabel_ = false;
}

int EnumOrder::compare(std::string_view a, std::string_view b) {
  if (a == b) return 0;
  const int order = rank(a) - rank(b);
  return order != 0 ? order : a.compare(b);
}

int EnumOrder::rank(std::string_view label) {
  const auto found = ranks_.find(label);
  if (found != ranks_.end()) return found->second;
  missedLabel_ = true;
  return static_cast<int>(ranks_.size());
}

const text::Collator* Environment::Resources::collator(const Collation& collation) {
  return findOrOpen(collators, collation, *this);
}

const text::CaseMapper* Environment::Resources::caseMapper(const Collation& collation) {
  return findOrOpen(caseMappers, collation, *this);
}

Environment::Environment(Settings settings) : resources_(new Resources{std::move(settings), failure_}) {}

Environment::~Environment() = default;

const Settings& Environment::settings() const {
  return resources_->settings;
}

std::vector<Oid> Environment::enumTypes() const {
  std::vector<Oid> types;
  for (const auto& [type, order] : resources_->enumOrders) types.push_back(type);
  return types;
}

void Environment::setEnumLabels(Oid type, const std::vector<std::string>& inOrder) {
  resources_->enumOrders[type].setLabels(inOrder);
}

bool Environment::missedEnumLabel() const {
  return std::any_of(resources_->enumOrders.begin(), resources_->enumOrders.end(),
                     [](const auto& entry) { return entry.second.missedLabel(); });
}

}  // namespace domino::kernel
