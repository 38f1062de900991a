#include "modelc/export/model_image.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "modelc/engine/permanent.hpp"
#include "modelc/export/archive.hpp"

namespace modelc::detail {
namespace {

/// What is only needed to add statements is left out, since a restored model gets no more.
template <typename Stream>
class ModelArchive : public Stream, public Archive<ModelArchive<Stream>> {
 public:
  using Stream::kReads;
  using Stream::Stream;

  /// Nodes that are written as if they had never been observed.
  std::unordered_set<const Node*> emptied;

  /// An object is written where it is first met, and is a number from then on.
  template <typename T>
  void Transfer(std::shared_ptr<T>& pointer) {
    using Object = std::remove_const_t<T>;
    auto [number, fresh] = Number(pointer.get());
    if constexpr (kReads) {
      if (fresh) objects_[number] = std::make_shared<Object>();
      pointer = std::static_pointer_cast<T>(objects_[number]);
    }
    if (fresh) Transfer(const_cast<Object&>(*pointer));
  }

  void Transfer(FunctionPtr& function) {
    std::string name = function ? function->name : "";
    (*this)(name);
    if (kReads && !name.empty()) function = FunctionNamed(name);
    if (function && function->external != nullptr) {
      throw ExportError(statement_, fmt::format("{} is a function of this program, so it cannot be exported", name),
                        "state it with the built-in factors");
    }
  }

  void Transfer(Location& where) {
    const auto [number, fresh] = Number(where.file);
    std::string name;
    if (fresh) {
      const std::string_view path = where.file;
      name = path.substr(path.rfind('/') + 1);
      (*this)(name);
    }
    if constexpr (kReads) {
      if (fresh) files_[number] = Permanent(name);
      where.file = files_[number];
    }
    (*this)(where.line, where.column);
  }

  void Transfer(Term& term) {
    (*this)(term.op, term.kind, term.arguments, term.value, term.variable, term.range, term.size, term.fixed,
            term.function);
  }
  void Transfer(RangeNode& range) { (*this)(range.name, range.size, range.size_term, range.where); }
  void Transfer(Scope& scope) { (*this)(scope.outer, scope.kind, scope.term, scope.where); }

  void Transfer(Node& node) {
    std::string role = node.role;
    (*this)(node.kind, node.name, role, node.ranges, node.rank, node.scope, node.where, node.is_data, node.defined,
            node.partner, node.initial, node.initialised_at);
    if constexpr (kReads) node.role = Permanent(role);
    Data nothing;
    Data& data = emptied.contains(&node) ? nothing : node.data;
    (*this)(data.reals, data.ints, data.bools, data.present, data.lengths, data.shape.rows, data.shape.columns,
            data.low, data.high, data.observed, data.masked, data.where);
    if constexpr (kReads) data.version = data.layout_version = 1;
  }

  void Transfer(Record& record) {
    statement_ = record.where;
    (*this)(record.kind, record.target, record.arguments, record.defines, record.range, record.of_probabilities,
            record.scope, record.where, record.function);
    if constexpr (kReads) record.serial = NextSerial();
  }

  void Transfer(Model& model) {
    std::ranges::sort(model.records, {}, &Record::serial);
    (*this)(model.records);
    if constexpr (kReads) model.version = NextSerial();
  }

  void Transfer(Anchor& anchor) {
    if constexpr (!kReads) anchor.Resolve();
    (*this)(anchor.model);
  }

  void Transfer(Handle& handle) { (*this)(handle.term, handle.anchors); }
  // Any anchor serves an input, since all are observed before the first question, and stay so.
  void Transfer(ModelImage::Input& input) { (*this)(input.variable.term, input.range); }
  void Transfer(ModelImage& image) { (*this)(image.outputs, image.inputs); }

 private:
  /// Transfers the number of an address, which is 0 for null. Returns it, and whether it is new.
  std::pair<std::uint32_t, bool> Number(const void* address) {
    std::uint32_t number = 0;
    if (!kReads && address != nullptr) number = numbers_.try_emplace(address, count_ + 1).first->second;
    (*this)(number);
    return {number, std::exchange(count_, std::max(count_, number)) < number};
  }

  std::uint32_t count_ = 0;
  std::unordered_map<const void*, std::uint32_t> numbers_;
  std::unordered_map<std::uint32_t, std::shared_ptr<void>> objects_;
  std::unordered_map<std::uint32_t, const char*> files_;
  Location statement_;
};

/// The nodes that observing this one fills.
std::vector<const Node*> FilledWith(const Node& node) {
  std::vector<const Node*> nodes{&node};
  if (node.partner) nodes.push_back(node.partner.get());
  if (node.kind == Kind::kDiscrete) nodes.push_back(node.ranges.back()->size_term->variable.get());
  return nodes;
}

}  // namespace

std::vector<Handle> ModelImage::OneOfEachModel() const {
  std::vector<Handle> handles;
  std::set<const Model*> models;
  for (const Handle& output : outputs) {
    const Model& model = *output.anchors[0]->Resolve();
    if (!model.records.empty() && models.insert(&model).second) handles.push_back(output);
  }
  return handles;
}

std::string SaveImage(ModelImage image, bool with_inputs_values, Location where) {
  ModelArchive<ByteWriter> archive;
  for (const ModelImage::Input& input : image.inputs) {
    if (input.range) continue;
    const Node& node = *input.variable.term->variable;
    if (!std::ranges::all_of(node.dependents, [](const auto& dependent) { return dependent.expired(); })) {
      throw ExportError(where, Describe(node) + " holds the points of a Gaussian process, so it cannot be an input",
                        "leave it out of the inputs, which fixes the points");
    }
    if (with_inputs_values) continue;
    for (const Node* filled : FilledWith(node)) archive.emptied.insert(filled);
  }
  archive(image);
  return archive.Written();
}

ModelImage LoadImage(std::string_view bytes) {
  ModelImage image;
  ModelArchive<ByteReader> archive(bytes);
  archive(image);
  for (const Handle& output : image.outputs) output.term->variable->anchor = output.anchors[0];
  for (ModelImage::Input& input : image.inputs) input.variable.anchors = image.outputs.at(0).anchors;
  return image;
}

}  // namespace modelc::detail
