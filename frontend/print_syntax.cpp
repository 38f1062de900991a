#include "print_syntax.hpp"

#include <fmt/format.h>

#include <array>

#include "nodes.hpp"

namespace modelc::csoft {
namespace {

constexpr std::size_t kWidth = 120;
constexpr std::array kScalars = {"",    "bool", "i8",  "u8",    "i16",    "u16", "i32",
                                 "u32", "i64",  "u64", "float", "double", "text"};
constexpr std::array kForms = {"literal",    "uninitialised", "record",   "list",   "fill",   "convert",  "",
                               "$",          "bind $",        "cell",     "global", "load",   "take",     "store",
                               "element",    "offset",        "distance", "length", "append", "truncate", "do",
                               "if",         "loop",          "block",    "exit",   "call",   "invoke",   "",
                               "unsupported"};
static_assert(kScalars.size() == static_cast<std::size_t>(Scalar::kText) + 1);
static_assert(kForms.size() == static_cast<std::size_t>(Form::kUnsupported) + 1);

std::string Head(const Node& node, const Syntax& syntax) {
  const char* form = kForms[static_cast<int>(node.form)];
  const char* type = kScalars[static_cast<int>(node.type)];
  switch (node.form) {
    case Form::kLiteral:
      if (node.type == Scalar::kNone) return "null";
      if (node.type == Scalar::kText) return fmt::format("{:?}", node.text);
      return IsReal(node.type) ? fmt::format("{}:{}", node.real, type) : fmt::format("{}:{}", node.integer, type);
    case Form::kSlot:
    case Form::kBind:
      return fmt::format("{}{}", form, node.integer);
    case Form::kBlock:
    case Form::kExit:
      return fmt::format("{} {}", form, node.integer);
    case Form::kCall:
    case Form::kGlobal:
      return fmt::format("{} {} {}", form, node.integer, syntax.functions[node.integer].name);
    case Form::kConvert:
      return type;
    case Form::kOperator:
    case Form::kIntrinsic:
      return node.text;
    default:
      return node.text.empty() ? form : fmt::format("{} {:?}", form, node.text);
  }
}

/// On one line if it fits.
std::string Print(const Node& node, const Syntax& syntax, std::size_t indent) {
  std::string head = Head(node, syntax);
  if (node.parts.empty()) return head;
  std::vector<std::string> parts;
  parts.reserve(node.parts.size());
  for (const Node& part : node.parts) parts.push_back(Print(part, syntax, indent + 2));
  std::string line = fmt::format("{}({})", head, fmt::join(parts, ", "));
  if (indent + line.size() <= kWidth && line.find('\n') == std::string::npos) return line;
  const std::string margin = "\n" + std::string(indent + 2, ' ');
  return fmt::format("{}({}{})", head, margin, fmt::join(parts, "," + margin));
}

}  // namespace

std::string PrintSyntax(const Syntax& syntax) {
  std::string text;
  for (const Parameter& it : syntax.parameters) text += fmt::format("parameter {} {}\n", it.type, it.name);
  int index = 0;
  for (const Function& function : syntax.functions) {
    text += fmt::format("function {} {}\n  {}\n", index++, function.name, Print(function.body, syntax, 2));
  }
  return text;
}

}  // namespace modelc::csoft
