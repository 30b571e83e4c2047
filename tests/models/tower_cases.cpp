#include "tests/models/tower_cases.h"

#include "models/catalog.h"
#include "tests/support/signatures.h"

namespace clickmill {
namespace {

pb::ModelSignature signature_for(const ModelSettings& settings, int fields) {
  pb::ModelSignature signature = signature_with(std::vector(fields, &kCategoryKind), 0.25);
  for (int f = 0; f < fields; ++f) signature.mutable_features(f)->set_distinct(1 + 5 * f);
  if (find_model(settings.name).input == Model::Input::kSequences) {
    signature.mutable_sequence()->set_window(4);
  }
  if (reads_plain_numbers(settings)) {
    *signature.mutable_features(1) = with_kind(kNumberKind, signature.features(1));
    signature.set_plain_numbers(true);
  }
  fit_signature(settings, signature, /*keep_tables=*/true);
  return signature;
}

}  // namespace

GraphCase make_tower_case(ModelSettings settings, int fields, int64_t rows, int64_t keys,
                          Mode mode) {
  complete_settings(settings);
  GraphCase test;
  const pb::ModelSignature signature = signature_for(settings, fields);
  test.graph = build_tower_graph(settings, signature, rows, mode, test.parameters);
  Random random(5);
  test.arguments.inputs.resize(test.graph.inputs.size());
  test.input(tensor::kEmbeddings) =
      random_array(random, fields * keys * signature.tables(0).dim(), 1 / *settings.scale / 2);
  test.input(tensor::kLinearWeights) = random_array(random, fields * keys, 0.1);
  test.input(tensor::kFieldStarts) =
      Array::LinSpaced(fields + 1, 0, static_cast<double>(fields * keys));
  test.input(tensor::kIndex).resize(fields * rows);
  for (int64_t cell = 0; cell < fields * rows; ++cell) {
    const int64_t key = cell / rows * keys + cell % rows % keys;
    test.input(tensor::kIndex)[cell] = static_cast<double>(key);
  }
  test.input(tensor::kLabels) = (random_array(random, rows) > 0).cast<double>();
  test.input(tensor::kRowWeights) = test.input(tensor::kMask) = test.input(tensor::kContinues) =
      Array::Ones(rows);
  for (int64_t row = 0; row < rows; row += 4) test.input(tensor::kContinues)[row] = 0;
  test.input(tensor::kNumbers) = random_array(random, 2 * rows);
  test.differentiated_inputs = {slot_named(test.graph.inputs, tensor::kLinearWeights),
                                slot_named(test.graph.inputs, tensor::kEmbeddings)};
  test.randomise_parameters(random, 0.4);
  return test;
}

GraphCase make_small_tower_case(const ModelVariant& variant, int fields, int64_t rows,
                                const std::string& width, Mode mode) {
  SettingValues values = variant.settings();
  values.insert({{"model.width", {width}}, {"model.depth", {"2"}}, {"model.cross_width", {"3"}}});
  if (find_model(variant.model).dim) values["model.dim"] = {"3"};
  return make_tower_case(read_settings<ModelSettings>(values), fields, rows, 5, mode);
}

}  // namespace clickmill
