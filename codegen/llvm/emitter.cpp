#include "codegen/llvm/emitter.h"

#include <llvm-c/Core.h>

#include <array>
#include <stdexcept>

namespace domino::codegen {

unsigned Value::count() const {
  LLVMTypeRef type = LLVMTypeOf(handle_);
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 0;
}

LLVMOpaqueType* Value::shapedAs(Machine type) const {
  return count() == 0 ? emitter_->typeOf(type) : LLVMVectorType(emitter_->typeOf(type), count());
}

Value Value::like(const Operand& operand) const {
  const Value other = operand.value_ ? *operand.value_ : emitter_->number(type_, operand.number_);
  if (other.type_ != type_) throw std::logic_error("generated code mixes two machine types");
  return count() > 0 && other.count() == 0 ? emitter_->repeat(other, count()) : other;
}

Value Value::binary(int integerOpcode, int floatOpcode, const Operand& other) const {
  const auto opcode = static_cast<LLVMOpcode>(isFloat() ? floatOpcode : integerOpcode);
  return {emitter_, LLVMBuildBinOp(emitter_->builder_, opcode, handle_, like(other).handle_, ""), type_};
}

Value Value::compare(int integerPredicate, int floatPredicate, const Operand& other) const {
  LLVMBuilderRef builder = emitter_->builder_;
  LLVMValueRef right = like(other).handle_;
  return {emitter_,
          isFloat()
              ? LLVMBuildFCmp(builder, static_cast<LLVMRealPredicate>(floatPredicate), handle_, right, "")
              : LLVMBuildICmp(builder, static_cast<LLVMIntPredicate>(integerPredicate), handle_, right, ""),
          Machine::Bit};
}

Value Value::to(Machine type) const {
  Value result(emitter_, nullptr, type);
  LLVMBuilderRef builder = emitter_->builder_;
  LLVMTypeRef target = shapedAs(type);
  if (!result.isFloat()) {
    result.handle_ = LLVMBuildIntCast2(builder, handle_, target, type_ != Machine::Bit, "");
  } else if (isFloat()) {
    result.handle_ = LLVMBuildFPCast(builder, handle_, target, "");
  } else {
    result.handle_ = LLVMBuildSIToFP(builder, handle_, target, "");
  }
  return result;
}

Value Value::toUnsigned(Machine type) const {
  return {emitter_, LLVMBuildIntCast2(emitter_->builder_, handle_, shapedAs(type), false, ""), type};
}

// clang-format off
Value Value::operator+(Operand other) const { return binary(LLVMAdd, LLVMFAdd, other); }
Value Value::operator-(Operand other) const { return binary(LLVMSub, LLVMFSub, other); }
Value Value::operator*(Operand other) const { return binary(LLVMMul, LLVMFMul, other); }
Value Value::operator/(Operand other) const { return binary(LLVMSDiv, LLVMFDiv, other); }
Value Value::operator%(Operand other) const { return binary(LLVMSRem, LLVMFRem, other); }
Value Value::operator&(Operand other) const { return binary(LLVMAnd, LLVMAnd, other); }
Value Value::operator|(Operand other) const { return binary(LLVMOr, LLVMOr, other); }
Value Value::operator^(Operand other) const { return binary(LLVMXor, LLVMXor, other); }
Value Value::operator<<(Operand bits) const { return binary(LLVMShl, LLVMShl, bits); }
Value Value::operator>>(Operand bits) const { return binary(LLVMLShr, LLVMLShr, bits); }
Value Value::operator!() const { return {emitter_, LLVMBuildNot(emitter_->builder_, handle_, ""), type_}; }
Value Value::operator==(Operand other) const { return compare(LLVMIntEQ, LLVMRealOEQ, other); }
Value Value::operator!=(Operand other) const { return compare(LLVMIntNE, LLVMRealUNE, other); }
Value Value::operator<(Operand other) const { return compare(LLVMIntSLT, LLVMRealOLT, other); }
Value Value::operator<=(Operand other) const { return compare(LLVMIntSLE, LLVMRealOLE, other); }
Value Value::operator>(Operand other) const { return compare(LLVMIntSGT, LLVMRealOGT, other); }
Value Value::operator>=(Operand other) const { return compare(LLVMIntSGE, LLVMRealOGE, other); }
// clang-format on

Value Value::operator-() const {
  return {emitter_, (isFloat() ? LLVMBuildFNeg : LLVMBuildNeg)(emitter_->builder_, handle_, ""), type_};
}

Module::Module()
    : context_(LLVMContextCreate()), module_(LLVMModuleCreateWithNameInContext("stream", context_)) {}

Module::~Module() {
  LLVMDisposeModule(module_);
  LLVMContextDispose(context_);
}

std::string Module::print() const {
  char* text = LLVMPrintModuleToString(module_);
  std::string result = text;
  LLVMDisposeMessage(text);
  return result;
}

void Module::addSuffix(std::string_view suffix) {
  for (LLVMValueRef f = LLVMGetFirstFunction(module_); f != nullptr; f = LLVMGetNextFunction(f)) {
    if (LLVMIsDeclaration(f)) continue;
    size_t size = 0;
    std::string name = LLVMGetValueName2(f, &size);
    name += suffix;
    LLVMSetValueName2(f, name.data(), name.size());
  }
}

Emitter::Emitter(Module& module, const std::string& name)
    : module_(module), builder_(LLVMCreateBuilderInContext(module.context_)) {
  LLVMTypeRef word = typeOf(Machine::I64);
  std::array parameters{word, word, word};
  function_ = LLVMAddFunction(module.module_, name.c_str(),
                              LLVMFunctionType(word, parameters.data(), parameters.size(), false));
  constexpr std::string_view kNoUnwind = "nounwind";
  const unsigned attribute = LLVMGetEnumAttributeKindForName(kNoUnwind.data(), kNoUnwind.size());
  LLVMAddAttributeAtIndex(function_, LLVMAttributeFunctionIndex,
                          LLVMCreateEnumAttribute(module.context_, attribute, 0));
  LLVMPositionBuilderAtEnd(builder_, LLVMAppendBasicBlockInContext(module.context_, function_, "entry"));
}

Emitter::~Emitter() {
  LLVMDisposeBuilder(builder_);
}

LLVMOpaqueType* Emitter::typeOf(Machine type) const {
  if (type == Machine::F32) return LLVMFloatTypeInContext(module_.context_);
  if (type == Machine::F64) return LLVMDoubleTypeInContext(module_.context_);
  constexpr std::array kBits{1U, 8U, 16U, 32U, 64U};
  return LLVMIntTypeInContext(module_.context_, kBits[static_cast<size_t>(type)]);
}

LLVMOpaqueValue* Emitter::pointer(Value address) {
  return LLVMBuildIntToPtr(builder_, address.handle_, LLVMPointerTypeInContext(module_.context_, 0), "");
}

Value Emitter::argument(unsigned index) {
  return {this, LLVMGetParam(function_, index), Machine::I64};
}

Value Emitter::number(Machine type, int64_t value) {
  Value result(this, nullptr, type);
  result.handle_ = result.isFloat() ? LLVMConstReal(typeOf(type), static_cast<double>(value))
                                    : LLVMConstInt(typeOf(type), value, type != Machine::Bit);
  return result;
}

Value Emitter::floatOfBits(Machine type, uint64_t bits) {
  LLVMTypeRef integer = typeOf(type == Machine::F32 ? Machine::I32 : Machine::I64);
  return {this, LLVMConstBitCast(LLVMConstInt(integer, bits, false), typeOf(type)), type};
}

Value Emitter::data(std::string_view bytes) {
  LLVMValueRef& global = module_.data_[std::string(bytes)];
  if (global == nullptr) {
    LLVMValueRef contents = LLVMConstStringInContext2(module_.context_, bytes.data(), bytes.size(), false);
    global = LLVMAddGlobal(module_.module_, LLVMTypeOf(contents), "data");
    LLVMSetInitializer(global, contents);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
  }
  return {this, LLVMConstPtrToInt(global, typeOf(Machine::I64)), Machine::I64};
}

Value Emitter::stack(size_t size) {
  LLVMBasicBlockRef present = LLVMGetInsertBlock(builder_);
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function_);
  LLVMPositionBuilder(builder_, entry, LLVMGetFirstInstruction(entry));
  LLVMValueRef memory = LLVMBuildAlloca(builder_, LLVMArrayType2(typeOf(Machine::I8), size), "");
  LLVMSetAlignment(memory, 16);
  LLVMValueRef address = LLVMBuildPtrToInt(builder_, memory, typeOf(Machine::I64), "");
  LLVMPositionBuilderAtEnd(builder_, present);
  return {this, address, Machine::I64};
}

