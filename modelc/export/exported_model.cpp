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
  ModelImage image;
  std::vector<Follower> followers = FollowersIn(image);
  std::vector<Handle> models = image.OneOfEachModel();
  std::vector<InferenceEngine> engines = {};
  int latest = 0;
  bool unfinished = false;
};

ExportedModel::ExportedModel(const Linked& linked, EngineOptions options, Location where) {
  options = WithLinkedPrograms(linked, std::move(options), where);
  state_ = std::make_unique<State>(State{std::move(options), LoadImage(linked.model)});
  state_->engines.emplace_back(state_->options, where);
}

ExportedModel::ExportedModel(ExportedModel&& other) noexcept = default;
ExportedModel& ExportedModel::operator=(ExportedModel&& other) noexcept = default;
ExportedModel::~ExportedModel() = default;

const Handle& ExportedModel::Input(int position) const { return state_->image.inputs[position].variable; }
const Handle& ExportedModel::Output(int position) const { return state_->image.outputs[position]; }
const InferenceReport& ExportedModel::Report() const { return state_->engines[state_->latest].Report(); }

InferenceEngine& ExportedModel::Engine(int number) {
  while (std::ssize(state_->engines) <= number) state_->engines.emplace_back(state_->options);
  state_->latest = number;
  return state_->engines[number];
}

void ExportedModel::Resize(int position, int size, Location where) {
  detail::Resize(*state_->image.inputs[position].range, size, where);
}

void ExportedModel::Begin(Location where) {
  // An engine that has failed may be left wanting a program that is not here.
  if (std::exchange(state_->unfinished, true)) {
    for (InferenceEngine& engine : state_->engines) engine = InferenceEngine(state_->options, where);
  }
  for (const auto& [range, array, depth] : state_->followers) {
    const std::vector<std::size_t>& lengths = array->data.lengths[depth];
    if (!lengths.empty()) detail::Resize(*range, static_cast<std::int64_t>(lengths[0]), where);
  }
}

double ExportedModel::LogEvidence(Location where) {
  double total = 0;
  for (int i = 0; i < std::ssize(state_->models); ++i)
    total += Engine(i).LogEvidence(Variable<bool>(state_->models[i]), where);
  return total;
}

void ExportedModel::End() { state_->unfinished = false; }

}  // namespace modelc::detail
