#include "modelc/sampling/choose.hpp"

#include <fmt/core.h>

#include "modelc/csoft/graph.hpp"

namespace modelc::sampling {
namespace {

using csoft::Series;

/// In instructions of the machine, of which it runs about 100 million a second.
constexpr double kWorkOfRescue = 2e9;
/// Particles that are worth fewer have lost track of a parameter, and the engine does better.
constexpr double kFewestInPlaceOfEngine = 400;

std::string Because(const Error& error) {
  return fmt::format("{}: {}", error.Where().Short(), error.Cause().substr(0, error.Cause().find('\n')));
}

/// Nothing if sampling is too much work, or gives no answer.
std::optional<Answer> TrySampling(const Job& job, const Error& failure, double most_work) {
  try {
    return Sample(job, most_work);
  } catch (const ConvergenceError&) {
    return std::nullopt;
  } catch (const ContradictionError&) {
    return std::nullopt;
  } catch (const UnsupportedError&) {
    return std::nullopt;
  } catch (const ValueError&) {
    if (dynamic_cast<const UnsupportedError*>(&failure) != nullptr &&
        dynamic_cast<const SampledInTurns*>(&failure) == nullptr)
      throw;
    return std::nullopt;
  }
}

}  // namespace

std::vector<Series> Choose(const Job& job, const Compiled& compiled, std::optional<csoft::SamplingReport>& report) {
  const auto take = [&](Answer answer, std::string reason) {
    report = std::move(answer.report);
    report->reason = std::move(reason);
    return std::move(answer.results);
  };
  if (job.options.algorithm != Algorithm::kAutomatic) return take(*Sample(job), "it was asked for by name");
  try {
    return compiled(/*may_give_way=*/true);
  } catch (const SampledInTurns& error) {
    std::optional<Answer> answer = TrySampling(job, error, dist::kInfinity);
    if (answer && answer->report.effective_samples >= kFewestInPlaceOfEngine)
      return take(std::move(*answer), Because(error));
    answer.reset();
    return compiled(/*may_give_way=*/false);
  } catch (const csoft::NoFixedGraph& error) {
    return take(*Sample(job), Because(error));
  } catch (const csoft::FinalError&) {
    throw;
  } catch (const InternalError&) {
    throw;
  } catch (const CompilerError&) {
    throw;
  } catch (const Error& error) {
    // The compiler also considers states that no run reaches. An error that a run does reach is thrown by that run.
    std::optional<Answer> answer = TrySampling(job, error, kWorkOfRescue);
    if (!answer) throw;
    return take(std::move(*answer), Because(error));
  }
}

}  // namespace modelc::sampling