Value Emitter::load(Machine type, Value address) {
  if (type == Machine::Bit) return load(Machine::I8, address) != 0;
  LLVMValueRef value = LLVMBuildLoad2(builder_, typeOf(type), pointer(address), "");
  LLVMSetAlignment(value, 1);
  return {this, value, type};
}

Value Emitter::loadOnce(Value base, size_t offset) {
  LLVMBasicBlockRef present = LLVMGetInsertBlock(builder_);
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function_);
  LLVMPositionBuilder(builder_, entry, LLVMGetBasicBlockTerminator(entry));
  const Value word = loadWord(base + static_cast<int64_t>(offset));
  LLVMPositionBuilderAtEnd(builder_, present);
  return word;
}

Value Emitter::loadVector(Machine type, unsigned count, Value address) {
  LLVMValueRef values = LLVMBuildLoad2(builder_, LLVMVectorType(typeOf(type), count), pointer(address), "");
  LLVMSetAlignment(values, 1);
  return {this, values, type};
}

Value Emitter::repeat(Value number, unsigned count) {
  if (!LLVMIsConstant(number.handle_)) throw std::logic_error("generated code repeats what is no constant");
  std::vector<LLVMValueRef> copies(count, number.handle_);
  return {this, LLVMConstVector(copies.data(), count), number.type()};
}

