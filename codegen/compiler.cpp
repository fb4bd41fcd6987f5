#include "codegen/compiler.h"

#include <fmt/core.h>

#include "codegen/llvm/target.h"
#include "codegen/object_cache.h"
#include "codegen/operators/accumulation.h"
#include "codegen/prefilter.h"
#include "codegen/program.h"

namespace domino::codegen {

namespace {

std::string nameOf(const Stage& stage) {
  return fmt::format("stage.{}.to.{}.{}", stage.producer, stage.consumer, stage.port);
}

std::string nameOfPlain(const Stage& stage) {
  return nameOf(stage) + ".plain";
}

std::string nameOfPrefilter(const Stage& stage) {
  return nameOf(stage) + ".prefilter";
}

std::string nameOfAccumulation(OperatorId aggregate) {
  return fmt::format("accumulate.{}", aggregate);
}

std::string nameOfValues(OperatorId aggregate, size_t set) {
  return fmt::format("values.{}.{}", aggregate, set);
}

/// Writes the plan's functions into the module. The program lacks its plan and its code.
Program generate(const delta::Plan& plan, Module& module) {
  Program program;
  for (OperatorId id = 0; id < plan.operators.size(); ++id)
    program.interfaces.push_back(interfaceOf(plan, id));
  program.interfaces.push_back(interfaceOf(plan.sink));

  program.stages = cutIntoStages(plan, program.interfaces);
  for (const Stage& stage : program.stages) {
    Emitter e(module, nameOf(stage));
    emitStage(e, plan, program.interfaces, stage, /*isPlain=*/false, program.links);
    if (hasPlainLoop(plan, stage)) {
      Emitter plain(module, nameOfPlain(stage));
      emitStage(plain, plan, program.interfaces, stage, /*isPlain=*/true, program.links);
    }
    if (const PrefilterTerms terms = prefilterTerms(plan, stage); !terms.empty()) {
      Emitter prefilter(module, nameOfPrefilter(stage));
      emitPrefilter(prefilter, plan, stage, terms);
    }
  }
  for (OperatorId id = 0; id < plan.operators.size(); ++id) {
    const auto* aggregate = std::get_if<delta::Aggregate>(&plan.operators[id].node);
    if (aggregate == nullptr) continue;
    AggregateLayout layout(plan, *aggregate);
    Emitter e(module, nameOfAccumulation(id));
    emitAccumulation(e, plan, *aggregate, layout, program.links);
    for (size_t set = 0; set < layout.sets.size(); ++set) {
      Emitter values(module, nameOfValues(id, set));
      emitValues(values, plan, layout, layout.sets[set]);
    }
    program.aggregates.emplace(id, CompiledAggregate{std::move(layout)});
  }
  return program;
}

}  // namespace

struct Compiler::Jit {
  explicit Jit(std::filesystem::path directory) : cache(std::move(directory)) {}

  Target target;
  Loader loader;
  ObjectCache cache;
};

Compiler::Compiler(std::filesystem::path cache) : jit_(std::make_unique<Jit>(std::move(cache))) {}

Compiler::~Compiler() = default;

std::shared_ptr<const Program> Compiler::compile(std::shared_ptr<const delta::Plan> plan) {
  Module module;
  auto program = std::make_shared<Program>(generate(*plan, module));
  program->plan = std::move(plan);

  const std::string key = ObjectCache::keyOf(jit_->target.identity() + module.print());
  const std::string suffix = "." + key;
  std::optional<std::string> object = jit_->cache.find(key);
  if (!object) {
    module.addSuffix(suffix);
    jit_->target.optimize(module);
    object = jit_->target.translate(module, Target::Format::Object);
    jit_->cache.keep(key, *object);
  }

  program->code = jit_->loader.load(key, *object);
  for (Stage& stage : program->stages) {
    stage.code.run = program->code->find(nameOf(stage) + suffix);
    if (hasPlainLoop(*program->plan, stage))
      stage.code.runPlain = program->code->find(nameOfPlain(stage) + suffix);
    if (!prefilterTerms(*program->plan, stage).empty())
      stage.code.prefilter = program->code->find(nameOfPrefilter(stage) + suffix);
  }
  for (auto& [id, aggregate] : program->aggregates) {
    aggregate.accumulate = program->code->find(nameOfAccumulation(id) + suffix);
    for (size_t set = 0; set < aggregate.layout.sets.size(); ++set) {
      aggregate.values.push_back(program->code->find(nameOfValues(id, set) + suffix));
    }
  }
  return program;
}

std::string Compiler::printLlvm(const delta::Plan& plan) {
  Module module;
  generate(plan, module);
  jit_->target.optimize(module);
  return module.print();
}

std::string Compiler::printAssembly(const delta::Plan& plan) {
  Module module;
  generate(plan, module);
  jit_->target.optimize(module);
  return jit_->target.translate(module, Target::Format::Assembly);
}

}  // namespace domino::codegen
