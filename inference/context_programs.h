#pragma once

#include <list>
#include <map>
#include <memory>
#include <vector>

#include "compute/backend.h"
#include "proto/signature_facts.h"

namespace clickmill {

// A tower's programs for batches whose rows have some features in common. Each is compiled when it
// is first needed, and those that were used last are kept.
class ContextPrograms {
 public:
  // `graphs` score plain batches, by their size. It borrows the back end.
  ContextPrograms(const pb::ModelSignature& signature, std::map<int64_t, Graph> graphs,
                  Backend& backend);

  // `shared` has a flag for each feature. Null if the plain program would do about as well. The
  // program lasts until the next call.
  Program* find(int64_t size, const std::vector<bool>& shared);

 private:
  struct Kept {
    int64_t size;
    std::vector<bool> shared;
    std::unique_ptr<Program> program;
  };

  std::unique_ptr<Program> compile(Graph graph, const std::vector<bool>& shared) const;

  std::map<int64_t, Graph> graphs_;
  Backend& backend_;
  // By the slot of each table's index: the features that each of its fields depends on.
  std::map<int, std::vector<std::vector<int>>> fields_;
  std::list<Kept> kept_;  // The last to be used is first.
};

}  // namespace clickmill
