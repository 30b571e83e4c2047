#pragma once

#include <map>
#include <memory>
#include <vector>

#include "compute/backend.h"
#include "proto/signature_facts.h"

namespace clickmill {

// A tower's programs for batches whose rows have some features in common. Each is compiled when it
// is first needed.
class ContextPrograms {
 public:
  // `graphs` score plain batches, by their size. It borrows the back end.
  ContextPrograms(const pb::ModelSignature& signature, std::map<int64_t, Graph> graphs,
                  Backend& backend);

  // `shared` has a flag for each feature. Null if the plain program would do about as well, or if
  // there are too many sets of features already.
  Program* find(int64_t size, const std::vector<bool>& shared);

 private:
  std::unique_ptr<Program> compile(Graph graph, const std::vector<bool>& shared) const;

  std::map<int64_t, Graph> graphs_;
  Backend& backend_;
  // By the slot of each table's index: the features that each of its fields depends on.
  std::map<int, std::vector<std::vector<int>>> fields_;
  // By the shared features, and then by size.
  std::map<std::vector<bool>, std::map<int64_t, std::unique_ptr<Program>>> programs_;
};

}  // namespace clickmill
