// Gives libFuzzer's input to the reader that $MODELC_FUZZ names. Anything but an answer or a modelc::Error is a fault.

#include <cstdint>
#include <cstdlib>
#include <modelc/network.hpp>
#include <modelc/runtime/distributions.hpp>

#include "cli/model_data.hpp"
#include "modelc/engine/files.hpp"

namespace modelc {
namespace {

template <typename T>
void TryToGet(const Posteriors& all, const std::string& name) try {
  all.Get<T>(name);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has another type, or is refused.
}

template <typename... Families>
void GetAll(const Posteriors& all) {
  for (const std::string& name : all.Names())
    (TryToGet<Families>(all, name), ...), (TryToGet<std::vector<Families>>(all, name), ...);
}

void Read(const std::string& format, const std::string& path) {
  using Element = csoft::Parameter::Element;
  static const std::vector<csoft::Parameter> kParameters = {
      {"a", "ints", Element::kInt, {-1}, false, true},      {"b", "ints", Element::kInt, {-1}, true, true},
      {"x", "table", Element::kReal, {-1, -1}, true, true}, {"n", "real", Element::kReal, {}, false, true},
      {"t", "texts", Element::kText, {-1}, false, true},    {"y", "pair", Element::kBool, {2}, false, true}};
  if (format == "csv" || format == "json") {
    cli::BindData(kParameters, {&path, 1});
  } else if (format == "posteriors") {
    const Posteriors all = Posteriors::Parse(dist::ReadWholeFile(path, {}), path, {});
    GetAll<Gaussian, Bernoulli, Discrete, Beta, Gamma, GammaPower, Dirichlet, VectorGaussian, Wishart>(all);
  } else if (format == "evid") {
    ReadFindings(path, {.nodes = {{"0", {"0", "1"}}, {"1", {"0", "1", "2"}}}});
  } else {
    ReadNetwork(path);
  }
}

}  // namespace
}  // namespace modelc

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) try {
  static const std::string kFormat = std::getenv("MODELC_FUZZ") != nullptr ? std::getenv("MODELC_FUZZ") : "bif";
  static const modelc::detail::TemporaryFolder kFolder(std::filesystem::temp_directory_path());
  const std::string path = kFolder.Path() / ("input." + kFormat);
  std::filesystem::remove(path);
  modelc::detail::WriteNewFile(path, {reinterpret_cast<const char*>(bytes), size});
  modelc::Read(kFormat, path);
  return 0;
} catch (const modelc::Error&) {
  return 0;
}
