// Writes LLVM functions, without showing LLVM to its users.
//
// Addresses are 64-bit integers, and no access needs to be aligned. Values cross branches as the parameters
// of labels, so the code is in SSA form from the start, and few passes are needed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct LLVMOpaqueBasicBlock;
struct LLVMOpaqueBuilder;
struct LLVMOpaqueContext;
struct LLVMOpaqueModule;
struct LLVMOpaqueType;
struct LLVMOpaqueValue;

namespace domino::codegen {

enum class Machine : uint8_t { Bit, I8, I16, I32, I64, F32, F64 };

class Emitter;
class Operand;

/// A value of the generated code. Its operators write instructions: integers are signed and wrap around, and
/// floats follow IEEE 754. It may be a vector, and a constant on its right then stands for each element.
class Value {
 public:
  Value() = default;

  Machine type() const { return type_; }
  bool isFloat() const { return type_ == Machine::F32 || type_ == Machine::F64; }
  /// Keeps the number, where it fits. A bit is 0 or 1.
  Value to(Machine type) const;
  Value toUnsigned(Machine type) const;

  Value operator+(Operand other) const;
  Value operator-(Operand other) const;
  Value operator*(Operand other) const;
  Value operator/(Operand other) const;
  Value operator%(Operand other) const;
  Value operator&(Operand other) const;
  Value operator|(Operand other) const;
  Value operator^(Operand other) const;
  Value operator<<(Operand bits) const;
  /// Shifts zeros in.
  Value operator>>(Operand bits) const;
  Value operator-() const;
  Value operator!() const;

  Value operator==(Operand other) const;
  Value operator!=(Operand other) const;
  Value operator<(Operand other) const;
  Value operator<=(Operand other) const;
  Value operator>(Operand other) const;
  Value operator>=(Operand other) const;

 private:
  friend class Emitter;
  Value(Emitter* emitter, LLVMOpaqueValue* handle, Machine type)
      : emitter_(emitter), handle_(handle), type_(type) {}

  /// The number of elements; zero unless it is a vector.
  unsigned count() const;
  LLVMOpaqueType* shapedAs(Machine type) const;
  Value like(const Operand& operand) const;
  Value binary(int integerOpcode, int floatOpcode, const Operand& other) const;
  Value compare(int integerPredicate, int floatPredicate, const Operand& other) const;

  Emitter* emitter_ = nullptr;
  LLVMOpaqueValue* handle_ = nullptr;
  Machine type_ = Machine::I64;
};

/// A value, or a number that takes the type of the value that it meets.
class Operand {
 public:
  Operand(Value value) : value_(value) {}
  Operand(int64_t number) : number_(number) {}

 private:
  friend class Value;
  std::optional<Value> value_;
  int64_t number_ = 0;
};

/// A place to jump to. It must be entered once.
class Label {
 private:
  friend class Emitter;
  LLVMOpaqueBasicBlock* block_ = nullptr;
  std::vector<Value> parameters_;
};

enum class Odds { Even, Rare };

struct Checked {
  Value value;
  Value overflow;
};

/// The functions of one program.
class Module {
 public:
  Module();
  Module(const Module&) = delete;
  ~Module();

  std::string print() const;
  /// Appends to the name of each function that is defined here.
  void addSuffix(std::string_view suffix);
  LLVMOpaqueModule* handle() const { return module_; }

 private:
  friend class Emitter;
  LLVMOpaqueContext* context_;
  LLVMOpaqueModule* module_;
  std::map<std::string, LLVMOpaqueValue*, std::less<>> data_;
};

/// Writes one function, which has the signature of a kernel::StageFunction.
class Emitter {
 public:
  Emitter(Module& module, const std::string& name);
  Emitter(const Emitter&) = delete;
  ~Emitter();

  Value frame() { return argument(0); }
  Value begin() { return argument(1); }
  Value end() { return argument(2); }

  Value number(Machine type, int64_t value);
  Value word(int64_t value) { return number(Machine::I64, value); }
  Value bit(bool value) { return number(Machine::Bit, value); }
  Value floatOfBits(Machine type, uint64_t bits);
  /// The address of constant bytes.
  Value data(std::string_view bytes);
  /// The address of new memory on the stack, aligned to 16 bytes.
  Value stack(size_t size);

  Value load(Machine type, Value address);
  Value loadWord(Value address) { return load(Machine::I64, address); }
  /// A word that no call changes, loaded once when the function begins. `base` is the frame, or such a word.
  Value loadOnce(Value base, size_t offset);
  void store(Value address, Value value);
  void copy(Value target, Value source, Value size);

  Value loadVector(Machine type, unsigned count, Value address);
  Value repeat(Value number, unsigned count);
  /// A vector of bits as an integer of that many.
  Value pack(Value bits, Machine type);

  Value select(Value condition, Value ifTrue, Value ifFalse);
  Checked add(Value a, Value b) { return checked("llvm.sadd.with.overflow", a, b); }
  Checked subtract(Value a, Value b) { return checked("llvm.ssub.with.overflow", a, b); }
  Checked multiply(Value a, Value b) { return checked("llvm.smul.with.overflow", a, b); }
  /// Without a result type, the value that it gives is of no use.
  Value call(std::optional<Machine> result, Value function, const std::vector<Value>& arguments);

  Label label(const char* name, const std::vector<Machine>& parameters = {});
  /// After this or leave(), a label must be entered.
  void jump(const Label& target, const std::vector<Value>& arguments = {});
  void jumpIf(Value condition, const Label& target, const std::vector<Value>& arguments = {},
              Odds odds = Odds::Even);
  const std::vector<Value>& enter(const Label& label);
  void leave(Value result);

  template <typename Body>
  void when(Value condition, const Body& body) {
    const Label after = label("after");
    jumpIf(!condition, after);
    body();
    jump(after);
    enter(after);
  }

 private:
  friend class Value;

  LLVMOpaqueType* typeOf(Machine type) const;
  LLVMOpaqueValue* pointer(Value address);
  Value argument(unsigned index);
  Checked checked(std::string_view intrinsic, Value a, Value b);
  void pass(const Label& target, const std::vector<Value>& arguments);

  Module& module_;
  LLVMOpaqueValue* function_;
  LLVMOpaqueBuilder* builder_;
};

}  // namespace domino::codegen
