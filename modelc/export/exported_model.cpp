#include <algorithm>
#include <utility>

#include "modelc/export/linked_programs.hpp"
#include "modelc/export/model_image.hpp"
#include "modelc/exported.hpp"

namespace modelc::detail {
namespace {

/// A range that takes its size from the rows of an input.
struct Follower {
  RangePtr range;
  const Node* array;
  int depth;
};

std::vector<Follower> FollowersIn(const ModelImage& image) {
  std::vector<Follower> followers;
  for (const ModelImage::Input& input : image.inputs) {
    if (input.range) continue;
    const Node& array = *input.variable.term->variable;
    for (int depth = 0; depth < array.rank; ++depth) {
      RangePtr range = array.ranges[depth];
      if (range->size_term) range = range->size_term->op == ir::Op::kSize ? range->size_term->range : nullptr;
      if (range && std::ranges::count(image.inputs, range, &ModelImage::Input::range) == 0)
        followers.push_back({range, &array, depth});
    }
  }
  // The first input has the last word, so that an error blames a later one for disagreeing.
  std::ranges::reverse(followers);
  return followers;
}

}  // namespace

struct ExportedModel::State {
  EngineOptions options;
  InferenceEngine engine;
  ModelImage image;
  std::vector<Follower> followers = FollowersIn(image);
  std::vector<Handle> models = image.OneOfEachModel();
  bool unfinished = false;
};

ExportedModel::ExportedModel(const Linked& linked, EngineOptions options, Location where) {
  options = WithLinkedPrograms(linked, std::move(options), where);
  state_ = std::make_unique<State>(State{options, InferenceEngine(options, where), LoadImage(linked.model)});
}

ExportedModel::ExportedModel(ExportedModel&& other) noexcept = default;
ExportedModel& ExportedModel::operator=(ExportedModel&& other) noexcept = default;
ExportedModel::~ExportedModel() = default;

const Handle& ExportedModel::Input(int position) const { return state_->image.inputs[position].variable; }
const Handle& ExportedModel::Output(int position) const { return state_->image.outputs[position]; }
InferenceEngine& ExportedModel::Engine() const { return state_->engine; }

void ExportedModel::Resize(int position, int size, Location where) {
  detail::Resize(*state_->image.inputs[position].range, size, where);
}

void ExportedModel::Begin(Location where) {
  // An engine that has failed may be left wanting a program that is not here.
  if (std::exchange(state_->unfinished, true)) state_->engine = InferenceEngine(state_->options, where);
  for (const auto& [range, array, depth] : state_->followers) {
    const std::vector<std::size_t>& lengths = array->data.lengths[depth];
    if (!lengths.empty()) detail::Resize(*range, static_cast<std::int64_t>(lengths[0]), where);
  }
}

double ExportedModel::LogEvidence(Location where) {
  double total = 0;
  for (const Handle& model : state_->models) total += state_->engine.LogEvidence(Variable<bool>(model), where);
  return total;
}

void ExportedModel::End() { state_->unfinished = false; }

}  // namespace modelc::detail
