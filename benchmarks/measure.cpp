#include "measure.hpp"

#include <fmt/core.h>

#include <fstream>
#include <stdexcept>

namespace bench {
// Unlike getrusage's, it starts afresh at exec.
double PeakMebibytes() {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kibibytes) return kibibytes / 1024;
  }
  throw std::runtime_error("error: /proc/self/status does not give the peak memory");
}

void Report(const Request& request, const Measurement& measurement, const std::function<void(const Take&)>& means) {
  std::optional<double> first_mean;
  means([&](double mean) { first_mean = first_mean.value_or(mean); });
  if (!request.means_file.empty()) {
    std::ofstream file(request.means_file);
    means([&](double mean) { file << fmt::format("{}\n", mean); });
    if (!file.flush()) throw std::runtime_error(request.means_file.string() + ": error: the means cannot be written");
  }
  // As in the peer's output, a fixed number of sweeps counts as converged.
  fmt::print(R"({{"workload":"{}","compile_s":{:.6f},"compiled":{:d},"run_s":{:.6f},"sweeps":{},"converged":{:d},)"
             R"("peak_mib":{:.1f}{}{}}})"
             "\n",
             request.workload, measurement.first.compile_seconds, measurement.first.compilations > 0,
             measurement.run_seconds, measurement.last.sweeps, measurement.last.converged || measurement.lower_bound,
             PeakMebibytes(), first_mean ? fmt::format(R"(,"first_mean":{:.6g})", *first_mean) : "",
             measurement.lower_bound ? fmt::format(R"(,"lower_bound":{:.2f})", *measurement.lower_bound) : "");
}

}  // namespace bench
