#include "data/kinds/kinds.h"

#include "base/error.h"

namespace clickmill {

const Kind& kind_of(const pb::Feature& feature) {
  for (const Kind* kind : kKinds) {
    if (kind->name == feature.kind()) return *kind;
  }
  throw bad_input("the model reads {} as {}, a kind that this clickmill lacks; upgrade it",
                  quoted_text(feature.name()), quoted_text(feature.kind()));
}

pb::Feature with_kind(const Kind& kind, pb::Feature feature) {
  feature.set_kind(std::string(kind.name));
  feature.set_numeric(kind.numeric);
  feature.set_max_length(kind.max_length);
  return feature;
}

}  // namespace clickmill
