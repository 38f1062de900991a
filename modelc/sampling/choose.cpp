#include "modelc/sampling/choose.hpp"

#include <fmt/core.h>

#include "modelc/csoft/graph.hpp"
#include "modelc/sampling/check.hpp"

namespace modelc::sampling {
namespace {

using csoft::Series;

/// In instructions of the machine, of which it runs about 100 million a second.
constexpr double kWorkOfCheck = 1.6e7;
constexpr double kWorkOfRescue = 2e9;
constexpr std::int64_t kSamplesOfCheck = 2048;

std::string Because(const Error& error) {
  return fmt::format("{}: {}", error.Where().Short(), error.Cause().substr(0, error.Cause().find('\n')));
}

/// Nothing if sampling is too much work, or gives no answer.
std::optional<Answer> TrySampling(const Job& job, double most_work) {
  try {
    return Sample(job, most_work);
  } catch (const ConvergenceError&) {
    return std::nullopt;
  } catch (const ContradictionError&) {
    return std::nullopt;
  } catch (const UnsupportedError&) {
    return std::nullopt;
  }
}

/// What samples prove to be wrong with approximate answers, if a few are enough.
std::optional<std::string> Check(Job job, const std::vector<Series>& results) {
  if (std::ranges::all_of(results, [](const Series& series) { return series.report.exact; })) return std::nullopt;
  // A run takes an instruction or more for each number of its data.
  double numbers = 0;
  for (const auto& [name, input] : job.inputs)
    numbers += static_cast<double>(input.bools.size() + input.ints.size() + input.reals.size() + input.texts.size());
  if (numbers * kSamplesOfCheck > kWorkOfCheck) return std::nullopt;
  job.options.samples = kSamplesOfCheck;
  const std::optional<Answer> few = TrySampling(job, kWorkOfCheck);
  return few ? FindDisagreement(results, few->results) : std::nullopt;
}

}  // namespace

std::vector<Series> Choose(const Job& job, const std::function<std::vector<Series>()>& compiled,
                           std::optional<csoft::SamplingReport>& report) {
  const auto take = [&](Answer answer, std::string reason) {
    report = std::move(answer.report);
    report->reason = std::move(reason);
    return std::move(answer.results);
  };
  if (job.options.algorithm != Algorithm::kAutomatic) return take(*Sample(job), "it was asked for by name");
  std::vector<Series> results;
  try {
    results = compiled();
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
    std::optional<Answer> answer = TrySampling(job, kWorkOfRescue);
    if (!answer) throw;
    return take(std::move(*answer), Because(error));
  }
  std::optional<std::string> fault = Check(job, results);
  std::optional<Answer> answer = fault ? TrySampling(job, kWorkOfRescue) : std::nullopt;
  if (answer) fault = FindDisagreement(results, answer->results);
  if (!answer || !fault) return results;
  CopyNames(results, answer->results);
  return take(std::move(*answer), *fault);
}

}  // namespace modelc::sampling