Value Emitter::pack(Value bits, Machine type) {
  return {this, LLVMBuildBitCast(builder_, bits.handle_, typeOf(type), ""), type};
}

void Emitter::store(Value address, Value value) {
  if (value.type() == Machine::Bit) value = value.to(Machine::I8);
  LLVMSetAlignment(LLVMBuildStore(builder_, value.handle_, pointer(address)), 1);
}

void Emitter::copy(Value target, Value source, Value size) {
  LLVMValueRef to = pointer(target);
  LLVMBuildMemCpy(builder_, to, 1, pointer(source), 1, size.handle_);
}

Value Emitter::select(Value condition, Value ifTrue, Value ifFalse) {
  return {this,
          LLVMBuildSelect(builder_, condition.handle_, ifTrue.handle_, ifTrue.like(ifFalse).handle_, ""),
          ifTrue.type()};
}

Checked Emitter::checked(std::string_view intrinsic, Value a, Value b) {
  LLVMTypeRef type = LLVMTypeOf(a.handle_);
  LLVMValueRef function = LLVMGetIntrinsicDeclaration(
      module_.module_, LLVMLookupIntrinsicID(intrinsic.data(), intrinsic.size()), &type, 1);
  std::array arguments{a.handle_, a.like(b).handle_};
  LLVMValueRef both =
      LLVMBuildCall2(builder_, LLVMGlobalGetValueType(function), function, arguments.data(), 2, "");
  return {{this, LLVMBuildExtractValue(builder_, both, 0, ""), a.type()},
          {this, LLVMBuildExtractValue(builder_, both, 1, ""), Machine::Bit}};
}

Value Emitter::call(std::optional<Machine> result, Value function, const std::vector<Value>& arguments) {
  std::vector<LLVMTypeRef> types;
  std::vector<LLVMValueRef> values;
  for (const Value& argument : arguments) {
    types.push_back(typeOf(argument.type()));
    values.push_back(argument.handle_);
  }
  LLVMTypeRef returned = result ? typeOf(*result) : LLVMVoidTypeInContext(module_.context_);
  LLVMTypeRef signature = LLVMFunctionType(returned, types.data(), types.size(), false);
  return {this, LLVMBuildCall2(builder_, signature, pointer(function), values.data(), values.size(), ""),
          result.value_or(Machine::I64)};
}

Label Emitter::label(const char* name, const std::vector<Machine>& parameters) {
  LLVMBasicBlockRef present = LLVMGetInsertBlock(builder_);
  Label result;
  result.block_ = LLVMAppendBasicBlockInContext(module_.context_, function_, name);
  LLVMPositionBuilderAtEnd(builder_, result.block_);
  for (const Machine type : parameters) {
    result.parameters_.push_back({this, LLVMBuildPhi(builder_, typeOf(type), ""), type});
  }
  LLVMPositionBuilderAtEnd(builder_, present);
  return result;
}

void Emitter::pass(const Label& target, const std::vector<Value>& arguments) {
  LLVMBasicBlockRef from = LLVMGetInsertBlock(builder_);
  for (size_t i = 0; i < target.parameters_.size(); ++i) {
    LLVMValueRef value = target.parameters_[i].like(arguments.at(i)).handle_;
    LLVMAddIncoming(target.parameters_[i].handle_, &value, &from, 1);
  }
}

void Emitter::jump(const Label& target, const std::vector<Value>& arguments) {
  pass(target, arguments);
  LLVMBuildBr(builder_, target.block_);
}

void Emitter::jumpIf(Value condition, const Label& target, const std::vector<Value>& arguments, Odds odds) {
  const Label otherwise = label("");
  pass(target, arguments);
  LLVMValueRef branch = LLVMBuildCondBr(builder_, condition.handle_, target.block_, otherwise.block_);
  if (odds == Odds::Rare) {
    constexpr std::string_view kKind = "prof";
    constexpr std::string_view kName = "branch_weights";
    LLVMContextRef context = module_.context_;
    std::array weights{LLVMMDStringInContext2(context, kName.data(), kName.size()),
                       LLVMValueAsMetadata(number(Machine::I32, 1).handle_),
                       LLVMValueAsMetadata(number(Machine::I32, 2000).handle_)};
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(context, kKind.data(), kKind.size()),
                    LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, weights.data(), 3)));
  }
  enter(otherwise);
}

const std::vector<Value>& Emitter::enter(const Label& label) {
  LLVMMoveBasicBlockAfter(label.block_, LLVMGetInsertBlock(builder_));
  LLVMPositionBuilderAtEnd(builder_, label.block_);
  return label.parameters_;
}

void Emitter::leave(Value result) {
  LLVMBuildRet(builder_, result.handle_);
}

}  // namespace domino::codegen
