#include "modelc/streaming_filter.hpp"

#include "modelc/engine/engine_state.hpp"
#include "modelc/engine/particles.hpp"
#include "modelc/sampling/straight_line.hpp"

namespace modelc {

struct StreamingFilter::Progress {
  struct Program {
    explicit Program(sampling::StraightLine written)
        : line(std::move(written)), machine(line.syntax, line.places, {}) {}

    sampling::StraightLine line;
    sampling::Machine machine;
  };
  struct Size {
    operators::Shape shape;
    kernel::Index count;
  };

  std::vector<State> states;
  std::vector<Size> sizes;  // Of what is carried.
  std::unique_ptr<Program> program;
  std::optional<sampling::Stream> stream;
};

StreamingFilter::StreamingFilter(const std::vector<State>& states, EngineOptions options, Location where)
    : InferenceEngine(std::move(options), where), progress_(std::make_unique<Progress>(Progress{states})) {
  if (states.empty())
    throw ValueError(where, "the filter carries nothing from step to step", "give it a pair of variables");
  for (const auto& [before, after] : states) {
    const detail::Term& first = *before.handle.term;
    const detail::Term& second = *after.handle.term;
    if (first.variable && second.variable && first.arguments.empty() && second.arguments.empty() &&
        first.kind == second.kind && !first.variable->scope && !second.variable->scope && !first.variable->is_data &&
        !second.variable->is_data)
      continue;
    throw ValueError(where, "a state of the filter is no pair of whole variables of one type",
                     "give two that are made outside any block");
  }
  state_->Serve(nullptr);
}

StreamingFilter::StreamingFilter(StreamingFilter&& other) noexcept = default;
StreamingFilter& StreamingFilter::operator=(StreamingFilter&& other) noexcept = default;
StreamingFilter::~StreamingFilter() = default;

void StreamingFilter::Step(Location where) {
  Progress& progress = *progress_;
  const detail::Subject subject = detail::SubjectOf(progress.states[0].after.handle, where);
  state_->Validate(subject.model, subject.node, where);
  const auto session = std::make_shared<detail::SampledSession>(*subject.model, subject.node);
  ground::GroundModel& model = session->ground;
  const auto find = [&](const AnyVariable& variable) {
    const int id = model.Find(*variable.handle.term->variable);
    if (id != ir::kNone) return id;
    throw DefinitionError(
        where, "no statement links " + Describe(*variable.handle.term->variable) + " to the first state of the filter",
        "give it a filter of its own");
  };

  std::vector<Progress::Size> sizes;
  std::vector<ground::Term> carried;
  std::unique_ptr<Progress::Program> program;

  const auto sampler = [&](std::span<const ground::Term> asked) {
    program = std::make_unique<Progress::Program>(sampling::Straighten(model.sites, asked, carried, false, where));
    if (!progress.program) progress.stream.emplace(program->machine, state_->workshop.options);
    return detail::ToDrawn(progress.stream->Step(program->machine));
  };
  detail::Deeply([&] {
    for (std::size_t i = 0; i < progress.sizes.size(); ++i) {
      const int before = find(progress.states[i].before);
      if (model.LayoutOf(before).count != progress.sizes[i].count)
        throw SizeError(where, model.snapshot.graph.Describe(before) + " has another size than what is carried into it",
                        "give both one range");
      model.Carry(before, progress.sizes[i].shape);
    }
    model.AddEvidence();
    for (const State& each : progress.states) {
      const int after = find(each.after);
      Progress::Size& size = sizes.emplace_back(Progress::Size{{}, model.LayoutOf(after).count});
      for (kernel::Index position = 0; position < size.count; ++position) {
        const ground::Tensor value = model.Read(after, position);
        size.shape = value.shape;
        carried.insert(carried.end(), value.entries.begin(), value.entries.end());
      }
    }
    std::vector<detail::Slice> slices;
    const std::vector<std::vector<int>> definitions = model.snapshot.graph.Definitions();
    for (int id = 0; id < std::ssize(definitions); ++id) {
      const ir::Variable& variable = model.snapshot.graph.variables[id];
      if (variable.kept && variable.context.empty() && !definitions[id].empty())
        slices.push_back({id, 0, model.LayoutOf(id).count});
    }
    session->Keep(session->Draw(slices, sampler, where));
  });
  progress.sizes = std::move(sizes);

  progress.program = std::move(program);
  state_->Serve(session);
  state_->ReportSampled(session->evidence->report);
}

}  // namespace modelc
