#include "runtime/statements/statement.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "ir/walk.h"
#include "runtime/server/errors.h"
#include "runtime/statements/context.h"
#include "runtime/statements/verify.h"
#include "runtime/system/logging.h"

namespace domino::statements {

namespace {

void refresh(const Context& context, const frontend::RefreshStream& statement) {
  const Target target = requireTarget(context, statement.name, Right::Reader);
  if (target.hasHistory && statement.discardHistory) requireTarget(context, statement.name, Right::Owner);
  if (target.hasHistory && !statement.discardHistory && !hasOnlyPurgedHistory(context, target)) {
    throw pg::Error(fmt::format("stream {} has history, which its tables no longer tell", target.name),
                    "55000", "",
                    "REFRESH STREAM ... DISCARD HISTORY computes it from the present rows alone.");
  }
  send(context, target, stream::command::Refresh{context.request.id, statement.discardHistory});
}

std::string explain(const Context& context, const frontend::ExplainStream& statement) {
  const Target target = requireTarget(context, statement.name, Right::Reader);
  return stream::print(context.registry.open(target.id, target.isDedicated)->profile());
}

/// The message names every rule that is broken; the detail shows their places.
pg::Error describe(const frontend::Refusal& refusal, const std::string& source) {
  std::vector<std::string> messages;
  std::string places;
  for (const frontend::Diagnostic& one : refusal.diagnostics) {
    messages.push_back(one.rule.empty() ? one.message : fmt::format("{} [{}]", one.message, one.rule));
    places += frontend::render(one, "statement", source);
  }
  while (places.ends_with('\n')) places.pop_back();
  const frontend::Diagnostic& first = refusal.diagnostics.front();
  return {fmt::format("{}", fmt::join(messages, "; ")), first.sqlState, places, first.hint};
}

std::string listFaults(const frontend::Refusal& refusal) {
  nlohmann::json faults;
  for (const frontend::Diagnostic& one : refusal.diagnostics) {
    faults.push_back({{"rule", one.rule},
                      {"message", one.message},
                      {"hint", one.hint},
                      {"begin", one.span.begin},
                      {"end", one.span.end}});
  }
  return faults.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <typename Statement>
std::optional<Statement> parseAs(const std::string& text) {
  try {
    frontend::StreamStatement parsed = frontend::parseStreamStatement(text);
    auto* statement = std::get_if<Statement>(&parsed);
    return statement ? std::optional(std::move(*statement)) : std::nullopt;
  } catch (const frontend::Refusal&) {
    return std::nullopt;
  }
}

std::optional<std::string> dispatch(const Context& context) {
  std::optional<std::string> output;
  if (context.request.statement.starts_with(kVerifyRequest) ||
      context.request.statement.starts_with(kAuditRequest)) {
    exportSnapshots(context);
    return output;
  }
  std::visit(
      ir::Overloaded{[&](const frontend::CreateStream& statement) { create(context, statement); },
                     [&](const frontend::DropStream& statement) { drop(context, statement); },
                     [&](const frontend::AlterStream& statement) { alter(context, statement); },
                     [&](const frontend::RefreshStream& statement) { refresh(context, statement); },
                     [&](const frontend::ExplainStream& statement) { output = explain(context, statement); }},
      frontend::parseStreamStatement(context.request.statement));
  return output;
}

}  // namespace

void execute(stream::Resources& resources, Registry& registry, catalog::Request request) {
  if (!request.hasConformingStrings) request.statement = frontend::withConformingStrings(request.statement);
  if (!catalog::beginRequest(*resources.catalog.acquire(), request.id)) return;
  std::optional<pg::Error> failure;
  std::optional<std::string> faults;
  std::optional<std::string> output;
  try {
    output = dispatch({resources, registry, request});
  } catch (const frontend::Refusal& refusal) {
    failure = describe(refusal, request.statement);
    faults = listFaults(refusal);
  } catch (const std::exception& error) {
    if (server::isTransient(error)) throw;
    failure = server::asSqlError(error);
  }
  const auto connection = resources.catalog.acquire();
  if (failure && request.isUnattended) {
    logging::error(fmt::format("request {} of role {}, from domino.submit, failed: {}", request.id,
                               request.role, faults ? failure->what() : server::asFailure(*failure).summary));
  }
  failure ? catalog::failRequest(*connection, request.id, *failure, faults)
          : catalog::finishRequest(*connection, request.id, output);
}

bool isCreate(const std::string& statement) {
  const auto create = parseAs<frontend::CreateStream>(statement);
  return create && !create->orReplace;
}

bool mayReplace(const std::string& statement) {
  const auto create = parseAs<frontend::CreateStream>(statement);
  return create && create->orReplace;
}

bool interrupts(const std::string& statement) {
  const auto alter = parseAs<frontend::AlterStream>(statement);
  return alter ? alter->action == frontend::AlterStream::Action::Pause
               : parseAs<frontend::DropStream>(statement).has_value();
}

}  // namespace domino::statements
