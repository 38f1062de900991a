#include "cli/option_names.hpp"

namespace modelc::cli {

std::string InOptionTerms(std::string fix) {
  const auto replace = [&](std::string_view from, std::string_view to) {
    if (const std::size_t at = fix.find(from); at != std::string::npos) fix.replace(at, from.size(), to);
  };
  replace("draw samples with Algorithm::kGibbsSampling and Samples(x)", "leave out --algorithm");
  replace("give a start with InitialiseTo, ", "");
  for (const AlgorithmName& name : kAlgorithmNames) {
    const std::string option = "--algorithm " + std::string(name.option);
    replace("Algorithm::" + std::string(name.enumerator), option);
    replace(name.enumerator, option);
  }
  replace("EngineOptions::memory_budget", "--memory");
  replace(" or EngineOptions::compiler", "");
  replace(" or EngineOptions::cache_directory", "");
  replace("raise max_sweeps", "raise --max-sweeps");
  replace("set sweeps", "set --sweeps");
  return fix;
}

}  // namespace modelc::cli
