// A syntax as CBOR. Records are arrays of their fields, and a node is followed by its parts.

#include "modelc/csoft/syntax.hpp"

#include <nlohmann/json.hpp>

namespace modelc::csoft {
namespace {

using Json = nlohmann::json;

/// Raise it with any change to the forms, the intrinsics or this layout.
constexpr std::string_view kVersion = "modelc csoft syntax 1";
constexpr std::size_t kNodeFields = 6;

[[noreturn]] void FailDamaged() {
  throw FileError({}, "the translation of the model is damaged, or comes from another release of modelc",
                  "translate the model again, with the modelc-csoft that was built with this library");
}

void Require(bool holds) {
  if (!holds) FailDamaged();
}

bool IsIndex(std::int64_t index, std::size_t size) { return index >= 0 && static_cast<std::size_t>(index) < size; }

Json WriteNode(const Node& node) {
  Json json = Json::array({node.form, node.type, node.place, node.integer, node.real, node.text});
  for (const Node& part : node.parts) json.push_back(WriteNode(part));
  return json;
}

Node ReadNode(const Json& json) {
  Node node{json.at(0), json.at(1), json.at(2), json.at(3), json.at(4), json.at(5)};
  node.parts.reserve(json.size() - kNodeFields);
  for (std::size_t i = kNodeFields; i < json.size(); ++i) node.parts.push_back(ReadNode(json[i]));
  return node;
}

void CheckNode(const Node& node, const Function& function, const Syntax& syntax) {
  Require(node.form <= Form::kUnsupported && node.type <= Scalar::kText && IsIndex(node.place, syntax.places.size()));
  if (node.form == Form::kSlot || node.form == Form::kBind) Require(IsIndex(node.integer, function.slots));
  if (node.form == Form::kCall || node.form == Form::kGlobal) Require(IsIndex(node.integer, syntax.functions.size()));
  for (const Node& part : node.parts) CheckNode(part, function, syntax);
}

Syntax Read(const Json& json) {
  Require(json.at(0).get<std::string>() == kVersion);
  Syntax syntax;
  for (const Json& file : json.at(1)) syntax.files.push_back({file.at(0), file.at(1)});
  for (const Json& place : json.at(2)) {
    syntax.places.push_back({place.at(0), place.at(1), place.at(2)});
    Require(IsIndex(syntax.places.back().file, syntax.files.size()));
  }
  for (const Json& function : json.at(3)) {
    syntax.functions.push_back({function.at(0), function.at(1), ReadNode(function.at(2))});
  }
  for (const Json& row : json.at(4)) {
    syntax.parameters.push_back({row.at(0), row.at(1), row.at(2), row.at(3), row.at(4), row.at(5), {}});
    syntax.types.push_back(row.at(6));
    syntax.parameter_places.push_back(row.at(7));
    syntax.defaults.push_back(row.at(8));
    Require(IsIndex(syntax.parameter_places.back(), syntax.places.size()));
    Require(syntax.defaults.back() == -1 || IsIndex(syntax.defaults.back(), syntax.functions.size()));
  }
  Require(!syntax.functions.empty());
  for (const Function& function : syntax.functions) CheckNode(function.body, function, syntax);
  return syntax;
}

}  // namespace

std::string WriteSyntax(const Syntax& syntax) {
  Json json = Json::array({kVersion, Json::array(), Json::array(), Json::array(), Json::array()});
  for (const SourceFile& file : syntax.files) json[1].push_back(Json::array({file.name, file.text}));
  for (const Place& place : syntax.places) json[2].push_back(Json::array({place.file, place.line, place.column}));
  for (const Function& function : syntax.functions) {
    json[3].push_back(Json::array({function.name, function.slots, WriteNode(function.body)}));
  }
  for (std::size_t i = 0; i < syntax.parameters.size(); ++i) {
    const Parameter& it = syntax.parameters[i];
    json[4].push_back(Json::array({it.name, it.type, it.element, it.extents, it.optional, it.has_default,
                                   syntax.types[i], syntax.parameter_places[i], syntax.defaults[i]}));
  }
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

Syntax ReadSyntax(std::string_view bytes) {
  try {
    return Read(Json::from_cbor(bytes));
  } catch (const Json::exception&) {
    FailDamaged();
  }
}

}  // namespace modelc::csoft
