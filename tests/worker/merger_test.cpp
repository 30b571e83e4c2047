#include "models/catalog.h"
#include "ps/table_server.h"
#include "tests/support/files.h"
#include "tests/support/signatures.h"
#include "worker/tower_merger.h"

namespace clickmill {
namespace {

TEST(TowerMerger, MovesATowerManyTimesLargerThanAMessageMayBe) {
  const Security security{.secret = Network::new_secret(), .largest_frame = 300 << 10};
  Network network(security);
  const TableServer server(network,
                           {.specs = {{.dim = 1}}, .address = [] { return "tcp://127.0.0.1:*"; }});
  const ServerRoutes routes{network, {server.endpoints()}};

  TowerSpec spec{.model = {.name = "dnn", .width = 1000}, .training_rows = 4};
  complete_settings(spec.model);
  spec.signature = signature_with({&kCategoryKind});
  fit_signature(spec.model, spec.signature);
  Tower sender(spec);
  ++spec.seed;
  Tower receiver(spec);
  const auto weights_of = [](Tower& tower) {
    std::vector<float> weights(tower.parameters().arena_size());
    tower.backend().read(Arena::kWeights, 0, weights);
    return weights;
  };
  std::vector<float> expected = weights_of(sender);
  ASSERT_GT(std::ssize(expected), 5 * security.largest_frame);
  ASSERT_FALSE(weights_of(receiver) == expected);

  TowerMerger sending(routes, sender, 1);
  sending.publish();
  sending.refresh();
  for (float& weight : expected) weight += 1;
  sender.backend().write(Arena::kWeights, 0, expected);
  sending.after_step(1, 1);
  sending.finish(1);
  TowerMerger(routes, receiver, 1).refresh();
  EXPECT_THAT(weights_of(receiver), testing::Pointwise(testing::FloatNear(1e-6), expected));
}

}  // namespace
}  // namespace clickmill
