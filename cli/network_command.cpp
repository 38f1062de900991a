#include "cli/network_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "cli/network_answer.hpp"
#include "cli/network_cases.hpp"
#include "cli/network_evidence.hpp"
#include "cli/option_names.hpp"
#include "cli/output_file.hpp"
#include "cli/report_pages.hpp"
#include "modelc/network/names.hpp"
#include "modelc/network_engine.hpp"

namespace modelc::cli {
namespace {

/// With this place, an error names no line of the program's own source.
const Location kNowhere;

/// The nodes to print: each query once, or else all.
std::vector<int> QueriesOf(const NetworkRequest& request, const Network& network) {
  std::vector<int> nodes;
  if (request.queries.empty()) {
    nodes.resize(network.nodes.size());
    std::iota(nodes.begin(), nodes.end(), 0);
  }
  for (const std::string& name : request.queries) {
    const int node = network.NodeNamed(name, kNowhere);
    if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
  }
  return nodes;
}

class NetworkCommand {
 public:
  explicit NetworkCommand(const NetworkRequest& request)
      : request_(request),
        engine_(ReadNetwork(request.file, kNowhere), request.engine, kNowhere),
        evidence_(EvidenceOf(request, engine_.Structure())),
        queries_(QueriesOf(request, engine_.Structure())),
        printer_(MakePrinter(request, engine_.Structure(), queries_)) {}

  int Run() {
    if (!request_.report.empty())
      RequireWritable("--report", request_.report, std::array{request_.file, request_.evidence_file.value_or("")});
    if (request_.cases_file) {
      AnswerCases();
    } else {
      Show(Ask({}));
    }
    printer_->Finish();
    if (!request_.report.empty()) WriteFile(request_.report, NetworkPage(request_.file, engine_, evidence_, queries_));
    return status_;
  }

 private:
  void AnswerCases() {
    CasesFile cases(*request_.cases_file, engine_.Structure(), request_.ignored_columns, evidence_);
    cases.ForEachCase([&](const Case& one) {
      std::vector<Fault> faults = one.faults;
      try {
        if (faults.empty()) Show(Ask(one.findings), one.number);
      } catch (const ContradictionError& error) {
        faults.push_back({fmt::format("case {} is impossible: {}", one.number, error.Cause()), error.Fix()});
      }
      for (const Fault& fault : faults) {
        Tell(cases.ErrorAt(one.line, fault).what());
        status_ = 1;
      }
    });
  }

  Answer Ask(const std::vector<Finding>& findings) {
    engine_.ClearEvidence();
    for (const Finding finding : evidence_.findings) engine_.Observe(finding, kNowhere);
    for (const auto& [node, likelihoods] : evidence_.likelihoods) engine_.Weigh(node, likelihoods, kNowhere);
    for (const Finding finding : findings) engine_.Observe(finding, kNowhere);

    Answer answer;
    const auto noting_exactness = [&](auto result) {
      answer.exact = answer.exact && engine_.Report().exact;
      return result;
    };
    if (request_.joint) {
      answer.result = noting_exactness(engine_.Joint(queries_, kNowhere));
    } else if (request_.most_probable) {
      answer.result = noting_exactness(engine_.MostProbable(kNowhere));
    } else if (request_.samples > 0) {
      answer.result = noting_exactness(engine_.Samples(request_.samples, kNowhere));
    } else if (request_.queries.empty()) {
      answer.result = noting_exactness(engine_.Marginals(kNowhere));
    } else {
      Marginals marginals;
      for (const int node : queries_) marginals.push_back(noting_exactness(engine_.Marginal(node, kNowhere)));
      answer.result = std::move(marginals);
    }
    // Even where it is not printed, this finds impossible evidence in parts that the queries did not need.
    answer.log_evidence = noting_exactness(engine_.LogEvidence(kNowhere));
    return answer;
  }

  void Show(const Answer& answer, int case_number = 0) {
    if (!answer.exact && !std::exchange(warned_, true)) {
      Tell(
          "warning: the answer is approximate, since an exact one does not fit the memory budget\n"
          "fix: raise --memory, or name fewer nodes with --query");
    }
    printer_->Show(answer, case_number);
  }

  const NetworkRequest& request_;
  NetworkEngine engine_;
  Evidence evidence_;
  std::vector<int> queries_;
  std::unique_ptr<AnswerPrinter> printer_;
  bool warned_ = false;
  int status_ = 0;
};

}  // namespace

int RunNetwork(const NetworkRequest& request) try { return NetworkCommand(request).Run(); } catch (const Error& error) {
  throw Error(kNowhere, error.Cause(), InOptionTerms(error.Fix()));
}

}  // namespace modelc::cli
