#pragma once

// What --report writes.

#include <span>
#include <string>

#include "cli/network_evidence.hpp"
#include "modelc/csoft_program.hpp"
#include "modelc/network_engine.hpp"
#include "modelc/report/page.hpp"

namespace modelc::cli {

/// Notes the programs that answer, from now until it ends.
class ModelPage {
 public:
  explicit ModelPage(csoft::Program& program);
  ModelPage(const ModelPage&) = delete;
  ModelPage& operator=(const ModelPage&) = delete;
  ~ModelPage() { program_.on_answer = nullptr; }

  std::string Html(std::span<const csoft::Series> results);

 private:
  csoft::Program& program_;
  report::Page page_;
};

/// The marginals of `queries`. The engine must hold the evidence.
std::string NetworkPage(const std::string& file, NetworkEngine& engine, const Evidence& evidence,
                        const std::vector<int>& queries);

}  // namespace modelc::cli
