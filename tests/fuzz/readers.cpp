// Gives libFuzzer's input to the reader that $MODELC_FUZZ names. Anything but an answer or a refusal is a fault.

#include <cstdint>
#include <cstdlib>
#include <map>
#include <modelc/network.hpp>
#include <modelc/runtime/distributions.hpp>

#include "cli/data_readers.hpp"
#include "cli/learned.hpp"
#include "cli/network_cases.hpp"
#include "football/results_file.hpp"
#include "modelc/csoft/syntax.hpp"
#include "modelc/engine/checkpoint.hpp"
#include "modelc/engine/digest.hpp"
#include "scratch.hpp"

namespace modelc {
namespace {

using Element = csoft::Parameter::Element;

const std::vector<csoft::Parameter>& Parameters() {
  static const std::vector<csoft::Parameter> kParameters = {
      {"a", "ints", Element::kInt, {-1}, false, true},      {"b", "ints", Element::kInt, {-1}, true, true},
      {"x", "table", Element::kReal, {-1, -1}, true, true}, {"n", "real", Element::kReal, {}, false, true},
      {"t", "texts", Element::kText, {-1}, false, true},    {"y", "pair", Element::kBool, {2}, false, true}};
  return kParameters;
}

const Network& Garden() {
  static const Network kGarden{.nodes = {{"rain", {"yes", "no"}}, {"a=b", {"0", "1", ">=2"}}, {"a", {"b=0", "NA"}}}};
  return kGarden;
}

/// Returns its path.
std::string FileOf(const std::string& name, std::string_view bytes) {
  static const testing::Scratch kFolder;
  std::filesystem::remove(kFolder / name);
  return kFolder.Write(name, bytes);
}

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

void Posterior(std::string_view bytes) {
  GetAll<Gaussian, Bernoulli, Discrete, Beta, Gamma, GammaPower, Dirichlet, VectorGaussian, Wishart>(
      Posteriors::Parse(bytes, "input", {}));
}

/// Reads a small table under these columns and numberings.
void BindTable(const cli::Sources& sources, std::span<const cli::Numbering> numberings) {
  static const std::string kTable = FileOf("table.csv", "a,b,c,d\nAnn,Bo,1,2\nBo,,3,4\n");
  cli::BindNamedData(Parameters(), {&kTable, 1}, {}, sources, numberings);
}

void Saved(std::string_view bytes) {
  const cli::Learned learned = cli::ReadLearned(FileOf("saved", bytes), "m.cpp", Parameters());
  BindTable({.columns = learned.columns}, learned.numberings);
}

void Part(std::string_view bytes) {
  cli::SplitFile file(FileOf("part.csv", bytes));
  std::vector<cli::Values> values;
  for (const csoft::Parameter& parameter : Parameters()) values.emplace_back(parameter, /*is_category=*/false);
  cli::ReadCsvPart(file, values, 0, {});
}

/// With the right checksum, so that the entries are read.
void Checkpoint(std::string_view bytes) {
  const std::string key(32, '0');
  detail::CheckpointFile file(FileOf("checkpoint", std::string(bytes) + detail::Digest(bytes)), {});
  file.Store(key, file.Find(key));
}

/// Each line is the value of --evidence, or after a '~' of --soft.
void Evidence(std::string_view bytes) {
  cli::NetworkRequest request;
  for (const csv::Line& line : csv::SplitLines(bytes)) {
    const std::string text(line.text.substr(0, line.text.find('\n')));
    text.starts_with('~') ? request.soft.push_back(text.substr(1)) : request.evidence.push_back(text);
  }
  cli::EvidenceOf(request, Garden());
}

void Cases(std::string_view bytes) {
  cli::CasesFile(FileOf("cases", bytes), Garden(), {}, cli::EvidenceOf({}, Garden())).ForEachCase([](const auto&) {});
}

void Read(const std::string& format, std::string_view bytes) {
  static const std::map<std::string, void (*)(std::string_view)> kReaders = {
      {"posteriors", Posterior},
      {"saved", Saved},
      {"part", Part},
      {"checkpoint", Checkpoint},
      {"evidence", Evidence},
      {"cases", Cases},
      {"directives",
       [](std::string_view text) { BindTable({}, cli::ReadDirectives(FileOf("m.cpp", text)).numberings); }},
      {"evid", [](std::string_view text) { ReadFindings(FileOf("evid", text), Garden()); }},
      {"football", [](std::string_view text) { football::ParseResults(text, football::Dates::kRequired); }},
      {"syntax", [](std::string_view text) { csoft::ReadSyntax(text); }}};
  if (kReaders.contains(format)) return kReaders.at(format)(bytes);
  const std::string path = FileOf("input." + format, bytes);
  if (format == "csv" || format == "json") {
    cli::BindData(Parameters(), {&path, 1});
  } else {
    ReadNetwork(path);
  }
}

}  // namespace
}  // namespace modelc

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) try {
  static const std::string kFormat = std::getenv("MODELC_FUZZ") != nullptr ? std::getenv("MODELC_FUZZ") : "bif";
  modelc::Read(kFormat, {reinterpret_cast<const char*>(bytes), size});
  return 0;
} catch (const modelc::Error&) {
  return 0;
} catch (const football::InputError&) {
  if (std::getenv("MODELC_FUZZ") != std::string_view("football")) throw;  // The program's readers must add the file.
  return 0;
}
