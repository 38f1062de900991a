#pragma once

// What the front end makes of a model: a small language without classes, templates, overloads or references.
//
// A value is a number, a record, a list, a dictionary or a pointer, and copying one copies all of it.
// - Whatever C++ calls a glvalue is a pointer here, and so are references and iterators.
// - A struct, pair, tuple or closure is a record of its bases and then its fields. An optional is {engaged, value}.
// - A C array, std::array, std::vector, initializer_list or Vector is a list, and a Matrix is a list of rows.
// - A string is a number of the type kText, which stands for its characters. A function is its position in `functions`.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "modelc/csoft_program.hpp"

namespace modelc::csoft {

enum class Scalar : std::uint8_t {
  kNone,  ///< No number.
  kBool,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kFloat,
  kDouble,
  kText,
};

inline bool IsReal(Scalar type) { return type == Scalar::kFloat || type == Scalar::kDouble; }

/// The comments give a node's parts, which are evaluated from left to right.
enum class Form : std::uint8_t {
  // Values.
  kLiteral,        ///< `integer`, `real` or `text`, by its type. With no type it is the null pointer.
  kUninitialised,  ///< It may be copied and overwritten, but not computed with.
  kRecord,         ///< (field...)
  kList,           ///< (element...)
  kFill,           ///< (count, element): a list of copies.
  kConvert,        ///< (number) to the node's type.
  /// (operand...) of one type, but for a shift. `text` is one of + - * / % < == & | ^ << >> with two operands, or of
  /// - ~ ! with one. < and == compare pointers and texts too, and + joins texts. Reals also have <=, for NaN. The other
  /// comparisons are made of these, and && and || are kIf.
  kOperator,

  // Memory.
  kSlot,      ///< The value in the slot `integer` of this call. For a variable that is a pointer to it.
  kBind,      ///< (value): puts it in that slot. Slots are no memory: each binding is new, like a declaration.
  kCell,      ///< (value): a pointer to new memory that holds it. `text` is the variable's name, if it has one.
  kGlobal,    ///< A pointer to a constant, which the function `integer` computes when it is first used.
  kLoad,      ///< (pointer)
  kTake,      ///< (pointer): loads, and ends the life of the cell. A constructor returns its object so.
  kStore,     ///< (value, pointer): gives the pointer. `text` is the name of the field, if it is one.
  kElement,   ///< (pointer to a list or a record, index): a pointer to that part. It may be one past the end.
  kOffset,    ///< (pointer to an element, count)
  kDistance,  ///< (pointer, pointer): the first less the second.
  kLength,    ///< (pointer to a list or a dictionary)
  kAppend,    ///< (pointer to a list, element)
  kTruncate,  ///< (pointer to a list, a length that is no greater)

  // Control. kExit stands only where a statement does: under kSequence, kIf's arms, kBlock and kLoop's body.
  kSequence,  ///< (part...): the value of the last.
  kIf,        ///< (condition, then, otherwise): the value of the arm.
  kLoop,      ///< (condition, body, step). `break` exits a kBlock round it, and `continue` one that is its body.
  kBlock,     ///< (body). `integer` is its label: one more than that of the block round it. A call is the block 0.
  kExit,      ///< () leaves the block `integer`, and (value) returns from the call.
  kCall,      ///< (argument...) of the function `integer`. They fill its first slots as they are, with no cells.
  kInvoke,    ///< (function, argument...)

  kIntrinsic,    ///< (argument...) of the function `text`. See below.
  kUnsupported,  ///< An error if it is reached. `text` is the cause, a new line and the fix.
};

// Intrinsics take and give values, not pointers, unless that is said.
// - A function of <cmath> by its name in std, such as "exp", "abs" (integers too), "pow", "fmod" or "isnan".
// - "Logistic"(x), "InnerProduct"(list, list), "Softmax"(list), "MatrixTimesVector"(matrix, vector),
//   "VectorPlus"(vector, vector), "VectorTimesScalar"(vector, x), "MatrixTimesScalar"(matrix, x), "Inverse"(matrix).
// - A distribution as C++ names its constructor or factory, such as "Gaussian", "Gamma::FromShapeAndRate" or
//   "Discrete::Uniform", with the arguments that the user wrote and no Location. A list in braces is one argument.
// - "random"(distribution), "constrain"(condition), "observe"(distribution, value), "initialise"(value, distribution),
//   "infer"(value, the literal text of the argument).
// - "length"(text), "character"(text, index), "substring"(text, first, count), "to_string"(number), "print"(number).
// - "dictionary"(the literal text of one letter for each number in a key: t for a text, and else n) is empty. These
//   take a pointer to one, and give a pointer to an entry or null: "find"(dictionary, key), "first"(dictionary),
//   "insert"(dictionary, key, entry), which keeps an entry that is there, and "next"(pointer to an entry), in the order
//   of the keys. "erase"(dictionary, key) gives how many it removed.
// - Only a factor graph that is sampled has "select"(0 or 1, real, real), "call"(real...) of `calls[integer]`,
//   "entry"(list) at `integer`, "observe"(a log weight, alone) and "carry"(value), at which a particle waits for its
//   next program.

struct Node {
  Form form = Form::kSequence;
  Scalar type = Scalar::kNone;  ///< Of its value.
  int place = 0;  ///< In `places`. Zero in a library's code, whose errors are reported at the user's call.
  std::int64_t integer = 0;
  double real = 0;
  std::string text = {};         // NOLINT(readability-redundant-member-init)
  std::vector<Node> parts = {};  // NOLINT(readability-redundant-member-init)
};

struct Function {
  std::string name;
  int slots = 0;
  Node body;  ///< It gives a value only by kExit.
};

struct SourceFile {
  std::string name;
  std::string text;
};

struct Place {
  int file = 0;
  int line = 0;
  int column = 0;
};

struct Syntax {
  std::vector<SourceFile> files;  ///< The user's own, the main one first.
  std::vector<Place> places;      ///< The first is no place.
  /// The first is `Model`. Its first slots hold pointers to the values of the parameters, even those taken by value.
  std::vector<Function> functions;
  /// The `where` of each is unset. An integer or a real reaches the model as an int or a double, converted to `types`.
  std::vector<Parameter> parameters;
  std::vector<Scalar> types;          ///< Of the elements of each parameter.
  std::vector<int> parameter_places;  ///< In `places`.
  std::vector<int> defaults;          ///< For each parameter, the function that gives its default value, or -1.
  std::vector<std::function<double(std::span<const double>)>> calls;  ///< They are never written out.
};

std::string WriteSyntax(const Syntax& syntax);
/// Throws FileError if the bytes are damaged or from another release.
Syntax ReadSyntax(std::string_view bytes);

}  // namespace modelc::csoft
